#include "engine/model/scope.hpp"

#include <algorithm>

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

Scope::Scope(const Model& model, Graph& graph, std::map<std::string, Spot>& column_spots)
    : model_(model), graph_(graph), column_spots_(column_spots) {
  for (std::size_t index = 0; const auto& parameter : model.parameters) {
    define(parameter.name, parameter.line, graph.leaf(Kind::parameter, index++));
  }
  for (std::size_t index = 0; const auto& draw : model.draws)
    define(draw.name, draw.formula.line, graph.leaf(Kind::draw, index++));
  for (const auto& definition : model.definitions) define(definition.name, definition.formula.line, Graph::zero);
  parse_definitions();
}

void Scope::define(const std::string& name, std::size_t line, NodeId node) {
  const auto [entry, is_new] = names_.emplace(name, Meaning{line, node});
  if (!is_new)
    refuse("{}: the name {} is taken on line {}. Rename one of them.", model_.place(line), quote(name),
           entry->second.line);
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

NodeId Scope::parse(const Formula& formula, int allowed, bool may_be_text) {
  const auto resolve = [&](std::string_view name, std::size_t offset) {
    const auto declared = names_.find(std::string(name));
    if (declared == names_.end()) column_spots_.emplace(name, Spot{&formula, offset});
    const NodeId node = declared == names_.end() ? graph_.column(name) : declared->second.node;
    const int forbidden = graph_[node].depends & ~allowed;
    if (forbidden == 0) return node;
    if (declared == names_.end()) {
      std::vector<std::string> known;
      for (const auto& parameter : model_.parameters) known.push_back(parameter.name);
      throw SyntaxError{offset, fmt::format("{} is not a parameter, and no column can be used here.{}", quote(name),
                                            suggestion(name, known))};
    }
    const char* what = (forbidden & on_data) != 0 ? "data" : (forbidden & on_draws) != 0 ? "a draw" : "a parameter";
    throw SyntaxError{offset, fmt::format("{} brings in {}, which cannot be used here.", quote(name), what)};
  };
  try {
    return parse_expression(formula.text, graph_, resolve, may_be_text);
  } catch (const SyntaxError& error) {
    refuse_at(model_, {&formula, error.offset}, error.problem);
  }
}

}  // namespace logsum
