#include "engine/inference/conclude.hpp"

#include <algorithm>
#include <map>

#include "engine/inference/accuracy.hpp"
#include "engine/inference/findings.hpp"
#include "engine/inference/scales.hpp"
#include "engine/inference/statistics.hpp"
#include "engine/inference/symmetry.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

using Status = Estimate::Status;

class Conclusion {
 public:
  Conclusion(const Problem& problem, Solution& solution, Results& results)
      : problem_(problem),
        likelihood_(solution.refined ? *solution.refined : *problem.likelihood),
        mixture_(dynamic_cast<const Mixture*>(&likelihood_)),
        noise_(std::move(solution.noise)),
        accuracy_(solution.accuracy),
        artefacts_(solution.artefacts),
        design_(problem.design),
        model_(design_.model()),
        results_(results) {}

  void draw(optimize::Outcome outcome) {
    x_ = outcome.point.x;
    flips_ = Vector::Ones(x_.size());
    results_.log_likelihood = -outcome.point.loss;
    optimize::Slide slide;
    try {
      if (outcome.stop == optimize::Stop::converged) measure(std::move(outcome.point));
      slide = find_slide();
    } catch (const Interrupted&) {
      outcome.stop = optimize::Stop::interrupted;
      diagnosis_.reset();
    }
    const Ending ending{outcome, diagnosis_ && !diagnosis_->is_maximum() && artefacts_.empty(), slide};
    if (ending.is_no_maximum || slide) diagnosis_.reset();
    if (diagnosis_) covariances_ = Covariances::at(*diagnosis_);
    results_.converged = diagnosis_ && diagnosis_->is_healthy();
    if (diagnosis_ && noise_) measure_accuracy();
    const Vector unflipped = x_;
    make_deviations_positive(problem_.space, problem_.simulation.signs);
    const bool describes_mixture = mixture_ != nullptr && outcome.stop != optimize::Stop::interrupted;
    if (describes_mixture)
      statistics_.emplace(design_, shares_.emplace(*mixture_, unflipped), x_, problem_.space.scale);
    list_parameters();
    list_functions();
    describe_stop(problem_.design, ending, results_);
    if (diagnosis_) describe_faults(problem_.design, *diagnosis_, results_);
    if (describes_mixture && design_.membership() != nullptr)
      describe_classes(*mixture_, unflipped, *shares_, covariances_, results_);
    if (results_.converged) require_accuracy(results_);
    if (results_.converged && statistics_) list_tastes();
    add_notes(problem_.design, results_);
  }

 private:
  void measure(optimize::Point point) {
    if (design_.has_draws() && !noise_) {
      noise_ = measure_noise(*mixture_, point);
      ++results_.passes;
    }
    diagnosis_ = diagnose(likelihood_, problem_.space, problem_.start, std::move(point), noise_, artefacts_);
    x_ = diagnosis_->point.x;
    results_.log_likelihood = -diagnosis_->point.loss;
    results_.passes += diagnosis_->passes;
  }

  void measure_accuracy() {
    const Accuracy accuracy =
        accuracy_ ? *accuracy_
                  : accuracy_of(*noise_, diagnosis_->curvature, diagnosis_->score_products,
                                idle_parameters(design_, x_, diagnosis_->curvature), problem_.space, nullptr);
    results_.simulation.error = accuracy.log_likelihood;
    results_.simulation.estimates_error = accuracy.estimates;
    results_.simulation.errors_error = accuracy.errors;
    if (noise_->gradient.size() > 0) covariances_.simulation = simulation_covariance(*noise_, diagnosis_->curvature);
  }

  /// Of a run that has failed, or seems to have a parameter at infinity.
  [[nodiscard]] optimize::Slide find_slide() const {
    const bool is_explained = diagnosis_ && diagnosis_->is_maximum() && diagnosis_->infinite.empty();
    if (is_explained || !problem_.space.rescale) return {};
    optimize::Slide slide = optimize::find_slide(problem_.space.scale, problem_.space.rescale(x_), 100);
    const auto size = [&](Index k) { return std::abs(x_[k]) * problem_.space.scale[k]; };
    std::erase_if(slide.growing, [&](Index k) { return size(k) < 1; });
    std::erase_if(slide.vanishing, [&](Index k) { return size(k) > 0.1; });
    return slide;
  }

  void make_deviations_positive(const optimize::Space& space, std::vector<double> signs) {
    signs.resize(model_.draws.size(), 1);
    for (const Symmetry& symmetry : find_symmetries(design_)) {
      if (!symmetry.make_positive(x_, space)) continue;
      flips_(symmetry.parameters) *= -1;
      if (!symmetry.is_of_one_class) signs[symmetry.draw] *= -1;
    }
    for (std::size_t draw = 0; draw < signs.size(); ++draw) {
      if (signs[draw] < 0) results_.simulation.flipped.push_back(model_.draws[draw].name);
    }
    if (!diagnosis_ || (flips_.array() > 0).all()) return;
    for (Matrix* covariance : {&covariances_.classical, &covariances_.robust})
      *covariance = flips_.asDiagonal() * *covariance * flips_.asDiagonal();
    Matrix& simulation = covariances_.simulation;
    if (simulation.size() > 0) simulation = flips_.asDiagonal() * simulation * flips_.asDiagonal();
  }

  void list_parameters() {
    for (Index k = 0; const Model::Parameter& parameter : design_.parameters()) {
      const Status status = parameter.fixed ? Status::fixed : diagnosis_ ? Status::estimated : Status::not_converged;
      results_.parameters.push_back({.name = parameter.name, .value = x_[k++], .status = status});
      results_.degrees_of_freedom += parameter.fixed ? 0 : 1;
    }
    for (const std::size_t scale : find_scales(design_)) results_.parameters[scale].tested_against = 1;
    if (!diagnosis_) return;
    const auto mark = [&](const Indices& parameters, Status status) {
      for (const Index k : parameters) results_.parameters[k].status = status;
    };
    mark(diagnosis_->at_bound, Status::at_bound);
    mark(diagnosis_->infinite, Status::infinite);
    mark(members(diagnosis_->redundancy.sets), Status::not_identified);
    mark(members(diagnosis_->artefacts), Status::not_identified);
    for (const LocalFlat& flat : diagnosis_->local_flats) mark(flat.parameters, Status::not_identified);
    results_.degrees_of_freedom -= diagnosis_->redundancy.count + diagnosis_->artefacts.size();
    for (Index k = 0; k < x_.size(); ++k) {
      if (results_.parameters[k].status != Status::estimated) continue;
      results_.parameters[k].std_err = std::sqrt(covariances_.classical(k, k));
      if (covariances_.simulation.size() > 0)
        results_.parameters[k].simulation_error = std::sqrt(std::abs(covariances_.simulation(k, k)));
      // Where utilities do not move with a parameter, as with a deviation of 0, neither do the scores.
      if (!design_.coordinates().is_convex && covariances_.robust(k, k) < 0.01 * covariances_.classical(k, k)) continue;
      results_.parameters[k].robust_std_err = std::sqrt(covariances_.robust(k, k));
    }
    results_.covariance = publish(covariances_.classical);
    results_.robust_covariance = publish(covariances_.robust);
  }

  [[nodiscard]] Covariance publish(const Matrix& covariance) const {
    Covariance rows(results_.parameters.size());
    kernels::for_each_chunk(rows.size(), 128, [&](std::size_t row, std::size_t end) {
      for (; row < end; ++row)
        rows[row].assign(covariance.col(static_cast<Index>(row)).begin(),
                         covariance.col(static_cast<Index>(row)).end());
    });
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const Status status = results_.parameters[k].status;
      if (status != Status::not_identified && status != Status::infinite) continue;
      for (std::size_t other = 0; other < rows.size(); ++other) rows[k][other] = rows[other][k] = NAN;
    }
    return rows;
  }

  /// The derived values, and each nest's λ and μ.
  void list_functions() {
    if (design_.derived().empty() && design_.coordinates().lambdas.empty()) return;
    Graph graph = design_.formulas().graph;
    for (const auto& [name, expression] : design_.derived())
      results_.derived.push_back(function(graph, name, without_statistics(graph, expression), 0));
    for (const Component& component : design_.components()) list_nests(graph, component);
  }

  /// In the order declared, and once each, though the tree may have copies. One whose every share is 0 is in no tree.
  void list_nests(Graph& graph, const Component& component) {
    std::map<std::pair<std::size_t, Level>, const Formulas::Nest*> nests;
    for (const Formulas::Nest& nest : component.blueprint().nests) {
      if (nest.declared) nests[{*nest.declared, level_of(graph, nest.level)}] = &nest;
    }
    for (const auto& [position, nest] : nests) {
      const NodeId lambda = nest->lambda;
      const bool is_by_class = (graph[lambda].depends & on_class) != 0;
      for (std::size_t number = 1; number <= (is_by_class ? design_.classes() : 1); ++number) {
        const NodeId own = graph.in_class(lambda, number);
        results_.nests.push_back({nest_name(component, *nest) + (is_by_class ? fmt::format("[{}]", number) : ""),
                                  function(graph, "lambda", own, 1),
                                  function(graph, "mu", graph.apply(Operation::divide, Graph::one, own), 1)});
      }
    }
  }

  [[nodiscard]] NodeId without_statistics(Graph& graph, NodeId expression) const {
    if ((graph[expression].depends & on_statistics) == 0) return expression;
    return statistics_ ? statistics_->linearise(graph, expression) : graph.constant(NAN);
  }

  void list_tastes() {
    constexpr std::size_t most_tastes = 30;
    constexpr std::size_t nodes = 1 << 11;
    Graph graph = design_.formulas().graph;
    for (const auto& [name, taste] : tastes_of(design_)) {
      if (graph[taste].kind == Kind::draw || results_.tastes.size() == most_tastes) continue;
      const auto of = [&, taste = taste](const char* called, Statistic which) {
        return function(graph, called, statistics_->linearise(graph, graph.statistic(which, taste, Graph::zero), nodes),
                        0);
      };
      results_.tastes.push_back({name, of("mean", Statistic::mean), of("sd", Statistic::deviation),
                                 statistics_->quantiles(graph, taste, Results::Taste::probabilities)});
    }
  }

  Estimate function(Graph& graph, const std::string& name, NodeId expression, double tested_against) const {
    const Jet jet(graph, {&expression, 1});
    const std::vector<double> outputs = jet.at({x_.data(), static_cast<std::size_t>(x_.size())}, Order::gradient);
    Vector gradient = Vector::Zero(x_.size());
    Status status = Status::fixed;
    for (std::size_t output = 1; const Jet::Slope& slope : jet.slopes()) {
      gradient[static_cast<Index>(slope.parameter)] = outputs[output++];
      const Status own = results_.parameters[slope.parameter].status;
      if (own != Status::fixed && status != Status::estimated)
        status = own == Status::at_bound ? own : Status::estimated;
    }
    if (status == Status::estimated && !diagnosis_) status = Status::not_converged;
    if (status == Status::estimated && diagnosis_->curvature.varies_when_flat(gradient.cwiseProduct(flips_)))
      status = Status::not_identified;
    Estimate estimate =
        status == Status::estimated ? covariances_.estimate(name, outputs[0], gradient) : Estimate{name, outputs[0]};
    estimate.status = status;
    estimate.tested_against = tested_against;
    return estimate;
  }

  const Problem& problem_;
  const Likelihood& likelihood_;
  const Mixture* mixture_;  ///< The same, if it is one.
  std::optional<Noise> noise_;
  std::optional<Accuracy> accuracy_;
  std::vector<Indices> artefacts_;
  const Design& design_;
  const Model& model_;
  Results& results_;
  Vector x_;
  Vector flips_;  ///< -1 for each parameter whose sign has been changed.
  std::optional<Diagnosis> diagnosis_;

  Covariances covariances_;
  std::optional<ClassShares> shares_;
  std::optional<TasteStatistics> statistics_;
};

}  // namespace

void conclude(const Problem& problem, Solution solution, Results& results) {
  Conclusion(problem, solution, results).draw(std::move(solution.outcome));
}

}  // namespace logsum
