#include "engine/optimize/sampler.hpp"

#include <algorithm>
#include <boost/random/uniform_01.hpp>
#include <boost/random/uniform_int_distribution.hpp>
#include <numeric>
#include <utility>

#include "kernels/parallel.hpp"

namespace logsum::optimize {

using Pick = boost::random::uniform_int_distribution<std::size_t>;

void Sampler::shuffle_front(std::size_t count) {
  if (deck_.empty()) {
    deck_.resize(sum_.units());
    std::iota(deck_.begin(), deck_.end(), 0);
  }
  for (std::size_t index = 0; index < count; ++index)
    std::swap(deck_[index], deck_[Pick(index, deck_.size() - 1)(random_)]);
}

Stage Sampler::uniform(double rows) {
  const std::size_t units = sum_.units();
  const double share = std::min(1.0, rows / static_cast<double>(sum_.rows()));
  const auto count = std::max<std::size_t>(1, std::llround(share * static_cast<double>(units)));
  if (count >= units) return whole();

  Stage stage;
  std::size_t begin = 0;
  std::size_t end = count;
  if (in_parts_) {
    stage.parts = kernels::chunk_count(units, count);
    if (std::exchange(parts_, stage.parts) != stage.parts) shuffle_front(units);
    stage.part = Pick(0, stage.parts - 1)(random_);
    begin = stage.part * units / stage.parts;
    end = (stage.part + 1) * units / stage.parts;
  } else {
    shuffle_front(count);
  }
  // Parts may differ in size by one, but must add up to the whole.
  const double weight =
      in_parts_ ? static_cast<double>(stage.parts) : static_cast<double>(units) / static_cast<double>(count);
  Sample sample{{deck_.data() + begin, deck_.data() + end}, std::vector<double>(end - begin, weight)};
  std::ranges::sort(sample.units);
  stage.batch = sum_.subset(sample);
  stage.pull = weight;
  return stage;
}

Sample Sampler::by_importance(double share, double largest_share) {
  const std::size_t units = sum_.units();
  if (share >= 1) {
    Sample all{std::vector<std::uint32_t>(units), std::vector<double>(units, 1.0)};
    std::iota(all.units.begin(), all.units.end(), 0);
    return all;
  }
  if (pool_.units.empty()) {
    pool_ = sum_.divisible()->pool(static_cast<std::size_t>(8 * largest_share * static_cast<double>(units)));
    total_importance_ = kernels::sum_of(pool_.units.size(), [&](std::size_t index) { return pool_.importance[index]; });
  }
  const double scale = share * static_cast<double>(units) / total_importance_;
  std::vector<Sample> parts(kernels::chunk_count(pool_.units.size(), kernels::light_grain));
  std::vector<double> offsets(parts.size());
  for (double& offset : offsets) offset = boost::random::uniform_01<double>()(random_);
  kernels::for_each_chunk(pool_.units.size(), kernels::light_grain, [&](std::size_t begin, std::size_t end) {
    Sample& part = parts[begin / kernels::light_grain];
    double credit = offsets[begin / kernels::light_grain];
    for (std::size_t index = begin; index < end; ++index) {
      const double chance = std::min(1.0, scale * pool_.importance[index]);
      if ((credit += chance) < 1) continue;
      credit -= 1;
      part.units.push_back(pool_.units[index]);
      part.weights.push_back(pool_.weights[index] / chance);
    }
  });
  Sample sample;
  for (const Sample& part : parts) {
    sample.units.insert(sample.units.end(), part.units.begin(), part.units.end());
    sample.weights.insert(sample.weights.end(), part.weights.begin(), part.weights.end());
  }
  return sample;
}

}  // namespace logsum::optimize
