#include "engine/model/members.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

enum Rank : int { of_alternative, of_number, of_band, of_text };

/// Levels match as labels do: 7.0 is 7, and letter case does not matter.
std::wstring folded(const std::string& text) {
  const std::optional<double> number = exact_number(trim(text));
  return fold(number ? fmt::format("{}", *number + 0.0) : text);
}

std::vector<std::wstring> key_of(std::span<const std::string> texts) {
  std::vector<std::wstring> key(texts.size());
  std::ranges::transform(texts, key.begin(), folded);
  return key;
}

std::vector<std::string> texts_of(std::span<const Level> levels) {
  std::vector<std::string> texts(levels.size());
  std::ranges::transform(levels, texts.begin(), &Level::text);
  return texts;
}

}  // namespace

Level level_of(const Graph& graph, std::string text) {
  if (const auto number = exact_number(text)) return {fmt::format("{}", *number + 0.0), {of_number, *number}};
  const std::optional<double> floor = graph.band_floor(text);
  return {std::move(text), {floor ? of_band : of_text, floor.value_or(0)}};
}

Level level_of(const Formulas& formulas, NodeId literal) {
  const Node& node = formulas.graph[literal];
  if (node.kind == Kind::name) return {formulas.names[node.index], {of_alternative, node.index}};
  return level_of(formulas.graph,
                  node.kind == Kind::text ? formulas.graph.texts()[node.index] : fmt::format("{}", node.value));
}

std::string member_name(const std::string& family, std::span<const std::string> levels) {
  return fmt::format("{}[{}]", family, fmt::join(levels, ","));
}

bool is_base(const Model::Parameter& family, std::span<const std::string> levels) {
  const auto fits = [](const std::string& base, const std::string& level) {
    return base == "*" || folded(base) == folded(level);
  };
  return std::ranges::equal(family.base, levels, fits);
}

Members::Members(const Model& model, Formulas& formulas, bool is_closed)
    : model_(model),
      formulas_(formulas),
      graph_(formulas.graph),
      is_closed_(is_closed),
      families_(model.parameters.size()) {
  for (std::size_t family = 0; is_closed && family < families_.size(); ++family) {
    for (const Model::Member& known : model.parameters[family].members) {
      const std::pair<int, double> position{0, families_[family].size()};
      Member& member = families_[family][key_of(known.levels)];
      for (const std::string& text : known.levels) member.levels.push_back({text, position});
    }
  }
}

bool Members::add(NodeId subscript, std::vector<Level> levels, std::vector<double> values) {
  const std::size_t family = graph_.subscript(subscript).value().family;
  const Key key = key_of(texts_of(levels));
  const bool is_closed = is_closed_ && !model_.parameters[family].members.empty();
  if (is_closed && !families_[family].contains(key)) return false;
  Member& member = families_[family].try_emplace(key, Member{levels}).first->second;
  if (!is_closed && levels < member.levels) member.levels = std::move(levels);
  sightings_[subscript].emplace(std::move(values), key);
  return true;
}

void Members::add_known(std::span<const NodeId> roots) {
  for (const NodeId id : graph_.reachable(roots)) {
    const auto subscript = graph_.subscript(id);
    if (!subscript) continue;
    for (const auto& [key, member] : families_[subscript->family]) {
      std::vector<double> values;
      for (std::size_t position = 0; position < key.size(); ++position) {
        const NodeId index = subscript->indices[position];
        if (graph_[index].is_literal() && folded(level_of(formulas_, index).text) != key[position]) break;
        values.push_back(member.levels[position].order.second);
      }
      if (values.size() == key.size()) sightings_[id].emplace(std::move(values), key);
    }
  }
}

std::vector<const Members::Member*> Members::ordered(std::size_t family) const {
  std::vector<const Member*> members;
  for (const auto& entry : families_[family]) members.push_back(&entry.second);
  std::ranges::sort(members, [](const Member* a, const Member* b) { return a->levels < b->levels; });
  return members;
}

std::vector<std::vector<std::string>> Members::levels(std::size_t family) const {
  std::vector<std::vector<std::string>> all;
  for (const Member* member : ordered(family)) all.push_back(texts_of(member->levels));
  return all;
}

std::vector<std::string> Members::names(std::size_t family) const {
  std::vector<std::string> all;
  for (const auto& own : levels(family)) all.push_back(member_name(model_.parameters[family].name, own));
  return all;
}

void Members::list(std::size_t family) {
  const Model::Parameter& declared = model_.parameters[family];
  const auto fail = [&](const std::string& problem) {
    refuse("{}: {} {}. Its members are {}.", model_.place(declared.line), quote(declared.name), problem,
           list_of(names(family)));
  };
  const std::vector<std::vector<std::string>> all = levels(family);
  const auto bases =
      static_cast<std::size_t>(std::ranges::count_if(all, [&](const auto& own) { return is_base(declared, own); }));
  if (!declared.base.empty() && bases == 0)
    fail(fmt::format("has the base {}, a level that its index never takes",
                     quote(fmt::format("{}", fmt::join(declared.base, ",")))));
  const std::size_t count = families_[family].size();
  const bool has_starts = !declared.starts.empty() && declared.members.size() < count;
  const bool skips_base = declared.starts.size() + bases == count;
  if (has_starts && declared.starts.size() != count && !skips_base)
    fail(fmt::format("has {} starts for {} members", declared.starts.size(), count));

  std::map<Key, double> known;
  for (const Model::Member& member : declared.members) known.emplace(key_of(member.levels), member.start);
  auto next_start = declared.starts.begin();
  for (const std::vector<std::string>& own : all) {
    const Key key = key_of(own);
    Model::Parameter parameter{
        member_name(declared.name, own),         declared.line, declared.start, declared.lower, declared.upper,
        declared.fixed || is_base(declared, own)};
    if (has_starts && !(skips_base && is_base(declared, own))) parameter.start = *next_start++;
    if (known.contains(key)) parameter.start = known.at(key);
    families_[family].at(key).parameter = parameters_.size();
    parameters_.push_back(std::move(parameter));
  }
}

/// A member that is fixed at 0 needs no term, unless nothing else would show a missing index.
NodeId Members::sum_of_members(NodeId subscript) {
  const auto [family, indices] = graph_.subscript(subscript).value();
  std::map<NodeId, NodeId> coefficients;  // By dummy. The members of all classes make one.
  for (const auto& [values, key] : sightings_[subscript]) {
    NodeId dummy = Graph::one;
    NodeId member = graph_.leaf(Kind::parameter, families_[family].at(key).parameter);
    for (std::size_t position = 0; position < indices.size(); ++position) {
      if (graph_[indices[position]].is_literal()) continue;
      const NodeId test = graph_.apply(Operation::equal, indices[position], graph_.constant(values[position]));
      NodeId& product = graph_[test].depends == on_class ? member : dummy;
      product = graph_.apply(Operation::multiply, product, test);
    }
    coefficients[dummy] = graph_.apply(Operation::add, coefficients[dummy], member);
  }
  NodeId sum = Graph::zero;
  NodeId spare = Graph::zero;
  for (const auto& [dummy, coefficient] : coefficients) {
    const NodeId term = graph_.apply(Operation::multiply, coefficient, dummy);
    const Node node = graph_[coefficient];
    if (node.kind == Kind::parameter && parameters_[node.index].fixed && parameters_[node.index].start == 0) {
      spare = term;
    } else {
      sum = graph_.apply(Operation::add, sum, term);
    }
  }
  return sum == Graph::zero ? spare : sum;
}

std::vector<std::vector<std::size_t>> Members::by_class() const {
  std::set<std::vector<std::size_t>> rows;
  for (const auto& [subscript, sightings] : sightings_) {
    const auto [family, indices] = graph_.subscript(subscript).value();
    const auto place = std::ranges::find(indices, Kind::latent_class, [&](NodeId id) { return graph_[id].kind; });
    if (place == indices.end()) continue;
    std::map<std::vector<double>, std::vector<std::size_t>> by_other_levels;
    for (const auto& [values, key] : sightings) {
      std::vector<double> others = values;
      others.erase(others.begin() + (place - indices.begin()));
      by_other_levels[others].push_back(families_[family].at(key).parameter);
    }
    for (const auto& entry : by_other_levels) {
      if (entry.second.size() == model_.classes.count) rows.insert(entry.second);
    }
  }
  return {rows.begin(), rows.end()};
}

void Members::expand(std::span<NodeId* const> places) {
  for (std::size_t declared = 0; declared < families_.size(); ++declared) {
    first_.push_back(parameters_.size());
    const bool is_family = declared < formulas_.index_counts.size() && formulas_.index_counts[declared] > 0;
    is_family ? list(declared) : parameters_.push_back(model_.parameters[declared]);
  }
  if (parameters_.size() > max_parameters) {
    const auto largest = std::ranges::max_element(families_, {}, [](const auto& members) { return members.size(); });
    const Model::Parameter& family = model_.parameters[static_cast<std::size_t>(largest - families_.begin())];
    refuse(
        "{}: {} has {} members, which brings the model past the limit of {} parameters. Group its levels, as with "
        "bands(x, 10, 20).",
        model_.place(family.line), quote(family.name), grouped(largest->size()), grouped(max_parameters));
  }
  if (std::ranges::all_of(formulas_.index_counts, [](std::size_t count) { return count == 0; })) return;
  graph_.rewrite(places, [&](NodeId id) -> std::optional<NodeId> {
    const Node node = graph_[id];
    if (node.kind == Kind::member) return node.index == 0 ? sum_of_members(id) : id;
    return node.kind == Kind::parameter ? std::optional(graph_.leaf(Kind::parameter, first_[node.index]))
                                        : std::nullopt;
  });
}

/// `levels` has that of every index.
NodeId Members::instance(NodeId expression, const std::map<NodeId, Level>& levels) {
  graph_.rewrite(std::array{&expression}, [&](NodeId id) -> std::optional<NodeId> {
    if (graph_[id].kind == Kind::parameter) return graph_.leaf(Kind::parameter, first_[graph_[id].index]);
    const auto subscript = graph_.subscript(id);
    if (!subscript) return std::nullopt;
    Key key;
    for (const NodeId index : subscript->indices) key.push_back(folded(levels.at(index).text));
    return graph_.leaf(Kind::parameter, families_[subscript->family].at(key).parameter);
  });
  return expression;
}

std::vector<std::pair<std::string, NodeId>> Members::instances(const Model::Named& named, NodeId expression) {
  // Each subscript narrows the levels of the indices that it shares with those before, and adds its own.
  std::vector<std::map<NodeId, Level>> cases(1);
  for (const NodeId id : graph_.reachable({&expression, 1})) {
    const auto subscript = graph_.subscript(id);
    if (!subscript) continue;
    std::vector<std::map<NodeId, Level>> joined;
    const std::vector<const Member*> members = ordered(subscript->family);
    for (const auto& earlier : cases) {
      for (const Member* member : members) {
        std::map<NodeId, Level> both = earlier;
        bool fits = true;
        for (std::size_t position = 0; const NodeId index : subscript->indices) {
          const Level& own = member->levels[position++];
          const Level& wanted =
              both.try_emplace(index, graph_[index].is_literal() ? level_of(formulas_, index) : own).first->second;
          fits &= folded(wanted.text) == folded(own.text);
          if (graph_[index].reads_cell() && graph_.columns()[graph_[index].index] == own.text)
            refuse_at(model_, {&named.formula, 0}, fmt::format("a level needs quotes: write '{}'.", own.text));
        }
        if (fits) joined.push_back(std::move(both));
      }
      if (joined.size() > max_parameters)
        refuse_at(model_, {&named.formula, 0},
                  fmt::format("this has more than the limit of {} members.", grouped(max_parameters)));
    }
    if (joined.empty()) {
      refuse_at(model_, {&named.formula, 0},
                fmt::format("{} has no such member. There are {}.", quote(model_.parameters[subscript->family].name),
                            list_of(names(subscript->family))));
    }
    cases = std::move(joined);
  }

  const std::vector<NodeId> free = free_indices(graph_, expression);
  std::vector<std::pair<std::string, NodeId>> all;
  for (const auto& levels : cases) {
    std::vector<std::string> texts(free.size());
    std::ranges::transform(free, texts.begin(), [&](NodeId index) { return levels.at(index).text; });
    NodeId own = instance(expression, levels);
    if (const auto number = levels.find(graph_.leaf(Kind::latent_class, 0)); number != levels.end())
      own = graph_.in_class(own, std::stoul(number->second.text));
    if ((graph_[own].depends & on_class) != 0)
      refuse_at(model_, {&named.formula, 0},
                "this varies with the class. Take its mean(...), or write it for one class.");
    all.emplace_back(free.empty() ? named.name : member_name(named.name, texts), own);
  }
  return all;
}

}  // namespace logsum
