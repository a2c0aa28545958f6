// A candidate's statistic by itself is (Σ s)² / Σ s² over its segment. A segment is a few cells of a table that crosses
// its variables, so the pass fills one table for each crossing, and costs the same however many levels they have.
#include "engine/search/screen.hpp"

#include <algorithm>
#include <map>

#include "kernels/histogram.hpp"

namespace logsum::searching {
namespace {

constexpr std::size_t most_candidates = 20'000'000;
/// One effect lifts all the candidates that are like it. So a shortlist has only so many with one segment, and only the
/// best of each source in each crossing.
constexpr std::size_t per_segment = 4;
/// An optional parameter often says much the same as the others do, which hides its worth. So it gets a look anyway.
constexpr std::size_t optional_places = 30;
/// A correction is only a guide to later rounds.
constexpr double least_correction = 0.01;
constexpr double most_correction = 5;

struct CellSums {
  kernels::Buffer<double> sums;

  explicit CellSums(std::size_t size) : sums(size) { std::ranges::fill(sums, 0.0); }
  CellSums& operator+=(const CellSums& other) {
    std::ranges::transform(sums, other.sums, sums.begin(), std::plus<>());
    return *this;
  }
};

std::size_t stretch_of(const Variable& variable, Bin bin) {
  return std::ranges::upper_bound(variable.edges, bin) - variable.edges.begin() - 1;
}

}  // namespace

Screen::Screen(const Candidates& candidates)
    : candidates_(candidates),
      sources_(Scores::source(candidates, 0, candidates.inner_conditions.size() + 1)),
      counts_by_depth_(candidates.model.search.value().depth + 1) {
  for (std::size_t number = 0; const Variable& variable : candidates.variables) {
    std::vector<Bin> by_bin(variable.bin_count());
    for (Bin bin = 0; bin < variable.bin_count(); ++bin) by_bin[bin] = static_cast<Bin>(stretch_of(variable, bin));
    const std::span<const Bin> bins = candidates.units.bins(number++);
    stretches_.push_back(kernels::tabulate(bins.size(), [&](std::size_t unit) { return by_bin[bins[unit]]; }));
  }
  add_crossings({}, {Group{{}, {0}}}, 1);
  for (const Group& group : groups_) {
    for (std::size_t source = 0; source < sources_; ++source) {
      corrections_.push_back(is_candidate(group, source) ? 1 : 0);
      if (corrections_.back() > 0) ++counts_by_depth_[depth_of(group, source)];
    }
  }
}

/// Adds the crossing, and all that extend it with later variables.
void Screen::add_crossings(const Crossing& crossing, const std::vector<Group>& groups, std::size_t cells) {
  crossings_.push_back({crossing.variables, cells_, groups_.size(), groups_.size() + groups.size()});
  groups_.insert(groups_.end(), groups.begin(), groups.end());
  cells_ += cells;
  if (crossing.variables.size() == candidates_.model.search.value().depth) return;

  for (std::uint32_t number = crossing.variables.empty() ? 0 : crossing.variables.back() + 1;
       number < candidates_.variables.size(); ++number) {
    if (candidates_.units.varies_within(number)) continue;
    const Variable& variable = candidates_.variables[number];
    const std::vector<Condition> conditions = variable.candidates(number);
    if ((groups_.size() + groups.size() * conditions.size()) * sources_ > most_candidates)
      refuse("The search has more than the limit of {} candidates. Lower search.depth, or list fewer in search.split.",
             grouped(most_candidates));
    const std::size_t stretches = variable.edges.size() - 1;
    std::vector<Group> narrower;
    for (const Group& group : groups) {
      for (const Condition condition : conditions) {
        Group& own = narrower.emplace_back(Group{group.segment, {}});
        own.segment.push_back(condition);
        for (const std::uint32_t cell : group.cells) {
          for (std::size_t each = stretch_of(variable, condition.first); each < stretch_of(variable, condition.end);
               ++each)
            own.cells.push_back(static_cast<std::uint32_t>(cell * stretches + each));
        }
      }
    }
    Crossing further = crossing;
    further.variables.push_back(number);
    add_crossings(further, narrower, cells * stretches);
  }
}

Term Screen::term_of(const Promise& promise) const {
  Term term{promise.source % candidates_.parents.size(), groups_[promise.group].segment};
  if (const std::size_t inner = promise.source / candidates_.parents.size(); inner > 0) {
    term.segment.push_back(candidates_.inner_conditions[inner - 1]);
    std::ranges::sort(term.segment);
  }
  return term;
}

bool Screen::is_candidate(const Group& group, std::size_t source) const {
  const Parent& parent = candidates_.parents[source % candidates_.parents.size()];
  const std::size_t inner = source / candidates_.parents.size();
  const std::size_t depth = depth_of(group, source);
  if (depth == 0) return parent.is_optional;
  if (!parent.may_split || depth > candidates_.model.search.value().depth || (inner > 0 && parent.is_per_person))
    return false;
  if (depth > 1 || parent.is_optional) return true;
  const Condition only = inner > 0 ? candidates_.inner_conditions[inner - 1] : group.segment[0];
  return !candidates_.variables[only.variable].is_opposite(only);
}

/// Each cell has the sum of each source's scores, and then those of their squares.
kernels::Buffer<double> Screen::sum_by_cell(const Scores& scores) const {
  constexpr std::size_t units_at_a_time = 64;
  const std::size_t units = candidates_.units.size();
  const auto add_units = [&](std::size_t chunk, std::size_t end, CellSums& table) {
    check_interrupt(candidates_.options.interrupt);
    std::vector<double> records(units_at_a_time * width());
    std::vector<std::uint32_t> cells;
    for (; chunk < end; ++chunk) {
      const std::size_t first = chunk * units_at_a_time;
      const std::size_t count = std::min(units_at_a_time, units - first);
      const double* inverse_weights = scores.inverse_weights() + first;
      for (std::size_t source = 0; source < sources_; ++source) {
        const double* own = scores.of(source) + first;
        double* record = &records[source];
        for (std::size_t row = 0, stride = width(); row < count; ++row, record += stride) {
          record[0] = own[row];
          record[sources_] = own[row] * own[row] * inverse_weights[row];
        }
      }
      for (const Crossing& crossing : crossings_) {
        cells.assign(count, 0);
        for (const std::uint32_t variable : crossing.variables) {
          const auto stretches = static_cast<std::uint32_t>(candidates_.variables[variable].edges.size() - 1);
          std::transform(cells.begin(), cells.end(), &stretches_[variable][first], cells.begin(),
                         [&](std::uint32_t cell, Bin stretch) { return cell * stretches + stretch; });
        }
        kernels::add_by_cell(records.data(), width(), cells, &table.sums[crossing.first_cell * width()]);
      }
    }
  };
  const std::size_t leaves = leaves_for(static_cast<double>(units * crossings_.size() * width()), cells_ * width());
  return kernels::reduce(
             kernels::chunk_count(units, units_at_a_time), leaves, [&] { return CellSums(cells_ * width()); },
             add_units)
      .sums;
}

/// The best of each source in each crossing.
std::vector<Screen::Promise> Screen::promises(const Scores& scores, const Selection& selection) {
  const kernels::Buffer<double> table = sum_by_cell(scores);
  std::vector<bool> is_selected(sources_);
  for (const Term& term : selection.terms) is_selected[term.parent] = is_selected[term.parent] || term.segment.empty();
  const auto in_cell = [&](std::size_t cell) {
    return Eigen::Map<const Vector>(&table[cell * width()], static_cast<Index>(width()));
  };

  std::vector<Promise> best(crossings_.size() * sources_, Promise{0, 0, 0});
  const auto rate_crossing = [&](std::size_t number) {
    const Crossing& crossing = crossings_[number];
    for (std::size_t group = crossing.first_group; group < crossing.end_group; ++group) {
      Vector sums = Vector::Zero(static_cast<Index>(width()));
      for (const std::uint32_t cell : groups_[group].cells) sums += in_cell(crossing.first_cell + cell);
      for (std::size_t source = 0; source < sources_; ++source) {
        const auto squares = static_cast<Index>(sources_ + source);
        // A parent that is in the model leaves only the contrast between its segment and the rest.
        const double variance = sums[squares] * (is_selected[source] ? 1 - sums[squares] / in_cell(0)[squares] : 1);
        if (!(variance > 0)) continue;
        const double statistic = std::pow(sums[static_cast<Index>(source)], 2) / variance;
        const Promise own{statistic * corrections_[group * sources_ + source], group, source};
        Promise& leader = best[number * sources_ + source];
        if (own.statistic > leader.statistic && !is_barred(term_of(own))) leader = own;
      }
    }
  };
  kernels::for_each_index(crossings_.size(), rate_crossing, 1);
  std::erase_if(best, [](const Promise& promise) { return promise.statistic == 0; });
  std::ranges::stable_sort(best, std::greater<>(), &Promise::statistic);
  return best;
}

std::vector<Term> Screen::shortlist(const Scores& scores, const Selection& selection, std::size_t count) {
  listed_.clear();
  std::vector<Term> terms;
  std::map<Segment, std::size_t> listed_by_segment;
  for (const Promise& promise : promises(scores, selection)) {
    const bool is_whole = promise.group == 0 && promise.source < candidates_.parents.size();
    const bool has_own_place = is_whole && listed_by_segment[{}] < optional_places;
    if (terms.size() >= count && !has_own_place) continue;
    Term term = term_of(promise);
    if (selection.has(term) || (listed_by_segment[term.segment]++ >= per_segment && !is_whole)) continue;
    listed_.emplace(term, promise);
    terms.push_back(std::move(term));
  }
  return terms;
}

bool Screen::bar(std::span<const Term> terms) {
  const std::size_t before = barred_.size();
  barred_.insert(terms.begin(), terms.end());
  return barred_.size() > before;
}

void Screen::correct(const Term& term, double statistic) {
  const auto found = listed_.find(term);
  if (found == listed_.end()) return;
  const auto& [promised, group, source] = found->second;
  float& correction = corrections_[group * sources_ + source];
  correction = static_cast<float>(std::clamp(correction * statistic / promised, least_correction, most_correction));
}

}  // namespace logsum::searching
