#include "engine/design/marks.hpp"

#include <algorithm>

#include "engine/design/picks.hpp"
#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

class MarkReader {
 public:
  MarkReader(const Reading& reading, const Formulas::Choice& choice, Situations& situations)
      : reading_(reading),
        binding_(reading.binding),
        choice_(choice),
        width_(choice.alternatives.size()),
        all_(situations),
        presence_(situations.presence(width_)) {}

  void read_totals() {
    all_.marks = by_cell(&Formulas::Alternative::mark);
    add_up();
    all_.marks = {};
  }

  void read_counts() {
    read_own_marks(
        "count", [](double count) { return count >= 0; }, "a count or a share cannot be negative or missing");
    add_up();
    all_.observed = Situations::Observed::counts;
    all_.chosen = kernels::tabulate(all_.count, [&](std::size_t own) {
      std::pair<double, std::uint32_t> most{-1, 0};
      all_.for_each_alternative(own, width_, [&](std::size_t which, std::size_t cell) {
        if (is_open(cell) && all_.marks[cell] > most.first) most = {all_.marks[cell], which};
      });
      return most.second;
    });
  }

  void read_ranking() {
    if (choice_.has_ranks()) {
      const auto is_rank = [](double rank) { return std::isnan(rank) || (rank >= 1 && rank == std::floor(rank)); };
      read_own_marks("rank", is_rank,
                     "a rank is a whole number from 1, or missing. List a code for no rank in data.missing");
      order_ranks();
    } else {
      find_open();
    }
    read_worst(reading_, choice_, all_);
    all_.observed = Situations::Observed::ranks;
    measure_ranking();
  }

 private:
  [[nodiscard]] std::size_t cell(std::size_t index, std::size_t position) const {
    return all_.is_long() ? presence_[index].entry(position) : index * all_.count + position;
  }
  [[nodiscard]] bool is_open(std::size_t at) const { return open_.empty() || open_[at] != 0; }

  [[nodiscard]] kernels::Buffer<double> by_cell(NodeId Formulas::Alternative::*node) const {
    std::vector<NodeId> roots(width_);
    std::ranges::transform(choice_.alternatives, roots.begin(), node);
    return all_.by_cell(binding_, roots);
  }

  void find_open() {
    const auto is_always = [](const Formulas::Alternative& each) { return each.available == Graph::one; };
    if (!std::ranges::all_of(choice_.alternatives, is_always)) open_ = by_cell(&Formulas::Alternative::available);
  }

  /// The mark of an unavailable alternative must be 0 or missing. Both become 0.
  template <class Test>
  void read_own_marks(std::string_view key, const Test& is_valid, std::string_view rule) {
    find_open();
    all_.marks = by_cell(&Formulas::Alternative::mark);
    for (std::size_t index = 0; index < width_; ++index) {
      const Rows rows = presence_[index].rows;
      const auto faulty = find_offenders(rows.size(), [&](std::size_t position) {
        double& mark = all_.marks[cell(index, position)];
        const bool is_blank = mark == 0 || std::isnan(mark);
        if (is_open(cell(index, position)) ? !is_valid(mark) || std::isinf(mark) : !is_blank) return true;
        if (is_blank) mark = 0;
        return false;
      });
      const Formulas::Alternative& alternative = choice_.alternatives[index];
      if (key == "rank") require_no_text(alternative.mark, rows);
      if (!faulty) continue;
      const std::size_t at = cell(index, faulty.first);
      refuse("{}: the {} of {} is {}, with {}{}, but {}.", binding_.table().place(rows[faulty.first]), key,
             choice_.name_of(index), std::isnan(all_.marks[at]) ? "missing" : fmt::format("{:g}", all_.marks[at]),
             describe_cells(binding_, alternative.mark, rows[faulty.first]), such(faulty.count),
             is_open(at) ? rule : "it is unavailable. Mend its `available` or the data");
    }
  }

  /// A missing rank is no fault, so a cell that is not a number must not pass for one.
  void require_no_text(NodeId rank, Rows rows) const {
    const Node& node = binding_.graph()[rank];
    if (node.kind != Kind::column) return;
    const Table& table = binding_.table();
    const auto texts = find_offenders(rows.size(), [&](std::size_t position) {
      const double own = binding_.cells(node)[rows[position]];
      const auto label = table.label_index(own);
      return label && std::isnan(table.labels()[*label].number) && !table.marks_missing(table.text(own), false) &&
             !binding_.is_declared_missing(node, own);
    });
    if (texts) refuse_missing(binding_, rank, rows, texts, "the rank");
  }

  void add_up() {
    all_.has_shares = static_cast<bool>(
        find_offenders(all_.marks.size(), [&](std::size_t at) { return all_.marks[at] > std::floor(all_.marks[at]); }));
    all_.totals = kernels::tabulate(all_.count, [&](std::size_t own) {
      double total = 0;
      all_.for_each_alternative(own, width_,
                                [&](std::size_t /*which*/, std::size_t at) { total += std::fmax(all_.marks[at], 0); });
      return total;
    });
  }

  /// Renumbers a situation's ranks from 1, and returns what is wrong with them, if anything is. Ranks may skip only if
  /// every alternative has one, as when `keep` has dropped some.
  const char* order_ranks(std::size_t own, std::vector<std::pair<double, std::size_t>>& ranked) {
    ranked.clear();
    std::size_t open = 0;
    double best = HUGE_VAL;
    all_.for_each_alternative(own, width_, [&](std::size_t which, std::size_t at) {
      open += is_open(at) ? 1 : 0;
      if (all_.marks[at] == 0) return;
      ranked.emplace_back(all_.marks[at], at);
      if (all_.marks[at] < best) std::tie(best, all_.chosen[own]) = std::pair(all_.marks[at], which);
    });
    if (ranked.empty()) return "has no ranked alternative";
    std::uint64_t seen = 0;
    for (const auto& each : ranked) seen |= each.first < 64 ? std::uint64_t{1} << static_cast<int>(each.first) : 0;
    if (ranked.size() < 63 && seen == (std::uint64_t{2} << ranked.size()) - 2) return nullptr;

    std::ranges::sort(ranked);
    if (std::ranges::adjacent_find(ranked, {}, &std::pair<double, std::size_t>::first) != ranked.end())
      return "gives two alternatives the same rank";
    if (ranked.back().first != static_cast<double>(ranked.size()) && ranked.size() < open)
      return "skips a rank, and leaves an alternative unranked";
    for (double rank = 0; const auto& each : ranked) all_.marks[each.second] = ++rank;
    return nullptr;
  }

  void order_ranks() {
    all_.chosen = kernels::Buffer<std::uint32_t>(all_.count);
    using Room = std::vector<std::pair<double, std::size_t>>;
    const Offenders faulty = kernels::reduce(
        all_.count, kernels::chunk_count(all_.count, 2048), [] { return Offenders{}; },
        [&](std::size_t own, std::size_t end, Offenders& found) {
          for (Room room; own < end; ++own) {
            if (order_ranks(own, room) != nullptr) found += {1, own};
          }
        });
    if (!faulty) return;
    Room room;
    reading_.refuse_situation(faulty, all_.first_row(faulty.first), order_ranks(faulty.first, room),
                              "Ranks run 1, 2, 3 and so on, and those left out are below them all. Mend such rows, or "
                              "drop them with data.keep.");
  }

  struct Extent {
    std::size_t depth = 0;
    bool has_worst = false;
    Offenders unavailable;

    Extent& operator+=(const Extent& later) {
      depth = std::max(depth, later.depth);
      has_worst |= later.has_worst;
      unavailable += later.unavailable;
      return *this;
    }
  };

  [[nodiscard]] Extent extent_of(std::size_t own) const {
    std::size_t open = 0;
    std::size_t picks = 0;
    bool has_worst = false;
    bool is_impossible = false;
    all_.for_each_alternative(own, width_, [&](std::size_t /*which*/, std::size_t at) {
      open += is_open(at) ? 1 : 0;
      picks += all_.marks[at] > 0 ? 1 : 0;
      has_worst |= all_.marks[at] < 0;
      is_impossible |= all_.marks[at] != 0 && !is_open(at);
    });
    return {std::min(picks, open - 1), has_worst && open > picks + 1, {is_impossible ? 1U : 0U, own}};
  }

  [[noreturn]] void refuse_unavailable(Offenders offenders) const {
    std::size_t picked = 0;
    all_.for_each_alternative(offenders.first, width_, [&](std::size_t which, std::size_t at) {
      if (all_.marks[at] != 0 && !is_open(at)) picked = which;
    });
    reading_.refuse_situation(offenders, all_.first_row(offenders.first),
                              fmt::format("picks {}, which is unavailable", choice_.name_of(picked)),
                              "Mend its `available` or the data, or drop such rows with data.keep.");
  }

  void measure_ranking() {
    const Extent extent = kernels::reduce(
        all_.count, kernels::chunk_count(all_.count, 2048), [] { return Extent{}; },
        [&](std::size_t own, std::size_t end, Extent& sum) {
          for (; own < end; ++own) sum += extent_of(own);
        });
    if (extent.unavailable) refuse_unavailable(extent.unavailable);
    all_.depth = std::max<std::size_t>(1, extent.depth);
    all_.has_worst = extent.has_worst;
  }

  const Reading& reading_;
  const Binding& binding_;
  const Formulas::Choice& choice_;
  std::size_t width_;
  Situations& all_;
  std::vector<Situations::Presence> presence_;
  kernels::Buffer<double> open_;  ///< By cell. Empty if every alternative always is.
};

}  // namespace

void read_marks(const Reading& reading, const Formulas::Choice& choice, bool is_observed, Situations& situations) {
  if (!choice.has_counts() && !choice.written->is_ranking()) return;
  MarkReader reader(reading, choice, situations);
  if (!is_observed) return reader.read_totals();
  choice.has_counts() ? reader.read_counts() : reader.read_ranking();
}

}  // namespace logsum
