#include "engine/mixing/person.hpp"

#include <algorithm>
#include <bit>

#include "engine/mixing/centring.hpp"
#include "engine/mixing/taste_space.hpp"
#include "engine/support/hash.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

void add_outer_product(std::span<const double> vector, double weight, kernels::HalfMatrix& matrix) {
  for (std::size_t i = 0; i < vector.size(); ++i) {
    if (vector[i] == 0) continue;
    double* row = matrix.row(i);
    const double factor = weight * vector[i];
    for (std::size_t j = 0; j < i; ++j) row[j] += factor * vector[j];
    row[i] += 0.5 * factor * vector[i];
  }
}

}  // namespace

void Person::start(std::size_t person, std::size_t count, std::uint64_t seed) {
  person_ = static_cast<std::uint32_t>(person);
  seed_ = seed;
  arena_.clear();
  wanted_ = count;
  nodes_ = count;
  stride_ = count_ = kernels::round_up(nodes_);
  standard_ = weights_ = nullptr;
}

void Person::take_up(std::size_t person, std::size_t count) {
  start(person, count, population_->seed_of(person));
  const std::vector<std::size_t>& between = population_->used().between;
  draws_ = arena_.allocate(between.size() * stride_);
  for (std::size_t j = 0; j < between.size(); ++j)
    population_->make_draws(between[j], seed_, {draws_ + j * stride_, stride_});
  log_weights_ = arena_.filled(stride_, -HUGE_VAL);
  std::fill_n(log_weights_, count, -std::log(static_cast<double>(count)));
}

void Person::take_up(std::size_t person, std::size_t count, const double* shape, std::uint64_t seed,
                     std::uint64_t mirrored) {
  const std::vector<std::size_t>& between = population_->used().between;
  start(person, between.empty() ? 1 : count, seed);
  wanted_ = count;
  const Nodes nodes = make_nodes(between.size(), nodes_, seed, shape, arena_, mirrored);
  standard_ = nodes.values;
  log_weights_ = nodes.log_weights;
  draws_ = arena_.copy(std::span(standard_, between.size() * stride_)).data();
  for (std::size_t j = 0; j < between.size(); ++j)
    transform_to(population_->distribution(between[j]), draws_ + j * stride_, stride_);
}

void Person::take_up_in(std::size_t latent_class, std::size_t person, std::size_t draws) {
  const Centring* centring = population_->simulation().centring.get();
  if (centring == nullptr) return take_up(person, draws);
  const std::size_t of_person = centring->shapes.size() / centring->counts.size();
  const std::size_t first = person * of_person + latent_class * shape_size(population_->used().between.size());
  take_up(person, centring->counts[person], of_person > 0 ? &centring->shapes[first] : nullptr,
          population_->seed_of(person), centring->mirrored);
}

void Person::take_up_as(std::size_t person, const Person& conditioned) {
  start(person, conditioned.count_, population_->seed_of(person));
  weights_ = arena_.copy(conditioned.weights()).data();
  const std::vector<std::size_t>& known = conditioned.population_->used().between;
  draws_ = arena_.allocate(population_->used().between.size() * stride_);
  for (double* own = draws_; const std::size_t variable : population_->used().between) {
    const std::size_t position = std::ranges::lower_bound(known, variable) - known.begin();
    own = std::copy_n(conditioned.draws_ + position * conditioned.stride_, stride_, own);
  }
}

const double* Person::open_stretch(std::size_t first, double weight) {
  stretch_arena_.clear();
  lanes_ = std::min(stretch, count_ - first);
  for (std::size_t j = 0; const std::size_t variable : population_->used().between)
    frames_.draws[variable] = draws_ + j++ * stride_ + first;
  return weights_ != nullptr ? kernels::scaled(weights_ + first, weight, lanes_, stretch_arena_) : nullptr;
}

bool Person::redraw_within(std::uint32_t observation, std::size_t first) {
  within_arena_.clear();
  for (const std::size_t variable : population_->used().within) {
    double* values = within_arena_.allocate(lanes_);
    population_->make_draws(variable, mix(mix(seed_, observation), first), {values, lanes_});
    frames_.draws[variable] = values;
  }
  return !population_->used().within.empty();
}

bool Person::add_log_likelihoods(std::span<const std::uint32_t> observations, const ChainRule& values, double* sums) {
  kernels::HalfMatrix unused;
  const auto add = [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
    kernels::add_to(sums, frame.evaluate(values, Order::value, unused).loss, -1, lanes_);
  };
  return frames_.set_tastes(values, lanes_, nullptr) &&
         std::ranges::all_of(observations, [&](std::uint32_t each) { return frames_.for_each(each, values, add); });
}

bool Person::add_scores(std::span<const std::uint32_t> observations, const ChainRule& point, const double* weights,
                        kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) {
  const auto add = [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
    if (frame.has_slopes()) frame.add_scores(frame.evaluate(point, point.order(), hessian, false), scores);
  };
  return frames_.set_tastes(point, lanes_, weights) &&
         std::ranges::all_of(observations, [&](std::uint32_t each) { return frames_.for_each(each, point, add); });
}

void Person::enter_within(const Within& within, std::size_t node) {
  node_arena_.clear();
  for (std::size_t j = 0; const std::size_t variable : population_->used().within)
    frames_.draws[variable] =
        node_arena_.filled(lanes_, within.nodes.values[j++ * kernels::round_up(within.count) + node]);
}

/// One observation says less than all of a person's, so it needs fewer nodes. All share theirs, whatever their order.
std::optional<Person::Within> Person::integrate_within(std::size_t position, const ChainRule& values) {
  const Variables& used = population_->used();
  const std::size_t count = used.between.empty() ? wanted_ : std::size_t{4} << (std::bit_width(wanted_) - 1) / 2;
  within_arena_.clear();
  const Within within{make_nodes(used.within.size(), count, mix(seed_, "within"), nullptr, within_arena_), count,
                      within_arena_.allocate(count * lanes_), within_arena_.allocate(lanes_)};
  const std::size_t stride = kernels::round_up(count);
  for (std::size_t j = 0; j < used.within.size(); ++j)
    transform_to(population_->distribution(used.within[j]), within.nodes.values + j * stride, stride);
  for (std::size_t node = 0; node < count; ++node) {
    double* own = within.shares + node * lanes_;
    std::fill_n(own, lanes_, within.nodes.log_weights[node]);
    enter_within(within, node);
    if (!add_log_likelihoods(population_->observations(person_).subspan(position, 1), values, own)) return std::nullopt;
  }
  kernels::normalise_rows(within.shares, count, lanes_, within.log_likelihoods);
  return within;
}

bool Person::add_scores_within(std::size_t position, const ClassPoint& at, const double* weights,
                               kernels::ColumnSum& scores, kernels::HalfMatrix& hessian) {
  const std::optional<Within> within = integrate_within(position, at.values);
  if (!within) return false;
  const std::size_t size = at.point.layout().count;
  kernels::ColumnSum mean(size, size, lanes_, within_arena_);
  for (std::size_t node = 0; node < within->count; ++node) {
    enter_within(*within, node);
    const double* shares = within->shares + node * lanes_;
    const double* both = kernels::multiply(shares, weights, lanes_, node_arena_);
    kernels::ColumnSum own(size, size, lanes_, node_arena_);
    if (!add_scores(population_->observations(person_).subspan(position, 1), at.point, both, own, hessian))
      return false;
    mean.add(own.columns(), shares);
    if (hessian.size() > 0)
      kernels::add_cross_product(own.columns(), kernels::scaled(both, -1, lanes_, node_arena_), lanes_, hessian);
  }
  if (hessian.size() > 0) kernels::add_cross_product(mean.columns(), weights, lanes_, hessian);
  scores.add_scaled(mean.columns(), 1);
  return true;
}

bool Person::add_scores_by_taste(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                                 kernels::HalfMatrix& hessian) {
  if (!frames_.set_tastes(at.point, lanes_, weights)) return false;
  TasteSpace sums(frames_, at.point, lanes_, stretch_arena_);
  const auto add = [&](std::size_t /*component*/, std::uint32_t /*situation*/, Frame& frame) {
    sums.add(frame, frame.evaluate(at.values, Order::value, hessian, false).probability);
  };
  for (const std::uint32_t observation : population_->observations(person_)) {
    if (!frames_.for_each(observation, at.values, add)) return false;
  }
  sums.add_scores(scores);
  if (hessian.size() > 0) sums.add_hessian(weights, at.has_products_by_taste(), hessian);
  return true;
}

/// Those of the person's observations, under the current stretch of nodes.
bool Person::add_own_scores(const ClassPoint& at, const double* weights, kernels::ColumnSum& scores,
                            kernels::HalfMatrix& hessian) {
  const auto observations = population_->observations(person_);
  if (population_->used().within.empty())
    return at.sums_by_taste ? add_scores_by_taste(at, weights, scores, hessian)
                            : add_scores(observations, at.point, weights, scores, hessian);
  for (std::size_t position = 0; position < observations.size(); ++position) {
    if (!add_scores_within(position, at, weights, scores, hessian)) return false;
  }
  return true;
}

/// In logarithms throughout, so that a long panel cannot underflow.
const double* Person::log_likelihoods(const ChainRule& values) {
  double* sums = arena_.filled(count_, 0.0);
  const auto observations = population_->observations(person_);
  for (std::size_t first = 0; first < count_; first += stretch) {
    open_stretch(first, 1);
    if (population_->used().within.empty()) {
      if (!add_log_likelihoods(observations, values, sums + first)) return nullptr;
      continue;
    }
    for (std::size_t position = 0; position < observations.size(); ++position) {
      const std::optional<Within> within = integrate_within(position, values);
      if (!within) return nullptr;
      kernels::add_to(sums + first, within->log_likelihoods, 1, lanes_);
    }
  }
  return sums;
}

Person::Placed Person::place(const TasteDensity* density) {
  if (density != nullptr) density->move(person_, standard_, stride_, log_weights_, arena_);
  return {draws_, standard_, log_weights_, stride_};
}

double Person::condition(const ClassPoint& at, const double* known) {
  if (known == nullptr) known = log_likelihoods(at.values);
  if (known == nullptr) return NAN;
  kernels::add_to(log_weights_, known, 1, count_);
  place(at.density);
  weights_ = log_weights_;
  return kernels::normalise_likelihoods(weights_, count_);
}

/// Those dropped weigh under a billionth together.
void Person::drop_negligible_nodes() {
  const double least = 1e-9 / static_cast<double>(count_);
  auto* kept = arena_.allocate<std::uint32_t>(count_);
  std::size_t count = 0;
  for (std::uint32_t node = 0; node < count_; ++node) {
    kept[count] = node;
    count += weights_[node] > least ? 1 : 0;
  }
  if (count == 0 || count + 2 * kernels::line_lanes + count_ / 8 > count_) return;
  const auto compact = [&](double* values) {
    for (std::size_t node = 0; node < count; ++node) values[node] = values[kept[node]];
  };
  for (std::size_t j = 0; j < population_->used().between.size(); ++j) {
    compact(draws_ + j * stride_);
    if (standard_ != nullptr) compact(standard_ + j * stride_);
  }
  compact(weights_);
  count_ = kernels::round_up(count);
  std::fill(weights_ + count, weights_ + count_, 0.0);
}

std::span<const double> Person::differentiate(const ClassPoint& at, double weight, kernels::HalfMatrix& hessian) {
  const Centring* centring = population_->simulation().centring.get();
  const bool needs_frames = at.density == nullptr || !centring->held->holds_all;
  if (needs_frames) drop_negligible_nodes();
  const std::size_t size = at.point.layout().count;
  const std::span mean(arena_.filled(size, 0.0), size);
  for (std::size_t first = 0; first < count_; first += stretch) {
    const double* weights = open_stretch(first, weight);
    kernels::ColumnSum scores(size, size, lanes_, stretch_arena_);
    if (at.density != nullptr) {
      const double* data = at.density->data_of({&person_, 1}, lanes_, stretch_arena_);
      at.density->differentiate({standard_ + first, stride_, lanes_, data}, weights, scores, hessian, stretch_arena_);
    }
    if (needs_frames && !add_own_scores(at, weights, scores, hessian)) return {};
    kernels::add_dot_products(scores.columns(), weights_ + first, lanes_, mean.data());
    if (hessian.size() > 0 && !at.has_products_by_taste())
      kernels::add_cross_product(scores.columns(), kernels::scaled(weights, -1, lanes_, stretch_arena_), lanes_,
                                 hessian);
  }
  if (hessian.size() > 0) add_outer_product(mean, weight, hessian);
  return mean;
}

std::vector<double> Person::means(const Program& program, const ChainRule& point) {
  std::vector<double> sums;
  for (std::size_t first = 0; first < count_; first += stretch) {
    const double* weights = open_stretch(first, 1);
    const auto outputs = frames_.run(program, point, lanes_, stretch_arena_);
    sums.resize(outputs.size());
    for (std::size_t index = 0; index < outputs.size(); ++index)
      sums[index] += kernels::dot(expand(outputs[index], lanes_, stretch_arena_), weights, lanes_);
  }
  return sums;
}

Moments Person::moments() {
  return moments_of(standard_, population_->used().between.size(), stride_, weights_, arena_);
}

}  // namespace logsum
