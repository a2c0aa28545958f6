#include "engine/expression/functions.hpp"

#include <cmath>
#include <map>

#include "engine/expression/parse.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using enum Operation;
using Arguments = std::span<const Argument>;

/// Of one argument, or of each next one with the result so far.
template <Operation Wanted>
NodeId plain(Graph& graph, Arguments given) {
  NodeId result = require_number(graph, given[0]);
  if (given.size() == 1) return graph.apply(Wanted, result);
  for (const Argument& more : given.subspan(1)) result = graph.apply(Wanted, result, require_number(graph, more));
  return result;
}

/// The logarithm of a probability stays finite where the probability underflows.
NodeId logarithm(Graph& graph, Arguments given) {
  const Node inner = graph[given[0].node];
  if (inner.is(logistic)) return graph.apply(log_logistic, inner.operands[0]);
  if (inner.is(normal_cdf)) return graph.apply(log_normal_cdf, inner.operands[0]);
  return plain<log>(graph, given);
}

NodeId branch(Graph& graph, Arguments given) {
  return graph.apply(select, require_number(graph, given[0]), given[1].node, given[2].node);
}

NodeId missing(Graph& graph, Arguments given) { return graph.apply(is_missing, graph.as_label(given[0].node)); }

NodeId gamma(Graph& graph, Arguments given) {
  return graph.apply(log_gamma, require_number(graph, given[0]), Graph::zero);
}

/// (x^s - 1) / s = ln x · exprel(s ln x), which is smooth through s = 0.
NodeId box_cox(Graph& graph, Arguments given) {
  const NodeId log_x = graph.apply(log, require_number(graph, given[0]));
  const NodeId exponent = graph.apply(multiply, require_number(graph, given[1]), log_x);
  return graph.apply(multiply, log_x, graph.apply(exprel, exponent, Graph::zero));
}

NodeId piecewise(Graph& graph, Arguments given) {
  NodeId top = require_number(graph, given[0]);
  const NodeId from = require_number(graph, given[1]);
  if (given.size() == 3) {
    const NodeId to = require_number(graph, given[2]);
    if (graph.apply(less, from, to) == Graph::zero)
      throw SyntaxError{given[2].offset, "this must be above the number before it."};
    top = graph.apply(min, top, to);
  }
  return graph.apply(max, graph.apply(subtract, top, from), Graph::zero);
}

NodeId bands(Graph& graph, Arguments given) {
  const NodeId subject = require_number(graph, given[0]);
  std::vector<double> cuts;
  for (const Argument& cut : given.subspan(1)) {
    const Node node = graph[cut.node];
    if (node.kind != Kind::constant || !std::isfinite(node.value) || (!cuts.empty() && node.value <= cuts.back()))
      throw SyntaxError{cut.offset, "the limits of bands must be numbers, in ascending order."};
    cuts.push_back(node.value);
  }
  NodeId label = graph.band(fmt::format("from {}", cuts.back()), cuts.back());
  for (std::size_t cut = cuts.size(); cut-- > 0;) {
    const NodeId below = cut == 0 ? graph.band(fmt::format("below {}", cuts[0]), -HUGE_VAL)
                                  : graph.band(fmt::format("{} to {}", cuts[cut - 1], cuts[cut]), cuts[cut - 1]);
    label = graph.apply(select, graph.apply(less, subject, graph.constant(cuts[cut])), below, label);
  }
  return label;
}

template <Statistic Which>
NodeId statistic(Graph& graph, Arguments given) {
  const NodeId second = given.size() > 1 ? require_number(graph, given[1]) : Graph::zero;
  if (Which == Statistic::quantile && !(graph[second].value > 0 && graph[second].value < 1))
    throw SyntaxError{given[1].offset, "a quantile needs a number between 0 and 1 here."};
  return graph.statistic(Which, require_number(graph, given[0]), second);
}

struct Function {
  NodeId (*build)(Graph&, Arguments);
  std::size_t least = 1;
  std::size_t most = least;
};

const std::map<std::string, Function, std::less<>>& functions() {
  static const std::map<std::string, Function, std::less<>> all{
      {"abs", {plain<abs>}},
      {"bands", {bands, 2, SIZE_MAX}},
      {"boxcox", {box_cox, 2}},
      {"correlation", {statistic<Statistic::correlation>, 2}},
      {"exp", {plain<exp>}},
      {"if", {branch, 3}},
      {"lgamma", {gamma}},
      {"log", {logarithm}},
      {"log_normal_cdf", {plain<log_normal_cdf>}},
      {"logistic", {plain<logistic>}},
      {"max", {plain<max>, 2, SIZE_MAX}},
      {"mean", {statistic<Statistic::mean>}},
      {"min", {plain<min>, 2, SIZE_MAX}},
      {"missing", {missing}},
      {"normal_cdf", {plain<normal_cdf>}},
      {"piecewise", {piecewise, 2, 3}},
      {"quantile", {statistic<Statistic::quantile>, 2}},
      {"sd", {statistic<Statistic::deviation>}},
      {"sqrt", {plain<sqrt>}},
  };
  return all;
}

}  // namespace

NodeId require_number(const Graph& graph, Argument argument) {
  if (!graph[argument.node].is_text) return argument.node;
  throw SyntaxError{argument.offset,
                    "text can only be compared, with ==, != or in, or be an index; a date such as '2024-01-31' also "
                    "with < and >. A column name takes `backquotes`."};
}

NodeId call_function(Graph& graph, const Token& name, Arguments arguments) {
  const auto found = functions().find(name.text);
  if (found == functions().end()) {
    std::vector<std::string> known;
    for (const auto& function : functions()) known.push_back(function.first);
    throw SyntaxError{name.offset, fmt::format("{} is not a function.{} There are {}.", quote(name.text),
                                               suggestion(name.text, known), list_of(known, known.size()))};
  }
  const auto [build, least, most] = found->second;
  if (arguments.size() >= least && arguments.size() <= most) return build(graph, arguments);
  const std::string or_more = most == least ? "" : most == SIZE_MAX ? " or more" : fmt::format(" or {}", most);
  throw SyntaxError{name.offset, fmt::format("{} takes {}{} argument{}, not {}.", name.text, least, or_more,
                                             most > 1 ? "s" : "", arguments.size())};
}

}  // namespace logsum
