// Multinomial, nested and cross-nested logit: one frame for each packed block.
#include "engine/design/rarity.hpp"

#include "engine/likelihood/cluster_scores.hpp"
#include "engine/likelihood/frame.hpp"
#include "engine/likelihood/likelihood.hpp"

namespace logsum {
namespace {

using kernels::Sums;

class ClosedForm : public Likelihood {
 public:
  ClosedForm(const Design& design, const std::atomic<bool>* interrupt)
      : Likelihood(design, interrupt), terms_(design.terms()), frames_([this] { return Frame(terms_); }) {}

  /// Its units are situations, in the order of the packing.
  [[nodiscard]] std::size_t units() const override { return rows(); }
  [[nodiscard]] double cost() const override { return cost_of(design().packing(), Order::hessian); }
  [[nodiscard]] std::shared_ptr<const optimize::Batch> whole() const override { return parts(1)[0]; }

  /// Every so many blocks.
  [[nodiscard]] std::vector<std::shared_ptr<const optimize::Batch>> parts(std::size_t count) const override {
    std::vector<std::shared_ptr<const optimize::Batch>> batches;
    for (std::size_t part = 0; part < count; ++part)
      batches.push_back(std::make_shared<Blocks>(*this, Selection{design().packing(), part, count}));
    return batches;
  }

  /// Sorted blocks are no random samples, so a sample is packed afresh, in their order.
  [[nodiscard]] std::shared_ptr<const optimize::Batch> subset(const optimize::Sample& sample) const override {
    auto situations = kernels::tabulate(
        sample.units.size(), [&](std::size_t index) { return design().packing().situations[sample.units[index]]; });
    const auto packing = std::make_shared<const Packing>(design().packer().pack(std::move(situations), sample.weights));
    return std::make_shared<Blocks>(*this, Selection{*packing}, packing);
  }

  [[nodiscard]] optimize::Pool pool(std::size_t wanted) const override {
    auto [positions, weights, scores] = find_rarity(design(), wanted);
    return {std::move(positions), std::move(weights), std::move(scores)};
  }

  [[nodiscard]] Vector sums_of_squares(const Vector& x) const override {
    const ChainRule point(terms_, x, Order::gradient);
    if (!terms_.has_remainder())
      return point.sums_of_squares(design().packing().squares, design().situations().total_weight);
    Sums sums = sum_frames(
        {design().packing()}, point, Order::gradient, false,
        [](const PackedBlock& /*block*/, Frame& frame, Sums& sum) { frame.add_squares(sum.gradient.data()); });
    return point.sums_of_squares(std::move(sums.gradient), design().situations().total_weight);
  }

  [[nodiscard]] Matrix score_products(const optimize::Point& at, bool clustered) const override {
    if (at.score_products.size() > 0) return at.score_products;
    const ChainRule point(terms_, at.x, Order::gradient);
    if (clustered && !clusters().empty()) return point.congruent(products_within(clusters(), point));
    const auto add_products = [&](const PackedBlock& block, Frame& frame, Sums& sum) {
      add_score_products(block, frame, frame.choose(point, Order::gradient, sum.hessian, false), sum.hessian);
    };
    return point.congruent(sum_frames({design().packing()}, point, Order::hessian, false, add_products).hessian);
  }

 private:
  struct Selection {
    const Packing& packing;
    std::size_t first = 0;
    std::size_t stride = 1;
  };

  class Blocks : public optimize::Batch {
   public:
    Blocks(const ClosedForm& owner, Selection selection, std::shared_ptr<const Packing> own = {})
        : owner_(owner), selection_(selection), own_(std::move(own)) {}

    [[nodiscard]] double share() const override {
      return static_cast<double>(selection_.packing.situations.size()) /
             static_cast<double>(owner_.rows() * selection_.stride);
    }

    [[nodiscard]] optimize::Evaluation evaluate(const Vector& x, Order order) const override {
      return owner_.evaluate(selection_, x, order, false);
    }

    [[nodiscard]] optimize::Evaluation evaluate_at_end(const Vector& x) const override {
      return owner_.evaluate(selection_, x, Order::hessian, owner_.clusters().empty());
    }

   private:
    const ClosedForm& owner_;
    Selection selection_;
    std::shared_ptr<const Packing> own_;
  };

  [[nodiscard]] const Grouping& clusters() const {
    const Situations& situations = design().situations();
    return situations.clusters.empty() ? situations.people : situations.clusters;
  }

  [[nodiscard]] optimize::Evaluation evaluate(Selection selection, const Vector& x, Order order,
                                              bool with_scores) const {
    const ChainRule point(terms_, x, order);
    if (!point.is_defined()) return {};
    return point.evaluation(
        sum_frames(selection, point, order, with_scores, [&](const PackedBlock& block, Frame& frame, Sums& sum) {
          const kernels::Choices choices = frame.choose(point, order, sum.hessian);
          sum.loss += kernels::dot(choices.loss, block.weight, block.rows);
          if (order >= Order::gradient) frame.add_gradient(choices, sum.gradient.data());
          if (with_scores) add_score_products(block, frame, choices, sum.score_products);
        }));
  }

  /// A row that counts f times is f independent copies, each with 1 / f of its weight.
  void add_score_products(const PackedBlock& block, Frame& frame, const kernels::Choices& choices,
                          kernels::HalfMatrix& products) const {
    const Situations& situations = design().situations();
    double* weight = kernels::multiply(block.weight, block.weight, block.rows, frame.arena);
    for (std::size_t row = 0; !situations.frequency.empty() && row < block.situations.size(); ++row) {
      if (weight[row] > 0) weight[row] /= situations.frequency[block.situations[row]];
    }
    kernels::add_cross_product(frame.scores(choices), weight, block.rows, products);
  }

  [[nodiscard]] double cost_of(const Packing& packing, Order order) const {
    return (10 * packing.cells + (order == Order::hessian ? packing.products : 0)) *
           (terms_.nesting.nests.empty() ? 1 : 2);
  }

  /// `work(block, frame, sums)` for each block, into sums with room for `order`.
  template <class Work>
  Sums sum_frames(Selection selection, const ChainRule& point, Order order, bool with_scores, const Work& work) const {
    const std::vector<PackedBlock>& blocks = selection.packing.blocks;
    const auto nothing = [&] {
      Sums sums(terms_.coordinates, order);
      if (with_scores) sums.score_products = kernels::HalfMatrix(terms_.coordinates);
      return sums;
    };
    const auto add_blocks = [&](std::size_t begin, std::size_t end, Sums& sums) {
      for (Frame& frame = frames_.local(); begin < end; ++begin) {
        const std::size_t index = selection.first + begin * selection.stride;
        if (index + selection.stride < blocks.size())
          sums.hessian.read_ahead = kernels::ReadAhead(blocks[index + selection.stride].memory);
        check_interrupt();
        if (frame.load(blocks[index], point)) {
          work(blocks[index], frame, sums);
        } else {
          sums.loss = NAN;
        }
      }
    };
    const double cost = cost_of(selection.packing, order) / static_cast<double>(selection.stride);
    // Neighbouring blocks have much the same columns, and only those open a row of the Hessian.
    const auto cells_per_row = static_cast<std::size_t>(selection.packing.cells) / selection.packing.situations.size();
    const std::size_t open_rows = order == Order::hessian ? std::min(terms_.coordinates, 4 * cells_per_row) : 1;
    return kernels::reduce(
        kernels::chunk_count(blocks.size() - std::min(blocks.size(), selection.first), selection.stride),
        leaves_for(cost, open_rows * terms_.coordinates), nothing, add_blocks);
  }

  /// A cluster's situations lie in many blocks, so they are packed again, side by side.
  [[nodiscard]] kernels::HalfMatrix products_within(const Grouping& clusters, const ChainRule& point) const {
    constexpr std::size_t situations_at_a_time = 1024;
    const Packing& whole = design().packing();
    tbb::enumerable_thread_specific<kernels::Arena> storages;
    const auto add_scores = [&](std::size_t cluster, std::size_t end, double* scores, double* /*weights*/) {
      Frame& frame = frames_.local();
      kernels::Arena& storage = storages.local();
      kernels::HalfMatrix unused;
      std::vector<PackedBlock> blocks;
      for (std::size_t member = clusters.first[cluster], lane = 0; member < clusters.first[end];) {
        check_interrupt();
        storage.clear();
        blocks.clear();
        design().packer().pack(
            {&clusters.members[member], std::min(situations_at_a_time, clusters.first[end] - member)}, {}, storage,
            blocks);
        for (const PackedBlock& block : blocks) {
          frame.load(block, point);
          const kernels::Columns columns = frame.scores(frame.choose(point, Order::gradient, unused, false));
          for (std::size_t row = 0; row < block.situations.size(); ++row, ++member) {
            if (member == clusters.first[cluster + lane + 1]) ++lane;
            for (const kernels::Column& column : columns)
              scores[column.coordinate * cluster_lanes + lane] += block.weight[row] * column.values[row];
          }
        }
      }
    };
    return cluster_products(clusters.size(), terms_.coordinates,
                            leaves_for(100 * whole.cells, terms_.coordinates * terms_.coordinates), add_scores);
  }

  const Terms& terms_;
  mutable tbb::enumerable_thread_specific<Frame> frames_;
};

}  // namespace

std::unique_ptr<Likelihood> make_closed_form(const Design& design, const std::atomic<bool>* interrupt) {
  return std::make_unique<ClosedForm>(design, interrupt);
}

}  // namespace logsum
