#include "engine/design/levels.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "engine/expression/guards.hpp"

namespace logsum {
namespace {

/// By a hash of the values.
struct Sightings : std::unordered_map<std::uint64_t, Sighting> {
  Sightings& operator+=(const Sightings& later) {
    insert(later.begin(), later.end());
    return *this;
  }
};

class MemberFinder {
 public:
  MemberFinder(const Reading& reading, Members& members)
      : reading_(reading), graph_(members.graph()), members_(members) {}

  /// `place` is the same number wherever the rows are the same.
  void search(NodeId root, NodeId available, Rows rows, std::size_t place) {
    const auto is_data = [&](NodeId id) { return graph_[id].is_data(); };
    for (const auto& [id, guard] : find_guards(graph_, root, is_data)) {
      if (!graph_.subscript(id)) continue;
      const bool is_by_class = ((graph_[id].depends | graph_[guard].depends) & on_class) != 0;
      for (std::size_t number = 1; number <= (is_by_class ? reading_.model.classes.count : 1); ++number) {
        const NodeId own = graph_.in_class(guard, number);
        if (own == Graph::zero) continue;
        search_subscript(id, number, own == Graph::one ? available : graph_.apply(Operation::both, available, own),
                         rows, place);
      }
    }
  }

 private:
  void search_subscript(NodeId id, std::size_t latent_class, NodeId condition, Rows rows, std::size_t place) {
    Graph::Subscript subscript = graph_.subscript(id).value();
    for (NodeId& index : subscript.indices) index = graph_.in_class(index, latent_class);
    std::vector<NodeId> varying = subscript.indices;
    std::erase_if(varying, [&](NodeId index) { return graph_[index].is_literal(); });
    if (varying.empty()) return add(id, subscript, {});
    const auto [known, is_new] = found_.try_emplace({varying, condition, place});
    if (is_new) known->second = distinct_values(reading_.binding, varying, condition, rows, max_parameters);
    if (known->second.size() > max_parameters) refuse_continuous(subscript.family);
    if (known->second.empty()) refuse_if_missing(varying, condition, rows);
    for (const Sighting& sighting : known->second) add(id, subscript, sighting);
  }

  void add(NodeId id, const Graph::Subscript& subscript, const Sighting& sighting) {
    std::vector<Level> levels;
    std::vector<double> values;
    for (auto next = sighting.values.begin(); const NodeId index : subscript.indices) {
      const bool is_literal = graph_[index].is_literal();
      values.push_back(is_literal ? graph_[index].value : *next++);
      levels.push_back(is_literal ? level_of(reading_.formulas, index)
                                  : level_of(graph_, reading_.binding.text(values.back())));
    }
    std::vector<std::string> texts(levels.size());
    std::ranges::transform(levels, texts.begin(), &Level::text);
    if (members_.add(id, std::move(levels), std::move(values))) return;

    const std::string name = member_name(reading_.model.parameters[subscript.family].name, texts);
    const std::vector<std::string> known = members_.names(subscript.family);
    const Table& table = reading_.binding.table();
    refuse(
        "{}: this needs {}, a level that the estimation never saw.{} There are {}. Correct the level, or drop such "
        "rows with --keep.",
        sighting.values.empty() ? table.source() : table.place(sighting.row), name, suggestion(name, known),
        list_of(known));
  }

  [[noreturn]] void refuse_continuous(std::size_t family) const {
    const Model::Parameter& parameter = reading_.model.parameters[family];
    refuse("{}: the index of {} has more levels than the limit of {} parameters. Group them, as with bands(x, 10, 20).",
           reading_.model.place(parameter.line), quote(parameter.name), grouped(max_parameters));
  }

  /// With no level at all there is no dummy, whose missing values packing would report.
  void refuse_if_missing(std::span<const NodeId> indices, NodeId condition, Rows rows) const {
    const auto open = where_true(reading_.binding, condition, rows, "an availability");
    const auto open_rows = kernels::tabulate(open.size(), [&](std::size_t at) { return rows[open[at]]; });
    for (const NodeId index : indices) require_finite(reading_.binding, index, open_rows, "an index");
  }

  const Reading& reading_;
  Graph& graph_;
  Members& members_;
  std::map<std::tuple<std::vector<NodeId>, NodeId, std::size_t>, std::vector<Sighting>> found_;
};

}  // namespace

std::vector<Sighting> distinct_values(const Binding& binding, std::span<const NodeId> expressions, NodeId condition,
                                      Rows rows, std::size_t most) {
  constexpr std::size_t block_rows = 512;
  std::vector<NodeId> outputs(expressions.begin(), expressions.end());
  outputs.push_back(condition);
  const Program program(binding.graph(), outputs);

  const auto search = [&](std::size_t begin, std::size_t end, Sightings& found) {
    kernels::Arena arena(1 << 14);
    std::array<std::uint64_t, 256> recent{};  // Nearly every row is settled by one look here.
    for (; begin < end && found.size() <= most; begin += block_rows) {
      const std::size_t count = std::min(block_rows, end - begin);
      arena.clear();
      std::vector<const double*> columns;
      for (const Operand& output : binding.run(program, rows.subspan(begin, count).padded(arena), arena))
        columns.push_back(expand(output, count, arena));
      const double* is_open = columns.back();
      columns.pop_back();
      auto* hashes = arena.filled<std::uint64_t>(count, 1);
      for (const double* column : columns) {
        for (std::size_t row = 0; row < count; ++row)
          hashes[row] = (std::rotl(hashes[row], 29) ^ std::rotl(std::bit_cast<std::uint64_t>(column[row]), 32)) *
                        0x9E3779B97F4A7C15;
      }
      for (std::size_t row = 0; row < count; ++row) {
        std::uint64_t& seen = recent[hashes[row] >> 56];
        if (seen == hashes[row] || is_open[row] == 0) continue;
        seen = hashes[row];
        Sighting sighting{{}, rows[begin + row]};
        for (const double* column : columns) sighting.values.push_back(column[row] + 0.0);
        if (std::ranges::none_of(sighting.values, [](double value) { return std::isnan(value); }))
          found.emplace(seen, std::move(sighting));
      }
    }
  };
  Sightings found = kernels::reduce(
      rows.size(), std::min<std::size_t>(64, kernels::chunk_count(rows.size(), 2 * kernels::light_grain)),
      [] { return Sightings{}; }, search);
  std::vector<Sighting> all;
  for (auto& entry : found) all.push_back(std::move(entry.second));
  std::ranges::sort(all, {}, &Sighting::row);
  return all;
}

void find_members(const Reading& reading, const Situations& situations, std::span<const Specification::Index> indices,
                  Members& members) {
  MemberFinder finder(reading, members);
  const std::vector<Situations::Presence> presence = situations.presence(indices.size());
  for (std::size_t index = 0; index < indices.size(); ++index) {
    // An alternative that the data never has needs no members.
    if (presence[index].rows.size() > 0)
      finder.search(indices[index].expression, indices[index].available, presence[index].rows,
                    situations.is_long() ? index : 0);
  }
}

void find_members(const Reading& reading, std::span<const NodeId> constants, Members& members) {
  MemberFinder finder(reading, members);
  for (const NodeId root : constants) finder.search(root, Graph::one, {}, 0);
}

}  // namespace logsum
