#include "engine/design/picks.hpp"

#include <algorithm>
#include <utility>

#include "engine/design/matching.hpp"
#include "engine/expression/explain.hpp"
#include "kernels/ranked.hpp"

namespace logsum {
namespace {

using Indices = kernels::Buffer<std::uint32_t>;

/// One pick of each situation, given as in `Situations::chosen`, or `none`.
class PickReader {
 public:
  PickReader(const Reading& reading, const Formulas::Choice& choice, const Situations& situations)
      : reading_(reading), binding_(reading.binding), choice_(choice), all_(situations) {}

  [[nodiscard]] Indices read(NodeId pick, const Formula& written, bool is_first) const {
    if (all_.zones) return read_zones(pick, written);
    if (!all_.is_long()) return match_alternatives(binding_, choice_, pick, all_.rows, written.key, !is_first);
    const Indices entries = is_first ? where_true(binding_, pick, all_.rows, written.key) : where_given(pick);
    require_ones(pick, written, entries);
    Indices picks(all_.count);
    const auto which = [&](std::size_t own, std::uint32_t entry) {
      return all_.alternative.empty() ? entry - all_.first[own] : all_.alternative[entry];
    };
    const auto take_own = [&](std::size_t own) {
      picks[own] = which(own, entries[own]);
      return entries[own] < all_.first[own] || entries[own] >= all_.first[own + 1];
    };
    if (entries.size() == all_.count && !find_offenders(all_.count, take_own)) return picks;

    const auto marked = [&](std::size_t own) {
      return std::span(std::ranges::lower_bound(entries, all_.first[own]),
                       std::ranges::lower_bound(entries, all_.first[own + 1]));
    };
    const bool may_be_none = !is_first || choice_.outside;
    const auto unclear = find_offenders(all_.count, [&](std::size_t own) {
      const auto own_entries = marked(own);
      picks[own] = own_entries.empty() ? Situations::none : which(own, own_entries[0]);
      return own_entries.size() > 1 || (own_entries.empty() && !may_be_none);
    });
    if (unclear) refuse_unclear(unclear, marked(unclear.first).size(), written);
    return picks;
  }

 private:
  [[nodiscard]] Indices read_zones(NodeId pick, const Formula& written) const {
    Matches matches = match_ids(binding_, pick, all_.rows, all_.zones->ids());
    if (!matches.unmatched) return std::move(matches.positions);
    require_finite(binding_, pick, all_.rows, written.key);
    const std::uint32_t row = all_.rows[matches.unmatched.first];
    refuse("{}: {} gives an alternative that {} does not have: {}{}. Add its row, or drop such rows with data.keep.",
           binding_.table().place(row), written.key, reading_.data.zones().source(),
           describe_cells(binding_, pick, row), such(matches.unmatched.count));
  }

  /// A later pick may be missing.
  [[nodiscard]] Indices where_given(NodeId pick) const {
    const auto marks = binding_.evaluate(pick, all_.rows);
    return kernels::indices_where(marks.size(),
                                  [&](std::size_t entry) { return marks[entry] != 0 && !std::isnan(marks[entry]); });
  }

  void require_ones(NodeId pick, const Formula& written, const Indices& entries) const {
    const Indices rows = kernels::tabulate(entries.size(), [&](std::size_t at) { return all_.rows[entries[at]]; });
    const auto marks = binding_.evaluate(pick, rows);
    const auto others = find_offenders(marks.size(), [&](std::size_t at) { return marks[at] != 1; });
    if (!others) return;
    refuse(
        "{0}: {1} = {2} is {3:g}{4}, but it must be 1 on the chosen row and 0 on the others. If it says how often each "
        "alternative was chosen, write count = \"{5}\" under [every_alternative] in its place; for ranks, rank = "
        "\"{5}\". "
        "If it is a code, compare it, as in \"{5} == {3:g}\".",
        binding_.table().place(rows[others.first]), written.key, quote(written.text), marks[others.first],
        such(others.count), written.text);
  }

  [[noreturn]] void refuse_unclear(Offenders unclear, std::size_t count, const Formula& written) const {
    const char* advice =
        count == 0 ? "If nothing was chosen there, add an alternative with outside = true."
                   : "If the rows are different choices, list all the columns that tell them apart in data.situation.";
    reading_.refuse_situation(unclear, all_.first_row(unclear.first),
                              count == 0 ? "has no chosen row" : fmt::format("has {} chosen rows", count),
                              fmt::format("{} = {} must be true on exactly one of the rows that are kept. {}",
                                          written.key, quote(written.text), advice));
  }

  const Reading& reading_;
  const Binding& binding_;
  const Formulas::Choice& choice_;
  const Situations& all_;
};

/// Gives each situation's pick the mark. `before` is the pick that it follows, without which it does not count.
void mark(const Reading& reading, const Formulas::Choice& choice, const Formula& written, Indices& picks,
          const Indices* before, double value, Situations& all) {
  const auto twice = find_offenders(all.count, [&](std::size_t own) {
    if (before != nullptr && (*before)[own] == Situations::none) picks[own] = Situations::none;
    return picks[own] != Situations::none && std::exchange(all.marks[all.cell(own, picks[own])], value) != 0;
  });
  if (!twice) return;
  reading.refuse_situation(
      twice, all.first_row(twice.first),
      fmt::format("picks {} twice, the second time in {}", choice.name_of(picks[twice.first]), quote(written.text)),
      "Mend such rows, or drop them with data.keep.");
}

}  // namespace

void read_picks(const Reading& reading, const Formulas::Choice& choice, Situations& situations) {
  if (choice.picks.empty()) return;
  const PickReader reader(reading, choice, situations);
  const std::vector<Formula>& written = choice.written->picks;
  situations.chosen = reader.read(choice.picks[0], written[0], true);
  situations.observed = Situations::Observed::pick;
  if (!choice.written->is_ranking()) return;

  situations.marks =
      kernels::tabulate(situations.cells(choice.alternatives.size()), [](std::size_t /*cell*/) { return 0.0; });
  mark(reading, choice, written[0], situations.chosen, nullptr, 1, situations);
  Indices before;
  for (std::size_t stage = 1; stage < choice.picks.size(); ++stage) {
    Indices picks = reader.read(choice.picks[stage], written[stage], false);
    mark(reading, choice, written[stage], picks, stage > 1 ? &before : nullptr, static_cast<double>(stage + 1),
         situations);
    before = std::move(picks);
  }
}

void read_worst(const Reading& reading, const Formulas::Choice& choice, Situations& situations) {
  if (!choice.worst || !choice.written->worst) return;
  Indices picks = PickReader(reading, choice, situations).read(*choice.worst, *choice.written->worst, false);
  mark(reading, choice, *choice.written->worst, picks, nullptr, kernels::worst_mark, situations);
}

}  // namespace logsum
