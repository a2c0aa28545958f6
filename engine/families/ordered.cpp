// Ordered logit and probit, and so their binary forms.
#include "kernels/ordered.hpp"

#include <numeric>

#include "engine/families/specification.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using kernels::Link;

class Ordered : public Family {
 public:
  Ordered(Link link, std::size_t levels, bool has_scale)
      : Family(
            {.name = fmt::format("{} {}", levels == 2 ? "binary" : "ordered", link == Link::logit ? "logit" : "probit"),
             .predicts = Predicts::levels,
             .has_natural_units = !has_scale}),
        link_(link),
        has_scale_(has_scale) {}

  kernels::Losses evaluate(const kernels::LossRequest& request, kernels::Arena& arena,
                           kernels::HalfMatrix& /*hessian*/) const override {
    return kernels::ordered(request, link_, has_scale_, arena);
  }

 private:
  Link link_;
  bool has_scale_;
};

/// The thresholds that give the observed shares at an index of 0. A probit's are about 0.6 of a logit's.
std::vector<double> thresholds_of_shares(const Levels& levels, Link link) {
  const double total = std::accumulate(levels.weights.begin(), levels.weights.end(), 0.0);
  const double least = total > 0 ? 1e-6 * total : 1;  // Keeps them apart at a level that nobody has.
  const double smoothed = total + least * static_cast<double>(levels.weights.size());
  std::vector<double> thresholds;
  double below = 0;
  for (const double weight : std::span(levels.weights).first(levels.weights.size() - 1)) {
    below += weight + least;
    thresholds.push_back((link == Link::logit ? 1 : 0.6) * std::log(below / (smoothed - below)));
  }
  return thresholds;
}

void suspect_empty_levels(const std::string& outcome, const Levels& levels, Specification& specification) {
  for (std::size_t level = 0; level < levels.names.size(); ++level) {
    if (levels.weights[level] > 0) continue;
    specification.suspicions.push_back(fmt::format(
        "No row has the level {} of {}, so the thresholds around it meet or run to infinity. Leave it out of `levels`.",
        quote(levels.names[level]), quote(outcome)));
  }
}

template <Link Wanted>
Specification specify_ordered(OutcomeSource& outcome) {
  Graph& graph = outcome.graph();
  std::vector<NodeId> thresholds(outcome.expressions("thresholds").begin(), outcome.expressions("thresholds").end());
  const bool has_own = !thresholds.empty();
  const Levels levels = outcome.read_levels(has_own ? std::optional(thresholds.size() + 1) : std::nullopt);
  const std::size_t count = levels.names.size() - 1;
  if (has_own && thresholds.size() != count) {
    outcome.refuse_key("thresholds", fmt::format("the levels {} need {} threshold{}, not {}.", list_of(levels.names),
                                                 count, count == 1 ? "" : "s", thresholds.size()));
  }
  while (thresholds.size() < count) thresholds.push_back(outcome.default_member(thresholds.size() + 1));
  const NodeId scale = outcome.expression("scale", Graph::one);

  Specification specification{std::make_shared<Ordered>(Wanted, count + 1, scale != Graph::one),
                              {{"the index", outcome.expression("index"), true}}};
  const std::vector<double> starts = thresholds_of_shares(levels, Wanted);
  Specification::Starts& of_thresholds = specification.starts.emplace_back();
  for (std::size_t k = 0; k < count; ++k) {
    specification.indices.push_back({fmt::format("threshold {}", k + 1), thresholds[k], true});
    if (!has_own) of_thresholds.push_back({thresholds[k], starts[k]});
    if (k == 0) continue;
    const NodeId gap = graph.apply(Operation::subtract, thresholds[k], thresholds[k - 1]);
    if (has_own) of_thresholds.push_back({gap, starts[k] - starts[k - 1]});
    specification.conditions.push_back({graph.apply(Operation::less, Graph::zero, gap),
                                        fmt::format("thresholds {} and {} have met or crossed. Write the second as the "
                                                    "first plus exp(...), or start it above the first",
                                                    k, k + 1)});
  }
  if (scale != Graph::one) {
    specification.indices.push_back({"the scale", scale});
    specification.conditions.emplace_back() = {graph.apply(Operation::less, Graph::zero, scale),
                                               "the scale is not positive. Write it as exp(...), or start it at 1"};
    specification.starts.push_back({{scale, 1}});
    specification.scales = {scale};
  }
  suspect_empty_levels(outcome.name(), levels, specification);
  return specification;
}

std::vector<FamilyEntry::Key> keys() {
  using Type = FamilyEntry::Key::Type;
  return {{"observed", Type::observed_level, "the level in each row"},
          {"index", Type::index},
          {"scale", Type::index},
          {"levels", Type::levels},
          {"thresholds", Type::indices, "", "threshold"}};
}

}  // namespace

FamilyEntry ordered_logit_family() { return {"ordered-logit", keys(), specify_ordered<Link::logit>}; }
FamilyEntry ordered_probit_family() { return {"ordered-probit", keys(), specify_ordered<Link::probit>}; }

}  // namespace logsum
