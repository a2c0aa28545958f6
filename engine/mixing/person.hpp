// The average over one person's nodes, which knows no family.
//
// With w_r the share of node r in the person's likelihood, and g_r and H_r the derivatives of the loss under that node,
// the person's loss has
//   the gradient  ḡ = Σ_r w_r g_r   and the Hessian  Σ_r w_r (H_r - g_r g_rᵀ) + ḡ ḡᵀ.
// So each person takes two passes: one for the weights, and one for the derivatives. Draws within a person are averaged
// by the same formula, for each observation and node.
#pragma once

#include "engine/mixing/draw_frames.hpp"
#include "engine/mixing/lattice.hpp"
#include "engine/mixing/taste_density.hpp"

namespace logsum {

/// The parameters as one class sees them.
struct ClassPoint {
  const ChainRule& values;  ///< Of `Order::value`.
  const ChainRule& point;
  const TasteDensity* density = nullptr;  ///< Of the tastes that are held.
  bool sums_by_taste = false;             ///< As `TasteSpace` does.

  /// Whether that takes care of -g gᵀ too, which it can if all of g is its own.
  [[nodiscard]] bool has_products_by_taste() const { return sums_by_taste && density == nullptr; }
};

/// One thread's workspace.
class Person {
 public:
  Person(const Design& design, const Population& population) : population_(&population), frames_(design, population) {}

  [[nodiscard]] const Population& population() const { return *population_; }

  /// Starts on a person, with plain draws of equal weight.
  void take_up(std::size_t person, std::size_t count);
  /// The same with nodes, as `make_nodes` places them.
  void take_up(std::size_t person, std::size_t count, const double* shape, std::uint64_t seed,
               std::uint64_t mirrored = 0);
  /// The same with the nodes that the simulation has for the person in that class, or else with `draws` plain ones.
  void take_up_in(std::size_t latent_class, std::size_t person, std::size_t draws);

  /// The same with the nodes and weights that another workspace has conditioned on other observations.
  void take_up_as(std::size_t person, const Person& conditioned);

  /// The nodes, `stride` apart by variable.
  struct Placed {
    const double* draws;
    const double* standard;
    const double* log_weights;
    std::size_t stride;
  };
  /// Moves the nodes as the density of any held tastes says. `condition` does that itself.
  Placed place(const TasteDensity* density);

  /// The log likelihood of the person's observations under each node. Null if it has no value.
  const double* log_likelihoods(const ChainRule& values);
  /// Reweights the nodes by those, which the caller may know already, and returns the person's log likelihood.
  double condition(const ClassPoint& at, const double* known = nullptr);

  // These need `condition`.
  /// Adds the person's derivatives times `weight`, and returns ḡ. It is empty if an index has no value.
  std::span<const double> differentiate(const ClassPoint& at, double weight, kernels::HalfMatrix& hessian);
  /// The weighted mean of each output of a program of parameters and draws.
  std::vector<double> means(const Program& program, const ChainRule& point);
  /// Of the standard normal nodes.
  Moments moments();
  [[nodiscard]] std::span<double> weights() const { return {weights_, count_}; }

  /// With plain draws, or after `take_up_as`: calls `visit(component, situation, frame)` for each of the person's
  /// situations and each stretch of draws. The frame's weights are those of the draws times `weight`. Returns false if
  /// an index has no value.
  template <class Visit>
  bool for_each_frame(const ChainRule& point, double weight, const Visit& visit) {
    if (weights_ == nullptr)
      std::fill_n(weights_ = arena_.filled(stride_, 0.0), nodes_, 1 / static_cast<double>(nodes_));
    const auto observations = population_->observations(person_);
    for (std::size_t first = 0; first < count_; first += stretch) {
      const double* weights = open_stretch(first, weight);
      for (const std::uint32_t observation : observations) {
        const bool is_new = redraw_within(observation, first) || observation == observations[0];
        if (is_new && !frames_.set_tastes(point, lanes_, weights)) return false;
        if (!frames_.for_each(observation, point, visit)) return false;
      }
    }
    return true;
  }

  [[nodiscard]] const DrawFrames& frames() const { return frames_; }

 private:
  static constexpr std::size_t stretch = 256;

  void start(std::size_t person, std::size_t count, std::uint64_t seed);
  /// Points the frames at a stretch of the nodes. Returns their weights times `weight`, if they have any yet.
  const double* open_stretch(std::size_t first, double weight);
  bool redraw_within(std::uint32_t observation, std::size_t first);
  void drop_negligible_nodes();

  bool add_log_likelihoods(std::span<const std::uint32_t> observations, const ChainRule& values, double* sums);
  bool add_scores(std::span<const std::uint32_t> observations, const ChainRule& point, const double* weights,
                  kernels::ColumnSum& scores, kernels::HalfMatrix& hessian);

  bool add_scores_by_taste(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                           kernels::HalfMatrix& hessian);
  bool add_own_scores(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                      kernels::HalfMatrix& hessian);

  /// An observation's own nodes, and each one's share in its likelihood by node and lane.
  struct Within {
    Nodes nodes;
    std::size_t count;
    double* shares;
    double* log_likelihoods;
  };
  std::optional<Within> integrate_within(std::size_t position, const ChainRule& values);
  void enter_within(const Within& within, std::size_t node);
  bool add_scores_within(std::size_t position, const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                         kernels::HalfMatrix& hessian);

  const Population* population_;
  DrawFrames frames_;

  std::uint32_t person_ = 0;
  std::uint64_t seed_ = 0;
  kernels::Arena arena_;
  std::size_t wanted_ = 0;  ///< The nodes asked for, which also sets the number within.
  std::size_t nodes_ = 0;
  std::size_t stride_ = 0;
  std::size_t count_ = 0;       ///< Of those that are left, with padding.
  double* draws_ = nullptr;     ///< By variable between people.
  double* standard_ = nullptr;  ///< The same as standard normal values, for nodes. Held tastes move these alone.
  double* log_weights_ = nullptr;
  double* weights_ = nullptr;  ///< They sum to 1.

  kernels::Arena stretch_arena_;
  kernels::Arena within_arena_;
  kernels::Arena node_arena_;
  std::size_t lanes_ = 0;
};

}  // namespace logsum
