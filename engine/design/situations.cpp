#include "engine/design/situations.hpp"

#include <tbb/enumerable_thread_specific.h>

#include <algorithm>
#include <atomic>

#include "engine/design/checks.hpp"
#include "engine/design/id_column.hpp"
#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

using Indices = kernels::Buffer<std::uint32_t>;

class Finder {
 public:
  Finder(const Model& model, const Formulas& formulas, const Binding& binding)
      : model_(model), formulas_(formulas), binding_(binding), table_(binding.table()) {}

  Situations find() {
    keep_rows();
    found_.count = found_.rows.size();
    if (formulas_.situation) {
      group_rows(*formulas_.situation);
      if (formulas_.alternative && model_.is_labelled()) sort_alternatives(*formulas_.alternative);
      if (formulas_.alternative && !model_.is_labelled()) require_distinct_alternatives(*formulas_.alternative);
      if (formulas_.choice) find_chosen_rows(*formulas_.choice);
    } else if (formulas_.choice) {
      found_.chosen = match_alternatives(*formulas_.choice, "data.choice");
    }
    weigh();
    if (formulas_.panel) found_.people = group_situations(*formulas_.panel, "data.panel");
    if (formulas_.cluster) found_.clusters = group_situations(*formulas_.cluster, "data.cluster");
    if (formulas_.is_mixed() && formulas_.panel) require_constant_within_people();
    return std::move(found_);
  }

 private:
  void list_rows(Indices rows) {
    found_.row_list = std::move(rows);
    found_.rows = found_.row_list;
  }

  void keep_rows() {
    if (table_.rows() == 0) refuse("{} has no rows of data.", table_.source());
    found_.rows = Rows::range(0, table_.rows());
    if (!formulas_.keep) return;
    const std::string key = model_.data.keep->key;
    list_rows(where_true(binding_, *formulas_.keep, found_.rows, key));
    if (found_.row_list.empty()) {
      refuse("{} = {} keeps none of the {} rows of {}. The first has {}.", key, quote(model_.data.keep->text),
             grouped(table_.rows()), table_.source(), describe_cells(binding_, *formulas_.keep, 0));
    }
  }

  /// The alternative whose id the expression gives, by entry.
  [[nodiscard]] Indices match_alternatives(NodeId expression, std::string_view key) const {
    std::vector<std::pair<double, std::uint32_t>> ids;
    for (const auto& alternative : formulas_.alternatives) ids.emplace_back(binding_.code(alternative.id), ids.size());
    std::ranges::sort(ids);
    constexpr std::uint32_t none = UINT32_MAX;
    Indices matches(found_.rows.size());
    std::atomic<bool> are_all_known = true;
    binding_.scan(expression, found_.rows, [&](std::size_t entry, std::span<const double> values) {
      for (const double value : values) {
        std::size_t low = 0;  // A binary search without branches, which choices would defeat.
        for (std::size_t length = ids.size(); length > 1; length -= length / 2)
          low += ids[low + length / 2].first <= value ? length / 2 : 0;
        matches[entry++] = ids[low].first == value ? ids[low].second : none;
        if (ids[low].first != value) are_all_known.store(false, std::memory_order_relaxed);
      }
    });
    if (are_all_known) return matches;
    require_finite(binding_, expression, found_.rows, key);
    const auto unknown = find_offenders(matches.size(), [&](std::size_t entry) { return matches[entry] == none; });
    const std::uint32_t row = found_.rows[unknown.first];
    std::vector<std::string> known;
    for (const auto& alternative : model_.alternatives) known.push_back(alternative.id.text);
    refuse(
        "{}: {} gives an alternative that the model does not have: {}{}. The ids are {}. Add the alternative, or "
        "drop such rows with data.keep.",
        table_.place(row), key, describe_cells(binding_, expression, row), such(unknown.count), list_of(known));
  }

  void group_rows(NodeId column) {
    const IdColumn ids(binding_, column, "data.situation");
    found_.first = ids.runs(found_.rows);
    const auto keys =
        kernels::tabulate(found_.first.size() - 1, [&](std::size_t run) { return ids.key(found_.first_row(run)); });
    // Situations that lie together stay in the file's order, which lets blocks borrow the table's columns.
    if (has_repeats(keys)) {
      Grouping grouping = group_runs(found_.first, keys);
      list_rows(kernels::tabulate(found_.rows.size(),
                                  [&](std::size_t entry) { return found_.rows[grouping.members[entry]]; }));
      found_.first = std::move(grouping.first);
    }
    found_.count = found_.first.size() - 1;
  }

  /// Like `find_offenders`, over situations, in tasks of a like number of rows.
  template <class Test>
  [[nodiscard]] Offenders offending_situations(const Test& offends) const {
    return find_offenders(found_.count, offends, 1 + kernels::light_grain * found_.count / found_.rows.size());
  }

  [[noreturn]] void refuse_situation(Offenders offenders, std::uint32_t row, std::string_view problem,
                                     std::string_view advice) const {
    refuse("{}: the situation {} {}{}. {}", table_.place(row), describe_cells(binding_, *formulas_.situation, row),
           problem, such(offenders.count, "situations"), advice);
  }

  [[noreturn]] void refuse_repeat(Offenders offenders, std::uint32_t first, std::uint32_t again) const {
    refuse_situation(offenders, again,
                     fmt::format("repeats the alternative {}, first on line {}",
                                 describe_cells(binding_, *formulas_.alternative, again), table_.line(first)),
                     "data.situation must differ between choices, also between different people's.");
  }

  void require_distinct_alternatives(NodeId column) const {
    const IdColumn ids(binding_, column, "data.alternative", true);
    if (!offending_situations([&](std::size_t situation) { return !ids.ascends(found_.rows_of(situation)); })) return;
    ids.require(found_.rows);
    tbb::enumerable_thread_specific<std::vector<std::uint64_t>> seen;
    const auto repeat_in = [&](std::size_t situation) {
      return ids.find_repeat(found_.rows_of(situation), seen.local());
    };
    const auto repeated = offending_situations(repeat_in);
    if (!repeated) return;
    const std::uint32_t again = *repeat_in(repeated.first);
    std::size_t entry = found_.first[repeated.first];
    while (ids.key(found_.rows[entry]) != ids.key(again)) ++entry;
    refuse_repeat(repeated, found_.rows[entry], again);
  }

  /// Puts each situation's rows in the order of the model's alternatives.
  void sort_alternatives(NodeId column) {
    const Indices& alternatives = found_.alternative = match_alternatives(column, "data.alternative");
    const auto first_disorder = [&](std::size_t situation) {
      const std::span own(&alternatives[found_.first[situation]], found_.entries(situation));
      const auto at = std::ranges::adjacent_find(own, std::greater_equal<>());
      return at == own.end() ? std::nullopt : std::optional<std::size_t>(&*at - alternatives.data());
    };
    if (!offending_situations(first_disorder)) return;
    if (found_.rows.is_range()) list_rows(kernels::sequence(found_.rows.size()));
    tbb::enumerable_thread_specific<std::vector<std::pair<std::uint32_t, std::uint32_t>>> scratch;
    const auto repeated = offending_situations([&](std::size_t situation) {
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

  void find_chosen_rows(NodeId choice) {
    const Indices entries = where_true(binding_, choice, found_.rows, "data.choice");
    found_.chosen = Indices(found_.count);
    const auto take_own = [&](std::size_t situation) {
      const std::uint32_t entry = entries[situation];
      found_.chosen[situation] = model_.is_labelled() ? found_.alternative[entry] : entry - found_.first[situation];
      return entry < found_.first[situation] || entry >= found_.first[situation + 1];
    };
    if (entries.size() == found_.count && !find_offenders(found_.count, take_own)) return;

    const auto count_in = [&](std::size_t situation) {
      return std::ranges::lower_bound(entries, found_.first[situation + 1]) -
             std::ranges::lower_bound(entries, found_.first[situation]);
    };
    const auto unclear = find_offenders(found_.count, [&](std::size_t situation) { return count_in(situation) != 1; });
    const auto count = count_in(unclear.first);
    refuse_situation(unclear, found_.first_row(unclear.first),
                     count == 0 ? "has no chosen row" : fmt::format("has {} chosen rows", count),
                     fmt::format("data.choice = {} must be true on exactly one of the rows that are kept.",
                                 quote(model_.data.choice->text)));
  }

  /// From a value for each entry to one for each situation.
  template <class Value>
  [[nodiscard]] auto by_situation(const Value& value, NodeId expression, std::string_view key) const {
    if (!found_.is_long()) return kernels::tabulate(found_.count, value);
    const auto first_other = [&](std::size_t situation) {
      std::size_t entry = found_.first[situation];
      for (const auto first = value(entry); entry < found_.first[situation + 1] && value(entry) == first;) ++entry;
      return entry;
    };
    if (const auto varying =
            offending_situations([&](std::size_t s) { return first_other(s) < found_.first[s + 1]; })) {
      const std::uint32_t row = found_.rows[first_other(varying.first)];
      const std::uint32_t first = found_.first_row(varying.first);
      refuse_situation(varying, row,
                       fmt::format("has {} here, but {} on line {}", describe_cells(binding_, expression, row),
                                   describe_cells(binding_, expression, first), table_.line(first)),
                       fmt::format("{} must not vary within a situation.", key));
    }
    return kernels::tabulate(found_.count, [&](std::size_t situation) { return value(found_.first[situation]); });
  }

  [[nodiscard]] kernels::Buffer<double> weights(std::optional<NodeId> expression, std::string_view key) const {
    if (!expression) return {};
    auto values = evaluate_finite(binding_, *expression, found_.rows, key);
    if (const auto negative = find_offenders(values.size(), [&](std::size_t entry) { return values[entry] < 0; })) {
      const std::uint32_t row = found_.rows[negative.first];
      refuse("{}: {} is negative, {:g}, with {}{}. Mend such rows, or drop them with data.keep.", table_.place(row),
             key, values[negative.first], describe_cells(binding_, *expression, row), such(negative.count));
    }
    return by_situation([&](std::size_t entry) { return values[entry]; }, *expression, key);
  }

  /// Sampling weights are rescaled to a mean of 1, counting frequencies.
  void weigh() {
    found_.frequency = weights(formulas_.frequency, "data.frequency");
    const auto sampling = weights(formulas_.weight, "data.weight");
    found_.total_weight = static_cast<double>(found_.count);
    if (sampling.empty() && found_.frequency.empty()) return;
    const auto product = [&](std::size_t s) { return found_.frequency_of(s) * (sampling.empty() ? 1 : sampling[s]); };
    found_.total_weight = kernels::sum_of(found_.count, [&](std::size_t s) { return found_.frequency_of(s); });
    const double scale = found_.total_weight / kernels::sum_of(found_.count, product);
    if (!(scale > 0 && std::isfinite(scale)))
      refuse("{}: data.weight and data.frequency leave every row a weight of zero.", table_.source());
    if (found_.total_weight < 1)
      refuse("{}: data.frequency adds up to less than one observation. Sampling weights belong in data.weight.",
             table_.source());
    found_.weight = kernels::tabulate(found_.count, [&](std::size_t s) { return scale * product(s); });
  }

  [[nodiscard]] Grouping group_situations(NodeId column, std::string_view key) const {
    const IdColumn ids(binding_, column, key);
    ids.require(found_.rows);
    return group_by(by_situation([&](std::size_t entry) { return ids.key(found_.rows[entry]); }, column, key));
  }

  /// In a mixed model it is the person's whole sequence of choices that has a likelihood.
  void require_constant_within_people() const {
    const Indices rows = kernels::tabulate(found_.count, [&](std::size_t s) { return found_.first_row(s); });
    const auto require = [&](const auto& values, std::string_view key) {
      const auto varying = find_offenders(found_.people.size(), [&](std::size_t person) {
        const auto own = found_.people[person];
        return std::ranges::any_of(own, [&](std::uint32_t s) { return values[s] != values[own[0]]; });
      });
      if (!varying) return;
      const std::uint32_t row = rows[found_.people[varying.first][0]];
      refuse("{}: {} varies within the person {}{}. In a mixed model it belongs to the person.", table_.place(row), key,
             describe_cells(binding_, *formulas_.panel, row), such(varying.count, "people"));
    };
    if (formulas_.frequency) require(found_.frequency, "data.frequency");
    if (formulas_.weight) require(found_.weight, "data.weight");
    if (!formulas_.cluster) return;
    const IdColumn ids(binding_, *formulas_.cluster, "data.cluster");
    require(kernels::tabulate(rows.size(), [&](std::size_t s) { return ids.key(rows[s]); }), "data.cluster");
  }

  const Model& model_;
  const Formulas& formulas_;
  const Binding& binding_;
  const Table& table_;
  Situations found_;
};

}  // namespace

Situations find_situations(const Model& model, const Formulas& formulas, const Binding& binding) {
  return Finder(model, formulas, binding).find();
}

}  // namespace logsum
