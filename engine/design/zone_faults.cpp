#include "engine/design/zone_faults.hpp"

#include "engine/design/zone_program.hpp"
#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

struct Fault {
  std::size_t trips = 0;
  std::uint32_t row = 0;  ///< Of the first of them.
  std::uint32_t slot = 0;

  Fault& operator+=(const Fault& other) {
    if (other.trips > 0 && (trips == 0 || other.row < row)) std::tie(row, slot) = std::pair(other.row, other.slot);
    trips += other.trips;
    return *this;
  }
};

/// `inspect(kind of trip, its row, the availabilities of its set, the part's values)` gives a fault.
template <class Inspect>
Fault find_fault(const Binding& binding, const Zones& zones, NodeId available, NodeId part, const Inspect& inspect) {
  const ZoneProgram program(zones, binding, std::array{available, part});
  return zones.scan<Fault>([&](std::size_t first, const ZoneSets& sets, kernels::Arena& arena, Fault& fault) {
    const std::span outputs = program.run(sets, arena);
    const double* is_open = expand(outputs[0], sets.cells, arena);
    const double* values = expand(outputs[1], sets.cells, arena);
    for (std::size_t set = 0; set < sets.trips.size(); ++set)
      fault += inspect(first + set, sets.trips[set], is_open + set * sets.width, values + set * sets.width);
  });
}

std::optional<std::string> explain(const Binding& binding, const Zones& zones, NodeId available, NodeId part,
                                   std::string_view what) {
  const auto first_missing = [&](std::size_t kind, std::uint32_t row, const double* is_open, const double* values) {
    for (std::uint32_t slot = 0; slot < zones.size(); ++slot) {
      if (is_open[slot] != 0 && !std::isfinite(values[slot])) return Fault{zones.alike()[kind].size(), row, slot};
    }
    return Fault{};
  };
  const Fault fault = find_fault(binding, zones, available, part, first_missing);
  if (fault.trips == 0) return std::nullopt;
  const std::uint32_t zone = zones.rows()[fault.slot];
  const Explanation why = explain_missing(zones.data().focus(binding, fault.row, zone), part, 0);
  const std::string advice =
      why.guard.empty() || what != "utility"
          ? capitalised(why.mend)
          : fmt::format("If it is not on offer there, write available = \"{}\". If it is, {}", why.guard, why.mend);
  return fmt::format("{}: {}, so the {} of {} ({}) has no value{}. {}.", binding.table().place(fault.row), why.cause,
                     what, quote(binding.text(zones.ids()[fault.slot])), zones.data().zones().place(zone),
                     such(fault.trips), advice);
}

}  // namespace

std::optional<std::string> explain_in_zones(const Binding& binding, const Zones& zones, NodeId available,
                                            std::span<const NodeId> parts) {
  for (const NodeId part : parts) {
    if (auto message = explain(binding, zones, available, part, "utility")) return message;
  }
  return std::nullopt;
}

void require_in_zones(const Binding& binding, const Zones& zones, NodeId available, std::span<const NodeId> parts) {
  auto message = explain(binding, zones, Graph::one, available, "availability");
  if (!message) message = explain_in_zones(binding, zones, available, parts);
  if (message) throw InputError(*message);
}

void require_choices_open(const Binding& binding, const Situations& situations, NodeId available) {
  const Zones& zones = *situations.zones;
  const bool has_choices = !situations.chosen.empty();
  const auto stuck = [&](std::size_t kind, std::uint32_t row, const double* is_open, const double* /*values*/) {
    const bool has_none = std::all_of(is_open, is_open + zones.size(), [](double value) { return value == 0; });
    Fault fault{has_none && !has_choices ? zones.alike()[kind].size() : 0, row};
    for (const std::uint32_t trip : zones.alike()[kind]) {
      if (has_choices && is_open[situations.chosen[trip]] == 0)
        fault += {1, situations.rows[trip], situations.chosen[trip]};
    }
    return fault;
  };
  const Fault fault = find_fault(binding, zones, available, Graph::zero, stuck);
  if (fault.trips == 0) return;
  const std::string place = binding.table().place(fault.row);
  if (!has_choices) refuse("{}: no alternative is available{}.", place, such(fault.trips));
  refuse(
      "{}: the chosen alternative {} is unavailable: {}{}. Mend `available` or the data, or drop such rows with "
      "data.keep.",
      place, quote(binding.text(zones.ids()[fault.slot])),
      describe_cells(zones.data().focus(binding, fault.row, zones.rows()[fault.slot]), available, 0),
      such(fault.trips));
}

}  // namespace logsum
