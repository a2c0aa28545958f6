// A continuous outcome with a normal error: linear regression, or a latent variable's indicator.
#include <boost/math/distributions/normal.hpp>
#include <numbers>

#include "engine/families/formula.hpp"

namespace logsum {
namespace {

using enum Operation;

enum Slot : std::size_t { mean, scale, observed };

/// z² / 2 + ln(scale) + ln(2π) / 2, where z = (observed - mean) / scale.
NodeId loss(Graph& graph, std::span<const NodeId> index) {
  const NodeId precision = graph.apply(divide, Graph::one, index[scale]);
  const NodeId z = graph.apply(multiply, graph.apply(subtract, index[observed], index[mean]), precision);
  const NodeId half_square = graph.apply(multiply, graph.constant(0.5), graph.apply(multiply, z, z));
  const NodeId normaliser =
      graph.apply(add, graph.apply(log, index[scale]), graph.constant(std::log(2 * std::numbers::pi) / 2));
  return graph.apply(add, half_square, normaliser);
}

class Normal : public FormulaFamily {
 public:
  Normal(const Graph& graph, std::span<const Specification::Index> indices)
      : FormulaFamily({.name = "normal regression", .predicts = Predicts::mean}, graph, indices, loss) {}

  [[nodiscard]] double quantile(std::span<const double> index, double u) const override {
    return index[mean] + index[scale] * boost::math::quantile(boost::math::normal(), u);
  }
};

Specification specify_normal(OutcomeSource& outcome) {
  Graph& graph = outcome.graph();
  const NodeId deviation = outcome.expression("scale", Graph::one);
  const std::vector<Specification::Index> indices{{"the index", outcome.expression("index"), true},
                                                  {"the scale", deviation},
                                                  {"the observed value", outcome.expression("observed")}};
  const double spread = outcome.observed_deviation();
  return {.family = std::make_shared<Normal>(graph, indices),
          .indices = indices,
          .conditions = {{graph.apply(less, Graph::zero, deviation),
                          "the scale is not positive. Write it as exp(...), or start it at 1"}},
          .starts = {Specification::Starts{{deviation, spread > 0 ? spread : 1}}}};
}

}  // namespace

FamilyEntry normal_family() {
  using Type = FamilyEntry::Key::Type;
  return {
      "normal",
      {{"observed", Type::observed_number, "the value in each row"}, {"index", Type::index}, {"scale", Type::index}},
      specify_normal};
}

}  // namespace logsum
