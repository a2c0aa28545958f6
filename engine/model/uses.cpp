#include "engine/model/uses.hpp"

#include "engine/support/text.hpp"

namespace logsum {
namespace {

using enum Operation;

bool is_test(const Node& node) {
  return node.is(equal) || node.is(not_equal) || node.is(less) || node.is(less_equal) || node.is(both) ||
         node.is(either) || node.is(is_missing);
}

std::vector<bool> parameters_below(const Formulas& formulas, std::span<const NodeId> roots, bool skips_tests) {
  const Graph& graph = formulas.graph;
  std::vector<bool> is_reached(graph.size());
  for (const NodeId root : roots) is_reached[root] = true;
  std::vector<bool> found(formulas.index_counts.size());
  for (NodeId id = graph.size(); id-- > 0;) {
    const Node& node = graph[id];
    if (!is_reached[id] || (skips_tests && is_test(node))) continue;
    if (node.kind == Kind::parameter) found[node.index] = true;
    for (const NodeId input : node.inputs().subspan(skips_tests && node.is(select) ? 1 : 0)) is_reached[input] = true;
  }
  return found;
}

std::vector<bool> in_likelihood(const Formulas& formulas, bool skips_tests) {
  std::vector<bool> found =
      parameters_below(formulas, formulas.roots({&Formulas::Part::indices, &Formulas::Part::constants}), skips_tests);
  for (const Formulas::Part& part : formulas.parts) {
    if (part.default_family) found[*part.default_family] = true;
  }
  return found;
}

[[noreturn]] void refuse_unused(const Model& model, const Formulas& formulas, const Model::Parameter& parameter) {
  const std::string unused = fmt::format("the parameter {} is declared, but nothing uses it", quote(parameter.name));
  // Most often the utility has it misspelt, where it passes for a column.
  const std::string* typo = nearest(parameter.name, formulas.graph.columns());
  if (typo != nullptr && (*typo)[0] == parameter.name[0]) {
    refuse_at(model, formulas.column_spots.at(*typo),
              fmt::format("{} ({}). Did you mean it here, for {}?", unused, model.place(parameter.line), quote(*typo)));
  }
  refuse("{}: {}. Use it in a utility, or remove it.", model.place(parameter.line), unused);
}

}  // namespace

std::vector<bool> parameters_used(const Model& model, const Formulas& formulas) {
  std::vector<bool> used = in_likelihood(formulas, false);
  const std::vector<bool> in_derived = parameters_below(formulas, formulas.derived, false);
  for (std::size_t k = 0; k < used.size(); ++k) used[k] = used[k] || (model.parameters[k].fixed && in_derived[k]);
  return used;
}

void check_uses(const Model& model, const Formulas& formulas) {
  const std::vector<bool> used = parameters_used(model, formulas);
  const std::vector<bool> has_slope = in_likelihood(formulas, true);
  for (std::size_t k = 0; k < used.size(); ++k) {
    const Model::Parameter& parameter = model.parameters[k];
    const auto fail = [&](const std::string& problem) {
      refuse("{}: the parameter {} {}", model.place(parameter.line), quote(parameter.name), problem);
    };
    if (!used[k]) refuse_unused(model, formulas, parameter);
    if (!has_slope[k] && !parameter.fixed) {
      fail(
          "appears only inside comparisons, so the likelihood has no slope to estimate it by. Fix it and compare the "
          "fit at "
          "several values, or replace the step with a smooth one such as logistic(...).");
    }
    const std::size_t indices = formulas.index_counts[k];
    if (indices == 0 && !(parameter.base.empty() && parameter.starts.empty()))
      fail(fmt::format("has a base or a list of starts, so it needs an index, as in {}[purpose].", parameter.name));
    if (!parameter.base.empty() && parameter.base.size() != indices)
      fail(fmt::format(
          "needs a base with one level for each of its indices: {}, not {}. Write \"*\" for every level of one.",
          indices, parameter.base.size()));
  }
}

}  // namespace logsum
