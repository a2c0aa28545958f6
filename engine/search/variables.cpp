#include "engine/search/variables.hpp"

#include <algorithm>

#include "engine/design/checks.hpp"
#include "engine/design/joined_data.hpp"
#include "engine/design/levels.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/model/columns.hpp"
#include "engine/model/joins.hpp"
#include "engine/table/cells.hpp"

namespace logsum::searching {
namespace {

constexpr std::size_t most_levels = 1000;
/// A variable with more distinct numbers than this is cut at quantiles.
constexpr std::size_t most_numbered_levels = 12;
constexpr std::size_t candidate_quantiles = 10;
/// A threshold may move among this many.
constexpr std::size_t fine_quantiles = 100;
constexpr std::size_t rows_for_quantiles = 5000;

bool is_number(const std::string& level) { return exact_number(level).has_value(); }

std::string as_operand(const std::string& expression) {
  const bool is_one_word = tokenize(expression).size() == 2;
  return is_one_word ? expression : "(" + expression + ")";
}

/// The number with the fewest digits that is above `below`, and at most `value`.
double roundest_between(double below, double value) {
  const double largest = std::floor(std::log10(std::max(std::abs(below), std::abs(value))));
  for (int digits = 0; digits < std::numeric_limits<float>::digits10; ++digits) {
    const double step = std::pow(10, largest - digits);
    const double rounded = exact_number(fmt::format("{:.9g}", std::floor(value / step + 1e-9) * step)).value_or(value);
    if (rounded > below && rounded <= value) return rounded;
  }
  return value;
}

/// The upper ends of `parts` parts of like size, moved a little to round numbers. Each has values on either side.
std::vector<double> quantiles(std::span<const double> sorted, std::size_t parts) {
  const std::size_t leeway = sorted.size() / (4 * fine_quantiles);
  std::vector<double> cuts;
  for (std::size_t part = 1; part <= parts; ++part) {
    const std::size_t position = std::min(part * sorted.size() / parts, sorted.size() - 1 - leeway);
    const auto smaller = static_cast<std::size_t>(std::ranges::lower_bound(sorted, sorted[position]) - sorted.begin());
    if (smaller == 0) continue;
    const double below = sorted[std::min(smaller - 1, position - std::min(position, leeway))];
    cuts.push_back(roundest_between(below, sorted[position]));
  }
  return cuts;
}

void sort_and_unique(std::vector<double>& numbers) {
  std::ranges::sort(numbers);
  numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
}

/// In a model of several parts, one part's outcome may well explain another's.
bool reads_the_outcome(const Formulas& formulas, NodeId node) {
  const std::vector<std::string> own = columns_below(formulas.graph, {&node, 1});
  const std::vector<std::string> observed =
      columns_below(formulas.graph, formulas.roots({&Formulas::Part::observations}));
  return formulas.parts.size() == 1 && std::ranges::find_first_of(own, observed) != own.end();
}

class Reader {
 public:
  Reader(const Binding& binding, Rows rows) : binding_(binding), rows_(rows) {}

  [[nodiscard]] Variable by_levels(const Formula& formula, NodeId node) const {
    const kernels::Buffer<double> values = evaluate_finite(binding_, node, rows_, formula.key);
    std::vector<double> distinct;
    for (const Sighting& sighting : distinct_values(binding_, {&node, 1}, Graph::one, rows_, most_levels))
      distinct.push_back(sighting.values[0]);
    std::ranges::sort(distinct);
    Variable variable{.text = std::string(trim(formula.text))};
    for (const double value : distinct) variable.levels.push_back(binding_.text(value));
    if (distinct.size() > most_numbered_levels && std::ranges::all_of(variable.levels, is_number))
      return cut(formula, values, {});
    if (distinct.size() > most_levels)
      refuse("{} in search.segments has more than {} levels. Group them.", quote(formula.text), grouped(most_levels));
    for (std::size_t edge = 0; edge <= distinct.size(); ++edge) variable.edges.push_back(static_cast<Bin>(edge));
    variable.bins = bins_of(values, std::span(distinct).subspan(1));
    return variable;
  }

  [[nodiscard]] Variable by_thresholds(const Model::Search::Thresholds& given, NodeId node) const {
    return cut(given.variable, evaluate_finite(binding_, node, rows_, given.variable.key), given.values);
  }

 private:
  static kernels::Buffer<Bin> bins_of(const kernels::Buffer<double>& values, std::span<const double> cuts) {
    return kernels::tabulate(values.size(), [&](std::size_t row) {
      return static_cast<Bin>(std::ranges::upper_bound(cuts, values[row]) - cuts.begin());
    });
  }

  /// Without thresholds, at quantiles.
  static Variable cut(const Formula& formula, const kernels::Buffer<double>& values, std::vector<double> thresholds) {
    std::vector<double> sample(std::min(values.size(), rows_for_quantiles));
    for (std::size_t index = 0; index < sample.size(); ++index)
      sample[index] = values[index * values.size() / sample.size()];
    std::ranges::sort(sample);
    if (thresholds.empty()) {
      thresholds = quantiles(sample, candidate_quantiles);
      if (thresholds.size() > 1) thresholds.pop_back();
    }
    sort_and_unique(thresholds);

    Variable variable{.text = std::string(trim(formula.text)), .cuts = quantiles(sample, fine_quantiles), .edges = {0}};
    variable.cuts.insert(variable.cuts.end(), thresholds.begin(), thresholds.end());
    sort_and_unique(variable.cuts);
    for (const double threshold : thresholds)
      variable.edges.push_back(
          static_cast<Bin>(std::ranges::upper_bound(variable.cuts, threshold) - variable.cuts.begin()));
    variable.edges.push_back(static_cast<Bin>(variable.cuts.size() + 1));
    variable.bins = bins_of(values, variable.cuts);
    return variable;
  }

  const Binding& binding_;
  Rows rows_;
};

}  // namespace

std::vector<Condition> Variable::candidates(std::uint32_t own_number) const {
  std::vector<Condition> conditions;
  for (std::size_t index = 1; index < edges.size(); ++index) {
    if (!has_thresholds()) {
      conditions.push_back({own_number, edges[index - 1], edges[index]});
    } else if (edges[index] < bin_count()) {
      conditions.push_back({own_number, 0, edges[index]});
      conditions.push_back({own_number, edges[index], bin_count()});
    }
  }
  return conditions;
}

bool Variable::is_opposite(Condition condition) const {
  return has_thresholds() ? condition.first > 0 : levels.size() == 2 && condition.first == 0;
}

bool Variable::has_moved(Condition condition) const {
  return !std::ranges::binary_search(edges, condition.first) || !std::ranges::binary_search(edges, condition.end);
}

std::string Variable::expression(Condition condition) const {
  if (!has_thresholds()) return test_of_level(text, levels[condition.first], levels);
  if (condition.first == 0) return fmt::format("{} < {}", as_operand(text), cuts[condition.end - 1]);
  return fmt::format("{} >= {}", as_operand(text), cuts[condition.first - 1]);
}

std::string Variable::words(Condition condition) const {
  if (levels == std::vector<std::string>{"0", "1"}) return condition.first == 0 ? "not " + text : text;
  if (!has_thresholds()) return text + " " + levels[condition.first];
  if (condition.first == 0) return fmt::format("{} under {}", text, cuts[condition.end - 1]);
  return fmt::format("{} from {}", text, cuts[condition.first - 1]);
}

std::vector<Model::Named> variable_formulas(const Model& model) {
  std::vector<Model::Named> formulas;
  if (!model.search) return formulas;
  for (const Formula& segment : model.search->segments) formulas.push_back({segment.text, segment});
  for (const auto& given : model.search->thresholds) formulas.push_back({given.variable.text, given.variable});
  return formulas;
}

std::vector<Variable> read_variables(const Model& model, const Table& table, Rows rows) {
  const Model::Search& search = model.search.value();
  const std::vector<Model::Named> written = variable_formulas(model);
  Formulas formulas = compile(model, &table, {written});
  Graph& graph = formulas.graph;
  std::vector<NodeId> nodes = formulas.extras;
  for (const std::string& name : absent_columns(graph, nodes, table)) {
    refuse_at(model, formulas.column_spots.at(name),
              fmt::format("{} is not a definition or a column of {}.{}", quote(name), table.source(),
                          suggestion(name, table.names())));
  }
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    if (reads_the_outcome(formulas, nodes[index]))
      refuse_at(model, {&written[index].formula, 0},
                "this reads what the model is to explain, so it cannot be a segment.");
    if ((side_of(formulas, graph, {&nodes[index], 1}) & Formulas::zones) != 0)
      refuse_at(model, {&written[index].formula, 0},
                "a segment cannot differ by zone. Write the term in the utility, and list it in search.optional.");
    if (index < search.segments.size()) {
      nodes[index] = graph.as_label(nodes[index]);
    } else if (graph[nodes[index]].is_text) {
      refuse_at(model, {&written[index].formula, 0}, "thresholds need numbers. List this in search.segments.");
    }
  }

  const JoinedData data(model, formulas, table);
  const Binding binding = data.bind(nodes);
  const Reader reader(binding, rows);
  std::vector<Variable> variables;
  auto node = nodes.begin();
  for (const Formula& segment : search.segments) variables.push_back(reader.by_levels(segment, *node++));
  for (const auto& thresholds : search.thresholds) variables.push_back(reader.by_thresholds(thresholds, *node++));
  std::erase_if(variables, [](const Variable& variable) { return variable.bin_count() < 2; });
  return variables;
}

std::string test_of_level(const std::string& expression, const std::string& level,
                          std::span<const std::string> levels) {
  const bool has_apostrophe = level.find('\'') != std::string::npos;
  if (has_apostrophe && level.find('"') != std::string::npos)
    refuse("The level {} of {} has both kinds of quotes, so no expression can name it.", quote(level), expression);
  const std::string_view mark = std::ranges::all_of(levels, is_number) ? "" : has_apostrophe ? "\"" : "'";
  return fmt::format("{0} == {2}{1}{2}", as_operand(expression), level, mark);
}

}  // namespace logsum::searching
