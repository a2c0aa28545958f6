#include "engine/model/scope.hpp"

#include <algorithm>
#include <utility>

#include "engine/expression/parse.hpp"
#include "engine/support/text.hpp"

namespace logsum {

void refuse_at(const Model& model, Spot spot, std::string_view problem) {
  constexpr std::size_t context = 50;
  const std::string_view text = spot.formula->text;
  const std::size_t offset = std::min(spot.offset, text.size());

  std::size_t begin = std::max(text.substr(0, offset).rfind('\n') + 1, offset - std::min(offset, context));
  std::size_t end = std::min({text.find_first_of("\r\n", offset), text.size(), offset + context});
  while (begin < offset && !starts_letter(text[begin])) ++begin;
  while (end < text.size() && !starts_letter(text[end])) ++end;
  std::string shown(text.substr(begin, end - begin));
  std::ranges::replace(shown, '\t', ' ');
  const std::size_t line = spot.formula->line + std::ranges::count(text.substr(0, offset), '\n');
  refuse("{}{}: {}\n    {}\n    {:>{}}", spot.formula->line == 0 ? "" : model.place(line) + ": ", spot.formula->key,
         problem, shown, "^", std::ranges::count_if(text.substr(begin, offset - begin), starts_letter) + 1);
}

std::vector<NodeId> free_indices(const Graph& graph, NodeId root) {
  std::vector<NodeId> indices;
  for (const NodeId id : graph.reachable({&root, 1})) {
    const NodeId index = graph[id].operands[1];
    if (graph[id].kind == Kind::member && !graph[index].is_literal() && std::ranges::count(indices, index) == 0)
      indices.push_back(index);
  }
  return indices;
}

Scope::Scope(const Model& model, Graph& graph, std::map<std::string, Spot>& column_spots)
    : model_(model),
      graph_(graph),
      column_spots_(column_spots),
      index_counts_(model.parameters.size()),
      has_stages_(model.choice.is_ranking() ||
                  std::ranges::any_of(model.outcomes, &Model::Choice::is_ranking, &Model::Outcome::choice)) {
  for (std::size_t index = 0; const auto& parameter : model.parameters) {
    define(parameter.name, parameter.line, graph.leaf(Kind::parameter, index++));
    names_.at(parameter.name).is_parameter = true;
  }
  for (std::size_t index = 0; const auto& draw : model.draws)
    define(draw.name, draw.distribution.line, graph.leaf(Kind::draw, index++));
  for (const auto& definition : model.definitions) define(definition.name, definition.formula.line, Graph::zero);
  parse_definitions();
}

void Scope::define(const std::string& name, std::size_t line, NodeId node) {
  const auto [entry, is_new] = names_.emplace(name, Meaning{line, node});
  if (!is_new)
    refuse("{}: the name {} is taken in {}. Rename one of them.", model_.place(line), quote(name),
           model_.place(entry->second.line));
}

/// Depth first, with its own stack, since a chain of definitions may be of any length.
void Scope::parse_definitions() {
  enum class State { waiting, open, done };
  struct Definition {
    const Model::Named* named;
    std::vector<std::string_view> needs;
    State state = State::waiting;
  };
  std::unordered_map<std::string_view, Definition> definitions;
  for (const Model::Named& named : model_.definitions) {
    try {
      definitions.emplace(named.name, Definition{&named, names_in(named.formula.text)});
    } catch (const SyntaxError& error) {
      refuse_at(model_, {&named.formula, error.offset}, error.problem);
    }
  }
  for (const Model::Named& first : model_.definitions) {
    for (std::vector<Definition*> path{&definitions.at(first.name)}; !path.empty();) {
      Definition& current = *path.back();
      if (current.needs.empty()) {
        if (current.state != State::done) names_.at(current.named->name).node = parse(current.named->formula, ~0, true);
        current.state = State::done;
        path.pop_back();
        continue;
      }
      current.state = State::open;
      const auto needed = definitions.find(current.needs.back());
      current.needs.pop_back();
      if (needed == definitions.end() || needed->second.state == State::done) continue;
      if (needed->second.state == State::open) {
        std::vector<std::string> circle;
        for (auto step = std::ranges::find(path, &needed->second); step != path.end(); ++step)
          circle.push_back((*step)->named->name);
        refuse(
            "{}: the definition of {} is circular. A definition cannot have the name of a column that it uses, nor "
            "lead back to itself.",
            model_.place(current.named->formula.line), list_of(circle));
      }
      path.push_back(&needed->second);
    }
  }
}

void Scope::use(std::size_t parameter, std::size_t indices, Spot spot) {
  const std::size_t known = index_counts_[parameter].value_or(indices);
  index_counts_[parameter] = known;
  if (known == indices) return;
  const auto count = [](std::size_t n) {
    return n == 0 ? "no index" : n == 1 ? "one index" : fmt::format("{} indices", n);
  };
  refuse_at(model_, spot,
            fmt::format("{} has {} here, but {} elsewhere.", quote(model_.parameters[parameter].name), count(indices),
                        count(known)));
}

std::vector<std::size_t> Scope::index_counts() const {
  std::vector<std::size_t> counts(index_counts_.size());
  std::ranges::transform(index_counts_, counts.begin(), [](const auto& count) { return count.value_or(0); });
  return counts;
}

NodeId Scope::resolve(const std::string& name, Spot spot) {
  if (const auto declared = names_.find(name); declared != names_.end()) {
    if (declared->second.is_parameter) use(graph_[declared->second.node].index, 0, spot);
    return declared->second.node;
  }
  if (name == "stage" && has_stages_) return graph_.leaf(Kind::stage, 0);
  if (name == "class" && model_.classes.count > 0) return graph_.leaf(Kind::latent_class, 0);
  column_spots_.emplace(name, spot);
  return name == "alternative" ? graph_.leaf(Kind::alternative, as_number) : graph_.column(name);
}

NodeId Scope::subscript(const std::string& name, Spot spot, std::span<const NodeId> indices) {
  const auto declared = names_.find(name);
  if (declared != names_.end() && declared->second.is_parameter) {
    use(graph_[declared->second.node].index, indices.size(), spot);
    return graph_.member(declared->second.node, indices);
  }
  // A definition or a derived value over families takes other indices in place of its own.
  NodeId node = declared != names_.end() ? declared->second.node : Graph::zero;
  const std::vector<NodeId> own = free_indices(graph_, node);
  if (own.size() != indices.size() || (graph_[node].depends & on_data) != 0) {
    std::vector<std::string> known;
    for (const auto& parameter : model_.parameters) known.push_back(parameter.name);
    throw SyntaxError{spot.offset, fmt::format("{} is not a family with these indices. Declare it in [parameters].{}",
                                               quote(name), suggestion(name, known))};
  }
  graph_.rewrite(std::array{&node}, [&](NodeId id) {
    const auto found = std::ranges::find(own, id);
    return found == own.end() ? std::nullopt : std::optional(indices[found - own.begin()]);
  });
  return node;
}

void Scope::check_dependence(const std::string& name, Spot spot, NodeId node, int allowed) const {
  const int forbidden = graph_[node].depends & ~allowed;
  if (forbidden == 0) return;
  if (!names_.contains(name) && forbidden == on_data) {
    std::vector<std::string> known;
    for (const auto& parameter : model_.parameters) known.push_back(parameter.name);
    throw SyntaxError{spot.offset, fmt::format("{} is not a parameter, and no column can be used here.{}", quote(name),
                                               suggestion(name, known))};
  }
  const char* what = "an index that is not a constant";
  if ((forbidden & on_parameters) != 0) what = "a parameter";
  if ((forbidden & on_draws) != 0) what = "a draw";
  if ((forbidden & on_class) != 0) what = "the class";
  if ((forbidden & on_statistics) != 0) what = "a mean or the like over the draws";
  if ((forbidden & on_data) != 0) what = "data";
  if ((forbidden & on_stage) != 0) what = "the stage of a ranking";
  throw SyntaxError{spot.offset, fmt::format("{} brings in {}, which cannot be used here.", quote(name), what)};
}

NodeId Scope::parse(const Formula& formula, int allowed, bool may_be_text) {
  const auto resolver = [&](std::string_view name, std::size_t offset) {
    const NodeId node = resolve(std::string(name), {&formula, offset});
    check_dependence(std::string(name), {&formula, offset}, node, allowed);
    return node;
  };
  const auto subscriber = [&](std::string_view name, std::size_t offset, const auto& parse_indices) {
    const int outside = std::exchange(allowed, on_data | on_stage | on_class);
    const std::vector<NodeId> indices = parse_indices();
    allowed = outside;
    for (const NodeId index : indices) {
      if ((graph_[index].depends & on_class) != 0 && graph_[index].depends != on_class)
        throw SyntaxError{offset, "the class needs an index of its own, as in b[class, purpose]."};
    }
    const NodeId node = subscript(std::string(name), {&formula, offset}, indices);
    check_dependence(std::string(name), {&formula, offset}, node, allowed);
    return node;
  };
  try {
    const NodeId root = parse_expression(formula.text, graph_, resolver, may_be_text, subscriber);
    if ((graph_[root].depends & ~allowed & on_statistics) != 0)
      throw SyntaxError{0,
                        "mean, sd, quantile and correlation are over the draws and classes, and belong in [derived]."};
    return root;
  } catch (const SyntaxError& error) {
    refuse_at(model_, {&formula, error.offset}, error.problem);
  }
}

}  // namespace logsum
