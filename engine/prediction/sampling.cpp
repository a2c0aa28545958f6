#include "engine/prediction/sampling.hpp"

#include <boost/random/binomial_distribution.hpp>
#include <boost/random/linear_congruential.hpp>

#include <algorithm>
#include <utility>

#include "engine/support/hash.hpp"

namespace logsum {
namespace {

class MarkDrawer {
 public:
  explicit MarkDrawer(const PartForecast& part)
      : part_(part),
        all_(part.situations()),
        width_(part.width()),
        marks_(kernels::tabulate(part.forecasts[0].cells.size(), [](std::size_t /*cell*/) { return 0.0; })) {}

  kernels::Buffer<double> draw() {
    const auto& choice = part_.components[0]->part().choice;
    kernels::for_each_index(
        all_.count, [&](std::size_t own) { choice && choice->has_counts() ? draw_counts(own) : draw_picks(own); },
        1024);
    return std::move(marks_);
  }

 private:
  [[nodiscard]] std::uint64_t seed_of(std::size_t own) const { return mix(part_.seed, all_.first_row(own)); }

  /// Marks one of the alternatives that are left, with a chance in proportion to its probability or, for the worst, to
  /// the inverse of that.
  void pick(std::size_t own, const Forecast& forecast, double mark, double u) {
    const auto odds = [&](std::size_t cell) {
      const double probability = marks_[cell] == 0 ? forecast.cells[cell] : 0;
      return mark == kernels::worst_mark && probability > 0 ? 1 / probability : probability;
    };
    double total = 0;
    all_.for_each_alternative(own, width_, [&](std::size_t /*which*/, std::size_t cell) { total += odds(cell); });
    double left = u * total;
    std::optional<std::size_t> picked;
    all_.for_each_alternative(own, width_, [&](std::size_t /*which*/, std::size_t cell) {
      if (left > 0 && odds(cell) > 0) picked = cell;
      left -= odds(cell);
    });
    if (picked) marks_[*picked] = mark;
  }

  void draw_picks(std::size_t own) {
    std::uint64_t seed = seed_of(own);
    const auto next = [&] { return unit_fraction(std::exchange(seed, mix(seed, 0))); };
    for (std::size_t index = 0; index < part_.components.size(); ++index) {
      const kernels::Stages stages = part_.components[index]->blueprint().stages;
      for (std::size_t stage = stages.first; stage <= stages.last; ++stage)
        pick(own, part_.forecasts[index], static_cast<double>(stage), next());
      if (stages.has_worst) pick(own, part_.forecasts[index], kernels::worst_mark, next());
    }
    rank_last_one(own);
  }

  /// An alternative that is left alone by a ranking is its last.
  void rank_last_one(std::size_t own) {
    const auto& choice = part_.components[0]->part().choice;
    if (!choice || !choice->written->is_ranking() || choice->worst) return;
    std::size_t left = 0;
    double rank = 1;
    all_.for_each_alternative(own, width_, [&](std::size_t /*which*/, std::size_t cell) {
      left += marks_[cell] == 0 && part_.forecasts[0].cells[cell] > 0 ? 1 : 0;
      rank += marks_[cell] > 0 ? 1 : 0;
    });
    if (left == 1) pick(own, part_.forecasts[0], rank, 0.5);
  }

  void draw_counts(std::size_t own) {
    boost::random::rand48 random(seed_of(own));
    auto left = static_cast<std::int64_t>(std::round(all_.total_of(own)));
    double rest = 1;
    all_.for_each_alternative(own, width_, [&](std::size_t /*which*/, std::size_t cell) {
      const double probability = part_.forecasts[0].cells[cell];
      if (all_.has_shares) {
        marks_[cell] = probability * all_.total_of(own);
      } else if (probability > 0) {
        const bool is_last = probability >= rest - 1e-12;
        const std::int64_t count =
            is_last ? left : boost::random::binomial_distribution<std::int64_t>(left, probability / rest)(random);
        marks_[cell] = static_cast<double>(count);
        left -= count;
        rest -= probability;
      }
    });
  }

  const PartForecast& part_;
  const Situations& all_;
  std::size_t width_;
  kernels::Buffer<double> marks_;
};

}  // namespace

kernels::Buffer<double> draw_marks(const PartForecast& part) { return MarkDrawer(part).draw(); }

OnZones zone_drawer(PartForecast& part) {
  part.zones = kernels::Buffer<std::uint32_t>(part.situations().count);
  return [&part](std::span<const std::uint32_t> situations, std::span<const double> probabilities) {
    std::vector<double> below(probabilities.size());
    std::partial_sum(probabilities.begin(), probabilities.end(), below.begin());
    for (const std::uint32_t own : situations) {
      const double u = unit_fraction(mix(part.seed, part.situations().first_row(own)));
      part.zones[own] = std::ranges::lower_bound(below, u * below.back()) - below.begin();
    }
  };
}

kernels::Buffer<double> draw_values(const PartForecast& part) {
  const Situations& all = part.situations();
  return kernels::tabulate(all.count, [&](std::size_t own) {
    std::vector<double> indices;
    all.for_each_alternative(own, part.width(), [&](std::size_t /*index*/, std::size_t cell) {
      indices.push_back(part.forecasts[0].cells[cell]);
    });
    return part.components[0]->family().quantile(indices, unit_fraction(mix(part.seed, all.first_row(own))));
  });
}

}  // namespace logsum
