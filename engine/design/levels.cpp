#include "engine/design/levels.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "engine/design/zone_faults.hpp"
#include "engine/design/zone_program.hpp"
#include "engine/expression/guards.hpp"
#include "engine/model/joins.hpp"

namespace logsum {
namespace {

class Sightings {
 public:
  [[nodiscard]] std::size_t size() const { return by_hash_.size(); }

  /// The last of the outputs is the condition.
  template <class RowOf>
  void see(std::span<const Operand> outputs, std::size_t count, kernels::Arena& arena, const RowOf& row_of) {
    std::vector<const double*> columns;
    for (const Operand& output : outputs) columns.push_back(expand(output, count, arena));
    const double* is_open = columns.back();
    columns.pop_back();
    auto* hashes = arena.filled<std::uint64_t>(count, 1);
    for (const double* column : columns) {
      for (std::size_t at = 0; at < count; ++at)
        hashes[at] =
            (std::rotl(hashes[at], 29) ^ std::rotl(std::bit_cast<std::uint64_t>(column[at]), 32)) * 0x9E3779B97F4A7C15;
    }
    for (std::size_t at = 0; at < count; ++at) {
      std::uint64_t& seen = recent_[hashes[at] >> (64 - recent_bits)];
      if (seen == hashes[at] || is_open[at] == 0) continue;
      seen = hashes[at];
      if (by_hash_.contains(seen)) continue;
      Sighting sighting{{}, row_of(at)};
      for (const double* column : columns) sighting.values.push_back(column[at] + 0.0);
      if (std::ranges::none_of(sighting.values, [](double value) { return std::isnan(value); }))
        by_hash_.emplace(seen, std::move(sighting));
    }
  }

  Sightings& operator+=(const Sightings& later) {
    by_hash_.insert(later.by_hash_.begin(), later.by_hash_.end());
    return *this;
  }

  std::vector<Sighting> in_order() && {
    std::vector<Sighting> all;
    all.reserve(size());
    for (auto& entry : by_hash_) all.push_back(std::move(entry.second));
    std::ranges::sort(all, {}, [](const Sighting& each) { return std::tie(each.row, each.values); });
    return all;
  }

 private:
  static constexpr int recent_bits = 11;

  std::unordered_map<std::uint64_t, Sighting> by_hash_;
  std::vector<std::uint64_t> recent_ = std::vector<std::uint64_t>(1 << recent_bits);  // Settles nearly every row.
};

std::vector<NodeId> followed_by(std::span<const NodeId> expressions, NodeId last) {
  std::vector<NodeId> all(expressions.begin(), expressions.end());
  all.push_back(last);
  return all;
}

/// As `distinct_values`, for all zones of all `trips`. Only what varies with both needs to go over the pairs.
std::vector<Sighting> distinct_among_zones(const Binding& binding, const Zones& zones,
                                           std::span<const NodeId> expressions, NodeId condition, Rows trips) {
  const std::vector<NodeId> outputs = followed_by(expressions, condition);
  const Formulas::Side side = side_of(zones.formulas(), binding.graph(), outputs);
  if (side <= Formulas::trips) return distinct_values(binding, expressions, condition, trips, max_parameters);
  if (side == Formulas::zones) {
    std::vector<Sighting> found = distinct_values(binding, expressions, condition, zones.rows(), max_parameters);
    for (Sighting& sighting : found) sighting.row = trips[0];
    return found;
  }
  const ZoneProgram program(zones, binding, outputs);
  const auto search = [&](std::size_t /*first*/, const ZoneSets& sets, kernels::Arena& arena, Sightings& found) {
    if (found.size() > max_parameters) return;
    found.see(program.run(sets, arena), sets.trips.size() * sets.width, arena,
              [&](std::size_t cell) { return sets.trips[cell / sets.width]; });
  };
  return zones.scan<Sightings>(search).in_order();
}

class MemberFinder {
 public:
  MemberFinder(const Reading& reading, Members& members, const Zones* zones = nullptr)
      : reading_(reading), graph_(members.graph()), members_(members), zones_(zones) {}

  /// `place` is the same number wherever the rows are the same.
  void search(NodeId root, NodeId available, Rows rows, std::size_t place) {
    const auto is_data = [&](NodeId id) { return graph_[id].is_data(); };
    for (const auto& [id, guard] : find_guards(graph_, root, is_data)) {
      if (!graph_.subscript(id)) continue;
      const bool is_by_class = ((graph_[id].depends | graph_[guard].depends) & on_class) != 0;
      for (std::size_t number = 1; number <= (is_by_class ? reading_.model.classes.count : 1); ++number) {
        const NodeId own = graph_.in_class(guard, number);
        if (own == Graph::zero) continue;
        const bool is_always = own == Graph::one;
        const NodeId open = is_always && is_of_trips(id) ? Graph::one : available;  // Every trip has some zone.
        search_subscript(id, number, is_always ? open : graph_.apply(Operation::both, open, own), rows, place);
      }
    }
  }

 private:
  [[nodiscard]] bool is_of_trips(NodeId id) const {
    return zones_ != nullptr && side_of(reading_.formulas, graph_, {&id, 1}) <= Formulas::trips;
  }

  void search_subscript(NodeId id, std::size_t latent_class, NodeId condition, Rows rows, std::size_t place) {
    Graph::Subscript subscript = graph_.subscript(id).value();
    for (NodeId& index : subscript.indices) index = graph_.in_class(index, latent_class);
    std::vector<NodeId> varying = subscript.indices;
    std::erase_if(varying, [&](NodeId index) { return graph_[index].is_literal(); });
    if (varying.empty() && condition == Graph::one) return add(id, subscript, {});
    const auto [known, is_new] = found_.try_emplace({varying, condition, place});
    if (is_new) {
      known->second = zones_ != nullptr ? distinct_among_zones(reading_.binding, *zones_, varying, condition, rows)
                                        : distinct_values(reading_.binding, varying, condition, rows, max_parameters);
    }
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
    if (zones_ != nullptr) return require_in_zones(reading_.binding, *zones_, condition, indices);
    const auto open = where_true(reading_.binding, condition, rows, "an availability");
    const auto open_rows = kernels::tabulate(open.size(), [&](std::size_t at) { return rows[open[at]]; });
    for (const NodeId index : indices) require_finite(reading_.binding, index, open_rows, "an index");
  }

  const Reading& reading_;
  Graph& graph_;
  Members& members_;
  const Zones* zones_;
  std::map<std::tuple<std::vector<NodeId>, NodeId, std::size_t>, std::vector<Sighting>> found_;
};

}  // namespace

std::vector<Sighting> distinct_values(const Binding& binding, std::span<const NodeId> expressions, NodeId condition,
                                      Rows rows, std::size_t most) {
  constexpr std::size_t block_rows = 512;
  const Program program(binding.graph(), followed_by(expressions, condition));
  const auto search = [&](std::size_t begin, std::size_t end, Sightings& found) {
    kernels::Arena arena(1 << 14);
    for (; begin < end && found.size() <= most; begin += block_rows) {
      const Rows own = rows.subspan(begin, std::min(block_rows, end - begin));
      arena.clear();
      found.see(binding.run(program, own.padded(arena), arena), own.size(), arena,
                [&](std::size_t at) { return own[at]; });
    }
  };
  const std::size_t leaves = std::min<std::size_t>(64, kernels::chunk_count(rows.size(), 2 * kernels::light_grain));
  return kernels::reduce(
             rows.size(), leaves, [] { return Sightings{}; }, search)
      .in_order();
}

void find_members(const Reading& reading, const Situations& situations, std::span<const Specification::Index> indices,
                  Members& members) {
  MemberFinder finder(reading, members, situations.zones.get());
  const std::vector<Situations::Presence> presence = situations.presence(indices.size());
  for (std::size_t index = 0; index < indices.size(); ++index) {
    // An alternative that the data never has needs no members.
    if (presence[index].rows.size() == 0) continue;
    for (const NodeId root : followed_by(indices[index].measures, indices[index].expression))
      finder.search(root, indices[index].available, presence[index].rows, situations.is_long() ? index : 0);
  }
}

void find_members(const Reading& reading, std::span<const NodeId> constants, Members& members) {
  MemberFinder finder(reading, members);
  for (const NodeId root : constants) finder.search(root, Graph::one, {}, 0);
}

}  // namespace logsum
