#include "engine/design/situations.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>

#include "engine/design/id_column.hpp"
#include "engine/design/marks.hpp"
#include "engine/design/matching.hpp"
#include "engine/design/picks.hpp"
#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

using Indices = kernels::Buffer<std::uint32_t>;

class SituationFinder {
 public:
  SituationFinder(const Reading& reading, const Observations& observations, Formulas::Part& part)
      : reading_(reading), binding_(reading.binding), table_(binding_.table()), all_(observations), part_(part) {
    found_.observations = &observations;
    found_.count = observations.count;
    found_.rows = observations.rows;
  }

  Situations find() {
    if (part_.outcome != nullptr) {
      select_observations();
    } else if (all_.is_long()) {
      arrange_alternatives(part_.choice.value());
    }
    if (!part_.choice) return std::move(found_);
    if (part_.choice->zone) found_.zones = std::make_unique<Zones>(reading_, *part_.choice, all_);
    if (part_.is_observed) read_picks(reading_, *part_.choice, found_);
    if (part_.choice->outside) add_outside(*part_.choice, *part_.choice->outside);
    if (part_.is_observed || part_.has_totals) read_marks(reading_, *part_.choice, part_.is_observed, found_);
    return std::move(found_);
  }

 private:
  /// An outcome has one row for each observation, or for each person, where `when` is true.
  void select_observations() {
    const Model::Outcome& outcome = *part_.outcome;
    const std::string what = fmt::format("the data of the outcome {}", quote(outcome.name));
    reading_.require_constant(all_, {&part_.when, 1}, what);
    if (all_.is_long())
      found_.set_rows(kernels::tabulate(all_.count, [&](std::size_t each) { return all_.first_row(each); }));
    if (part_.when != Graph::one || outcome.is_per_person) narrow(outcome);

    std::vector<NodeId> roots = values_of(part_.indices());
    for (const auto& places : {part_.conditions(), part_.observations()})
      std::ranges::copy(values_of(places), std::back_inserter(roots));
    for (const NodeId root : data_parts(binding_.graph(), roots)) {
      if (all_.is_long() || outcome.is_per_person) require_agreement(root, outcome);
    }
  }

  void narrow(const Model::Outcome& outcome) {
    const std::string key = outcome.when ? outcome.when->key : "";
    Indices kept = where_true(binding_, part_.when, found_.rows, key);
    if (kept.empty() && part_.is_observed)
      refuse("{}: {} is true in none of the rows that are kept.", reading_.model.place(outcome.when.value().line), key);
    found_.situation = kernels::tabulate(all_.count, [](std::size_t /*each*/) { return Situations::none; });
    const Indices person_of = outcome.is_per_person ? groups_of(all_.people) : Indices();
    std::vector<std::uint32_t> of_person(all_.people.size(), Situations::none);
    std::uint32_t count = 0;
    for (const std::uint32_t each : kept) {
      std::uint32_t alone = Situations::none;
      std::uint32_t& own = outcome.is_per_person ? of_person[person_of[each]] : alone;
      if (own == Situations::none) kept[own = count++] = each;
      found_.situation[each] = own;
    }
    found_.count = count;
    found_.observation = kernels::tabulate(count, [&](std::size_t own) { return kept[own]; });
    found_.set_rows(kernels::tabulate(count, [&](std::size_t own) { return all_.first_row(kept[own]); }));
  }

  /// All rows that one situation stands for must agree.
  void require_agreement(NodeId root, const Model::Outcome& outcome) const {
    const auto values = comparable_values(binding_, root, all_.rows);
    const auto leader = [&](std::size_t each) {
      return all_.first_entry(found_.observation_of(found_.situation_of(each)));
    };
    const auto dissenter = [&](std::size_t each) -> std::optional<std::size_t> {
      if (found_.situation_of(each) == Situations::none) return std::nullopt;
      for (std::size_t entry = all_.first_entry(each); entry < all_.first_entry(each + 1); ++entry) {
        if (values[entry] != values[leader(each)]) return entry;
      }
      return std::nullopt;
    };
    const auto varying = all_.offenders(dissenter);
    if (!varying) return;
    const std::uint32_t row = all_.rows[*dissenter(varying.first)];
    const std::uint32_t first = all_.rows[leader(varying.first)];
    refuse("{}: {} here, but {} on line {}{}. {} counts once for each {}, whose rows must agree.", table_.place(row),
           describe_cells(binding_, root, row), describe_cells(binding_, root, first), table_.line(first),
           such(varying.count, "situations"),
           &outcome == reading_.formulas.written_membership.get() ? "The membership of a class"
                                                                  : "The outcome " + quote(outcome.name),
           outcome.is_per_person ? "person" : "situation");
  }

  void arrange_alternatives(const Formulas::Choice& choice) {
    found_.first = all_.first;
    const std::optional<NodeId> column = reading_.formulas.alternative;
    if (column && choice.is_labelled()) sort_alternatives(choice, *column);
    if (column && !choice.is_labelled()) require_distinct_alternatives(*column);
  }

  /// If situations have several chosen rows, it is their ids that are at fault.
  [[nodiscard]] bool mixes_choices() const {
    const Formulas::Choice& choice = part_.choice.value();
    if (!part_.is_observed || choice.picks.empty()) return true;
    const auto marks = binding_.evaluate(choice.picks[0], found_.rows);
    return kernels::sum_of(marks.size(), [&](std::size_t entry) { return marks[entry] == 1 ? 1 : 0; }) >=
           1.9 * static_cast<double>(found_.count);
  }

  [[noreturn]] void refuse_repeat(Offenders offenders, std::uint32_t first, std::uint32_t again) const {
    constexpr std::string_view apart =
        "the rows are different choices, list all the columns that tell them apart in data.situation";
    constexpr std::string_view sampled =
        "the set is a sample in which an alternative may come twice, leave out data.alternative";
    std::string advice = fmt::format("If {}. If not, remove the repeated rows.", apart);
    if (!part_.choice.value().is_labelled())
      advice =
          mixes_choices() ? fmt::format("If {}. If {}.", apart, sampled) : fmt::format("If {}. If {}.", sampled, apart);
    const std::string id = describe_cells(binding_, reading_.formulas.alternative.value(), again);
    reading_.refuse_situation(
        offenders, again, fmt::format("repeats the alternative {}, first on line {}", id, table_.line(first)), advice);
  }

  void require_distinct_alternatives(NodeId column) const {
    const IdColumn ids(binding_, column, "data.alternative", true);
    if (!found_.offenders([&](std::size_t situation) { return !ids.ascends(found_.rows_of(situation)); })) return;
    ids.require(found_.rows);
    tbb::enumerable_thread_specific<std::vector<std::uint64_t>> seen;
    const auto repeat_in = [&](std::size_t situation) {
      return ids.find_repeat(found_.rows_of(situation), seen.local());
    };
    const auto repeated = found_.offenders(repeat_in);
    if (!repeated) return;
    const std::uint32_t again = *repeat_in(repeated.first);
    std::size_t entry = found_.first[repeated.first];
    while (ids.key(found_.rows[entry]) != ids.key(again)) ++entry;
    refuse_repeat(repeated, found_.rows[entry], again);
  }

  /// Puts each situation's rows in the order of the model's alternatives.
  void sort_alternatives(const Formulas::Choice& choice, NodeId column) {
    const Indices& alternatives = found_.alternative =
        match_alternatives(binding_, choice, column, found_.rows, "data.alternative");
    const auto first_disorder = [&](std::size_t situation) {
      const std::span own(&alternatives[found_.first[situation]], found_.entries(situation));
      const auto at = std::ranges::adjacent_find(own, std::greater_equal<>());
      return at == own.end() ? std::nullopt : std::optional<std::size_t>(&*at - alternatives.data());
    };
    if (!found_.offenders(first_disorder)) return;
    found_.set_rows(kernels::tabulate(found_.rows.size(), [&](std::size_t entry) { return found_.rows[entry]; }));
    tbb::enumerable_thread_specific<std::vector<std::pair<std::uint32_t, std::uint32_t>>> scratch;
    const auto repeated = found_.offenders([&](std::size_t situation) {
      if (!first_disorder(situation)) return false;
      auto& pairs = scratch.local();
      pairs.clear();
      const std::size_t first = found_.first[situation];
      for (std::size_t entry = first; entry < found_.first[situation + 1]; ++entry)
        pairs.emplace_back(alternatives[entry], found_.rows[entry]);
      std::ranges::sort(pairs);
      for (std::size_t entry = first; const auto& pair : pairs) {
        std::tie(alternatives[entry], found_.row_list[entry]) = pair;
        ++entry;
      }
      return first_disorder(situation).has_value();
    });
    if (!repeated) return;
    const std::size_t entry = *first_disorder(repeated.first);
    refuse_repeat(repeated, found_.rows[entry], found_.rows[entry + 1]);
  }

  void check_outside(const Formulas::Choice& choice, std::size_t outside) const {
    const Formulas::Alternative& own = choice.alternatives[outside];
    if (const auto listed = find_offenders(found_.alternative.size(),
                                           [&](std::size_t entry) { return found_.alternative[entry] == outside; })) {
      refuse(
          "{}: {} has a row{}, but it is an outside alternative. Remove `outside = true`, or drop its rows with "
          "data.keep.",
          table_.place(found_.rows[listed.first]), quote(own.name), such(listed.count));
    }
    std::vector<NodeId> roots{own.utility, own.available};
    if (part_.is_observed) roots.push_back(own.mark);
    for (const auto& key : own.keys) roots.push_back(key.second);
    reading_.require_constant(found_, data_parts(binding_.graph(), roots),
                              fmt::format("What the outside alternative {} reads", quote(own.name)));
  }

  void add_outside(const Formulas::Choice& choice, std::size_t outside) {
    check_outside(choice, outside);
    const bool is_labelled = choice.is_labelled();
    Indices rows(found_.rows.size() + found_.count);
    Indices alternatives(is_labelled ? rows.size() : 0);
    kernels::for_each_index(found_.count, [&](std::size_t own) {
      const std::size_t place = found_.entry_of(own, is_labelled ? outside : 0);
      for (std::size_t entry = found_.first[own]; entry < found_.first[own + 1]; ++entry) {
        const std::size_t moved = entry + own + (entry >= place ? 1 : 0);
        rows[moved] = found_.rows[entry];
        if (is_labelled) alternatives[moved] = found_.alternative[entry];
      }
      rows[place + own] = found_.first_row(own);
      if (is_labelled) alternatives[place + own] = outside;
      if (found_.chosen.empty()) return;
      std::uint32_t& chosen = found_.chosen[own];
      chosen = chosen == Situations::none ? outside : chosen + (is_labelled ? 0 : 1);
    });
    found_.set_first(
        kernels::tabulate(found_.count + 1, [&](std::size_t own) -> std::uint32_t { return found_.first[own] + own; }));
    found_.set_rows(std::move(rows));
    found_.alternative = std::move(alternatives);
    found_.outside = outside;
  }

  const Reading& reading_;
  const Binding& binding_;
  const Table& table_;
  const Observations& all_;
  Formulas::Part& part_;
  Situations found_;
};

}  // namespace

std::vector<Situations::Presence> Situations::presence(std::size_t indices) const {
  std::vector<Presence> all(indices, {rows});
  if (!is_long() || (alternative.empty() && !outside)) return all;
  for (std::size_t own = 0; own < count; ++own) {
    for (std::uint32_t entry = first[own]; entry < first[own + 1]; ++entry) {
      Presence& present = all[alternative.empty() ? (is_outside(own, entry) ? 0 : 1) : alternative[entry]];
      present.entries.push_back(entry);
      present.row_list.push_back(rows[entry]);
    }
  }
  for (Presence& present : all) present.rows = present.row_list;
  return all;
}

kernels::Buffer<double> Situations::by_cell(const Binding& binding, std::span<const NodeId> roots) const {
  kernels::Buffer<double> values(cells(roots.size()));
  for (std::size_t index = 0; const Presence& present : presence(roots.size())) {
    binding.scan(roots[index], present.rows, [&](std::size_t position, std::span<const double> stretch) {
      for (const double value : stretch)
        values[is_long() ? present.entry(position++) : index * count + position++] = value;
    });
    ++index;
  }
  return values;
}

Situations find_situations(const Reading& reading, const Observations& observations, Formulas::Part& part) {
  return SituationFinder(reading, observations, part).find();
}

}  // namespace logsum
