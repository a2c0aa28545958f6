// A likelihood that is not concave may have several optima. After the first run, further starts descend side by side
// on a screen, in waves whose size does not depend on the threads. Each new end that might be the best is finished on
// all the data. The waves stop once another optimum has become unlikely.
#include "engine/estimation/starts.hpp"

#include <tbb/task_arena.h>

#include <algorithm>
#include <boost/math/special_functions/prime.hpp>
#include <utility>

#include "engine/estimation/classes.hpp"
#include "engine/estimation/relaxation.hpp"
#include "engine/estimation/screen.hpp"
#include "engine/inference/classes.hpp"
#include "engine/mixing/integration.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/thinned.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

using optimize::Index;
using optimize::Outcome;
using optimize::Stop;

constexpr std::size_t most_screened = 100;
constexpr std::size_t most_for_classes = 400;
constexpr std::size_t most_with_draws = 8;
constexpr std::size_t widest_wave = 16;
constexpr std::size_t most_direct_steps = 40;
constexpr double most_direct_passes = 8;  // Sweeps take many steps in a few passes.
constexpr double short_epochs = 6;
constexpr double rough_goal = 0.05;  // A Newton decrement, far below the noise of a few plain draws.

/// `work(index)` for each index. A thread that waits within one takes on no other, which would hold the first up.
template <class Work>
auto side_by_side(std::size_t count, const Work& work) {
  std::vector<decltype(work(count))> results(count);
  kernels::for_each_index(
      count, [&](std::size_t index) { tbb::this_task_arena::isolate([&] { results[index] = work(index); }); }, 1);
  return results;
}

/// The value at `fraction` of the way between two bounds or, without two, within `reach` of the start.
double scattered(const Problem& problem, Index k, double fraction, double reach) {
  const optimize::Space& space = problem.space;
  const double width = space.upper[k] - space.lower[k];
  const bool is_range = width < 20 || width * space.scale[k] < 100;  // Wider bounds only guard against overflow.
  if (is_range) return space.lower[k] + fraction * width;
  const double value = problem.start[k] + (2 * fraction - 1) * reach / space.scale[k];
  const double inside = std::clamp(value, space.lower[k], space.upper[k]);
  return std::clamp(2 * inside - value, space.lower[k], space.upper[k]);  // Reflected, so that few start on a bound.
}

struct Run {
  Outcome outcome;
  std::vector<optimize::Iteration> trace;
};

class Starts {
 public:
  Starts(const Problem& problem, const Options& options, Results& results)
      : problem_(problem),
        options_(options),
        results_(results),
        class_starts_(problem),
        nonlinear_(problem.design.coordinates().nonlinear.begin(), problem.design.coordinates().nonlinear.end()),
        is_rough_(Integration::centres(problem.design, given_draws(problem.model, options))),
        goal_(is_rough_ && problem.design.classes() == 1 && !limits_epochs(options) ? rough_goal
                                                                                    : optimize::tolerance) {}

  Outcome run() {
    run_first();
    try {
      if (options_.starts) {
        run_in_full(*options_.starts - 1);
      } else if (needs_more()) {
        run_screened();
        if (is_first_short_ && best_.outcome.stop == Stop::epoch_limit) record(finish(best_.outcome.point.x));
      }
    } catch (const Interrupted&) {
      best_.outcome.stop = Stop::interrupted;
    }
    std::ranges::stable_sort(optima_, std::greater<>(), &Results::Optimum::log_likelihood);
    if (results_.starts > 1) results_.optima = std::move(optima_);
    results_.trace = std::move(best_.trace);
    return std::move(best_.outcome);
  }

 private:
  /// Where some starts have ended on the screen, and the optimum of all the data that lies there, if it is known.
  struct End {
    double loss;
    std::optional<std::size_t> optimum;
  };

  /// Options that are about the optimiser itself leave the first start as it is.
  [[nodiscard]] bool may_move_start() const {
    const Options defaults;
    return options_.method == defaults.method && options_.batch == defaults.batch && !options_.max_epochs;
  }

  [[nodiscard]] bool may_relax() const {
    return may_move_start() && !options_.starts && problem_.design.relaxed_coordinates() &&
           ChainRule(problem_.design.coordinates(), problem_.start, Order::gradient).is_defined();
  }

  /// Newton's method would rather empty a class that is of no use yet than find it one, and then crawls. On large data
  /// that is dear, so the classes first find their places on a sample, with their shares held.
  Vector with_classes_placed() {
    if (!class_starts_ || problem_.design.has_draws() || options_.start || !may_move_start()) return problem_.start;
    const Screen screen(problem_, {{}, problem_.start}, options_.seed);
    if (screen.is_exact()) return problem_.start;
    const Outcome outcome = screen.descend_holding(problem_.start, membership_parameters(problem_.design));
    count_passes(outcome);
    return outcome.stop == Stop::converged ? outcome.point.x : problem_.start;
  }

  void run_first() {
    optimize::Settings settings = results_.options;
    Vector start = with_classes_placed();
    is_first_short_ = start != problem_.start && !options_.starts;
    if (is_first_short_) settings.max_epochs = short_epochs;
    if (may_relax()) {
      const Relaxation relaxation = relax(problem_, settings);
      count_run(relaxation.run);
      least_loss_ = relaxation.least_loss;
      if (relaxation.start != start) settings.batch = "full";  // A sample would only lead away from so good a start.
      start = relaxation.start;
    }
    record(fit(start, settings, true));
    // A few plain draws make any run slow, and a kink makes it fail.
    const Outcome& first = best_.outcome;
    const bool is_short = first.iterations <= most_direct_steps || first.passes <= most_direct_passes;
    const bool is_direct = first.stop == Stop::converged && is_short;
    has_strayed_ = !is_direct && !problem_.design.has_draws();
    problem_.require_defined(best_.outcome);
  }

  [[nodiscard]] bool needs_more() const {
    if (best_.outcome.stop == Stop::converged && best_.outcome.point.loss < least_loss_ + 1e-4) return false;
    const Stop stop = best_.outcome.stop;
    const bool was_cut_short = stop == Stop::epoch_limit && limits_epochs(options_);
    return !nonlinear_.empty() && stop != Stop::interrupted && !was_cut_short;
  }

  [[nodiscard]] Run fit(const Vector& start, optimize::Settings settings, bool shows_progress) const {
    // A few plain draws only show the way, and a run that crawls among their kinks would gain nothing.
    if (is_rough_ && settings.method == Options().method && !limits_epochs(options_))
      settings.max_epochs = std::min(settings.max_epochs, 60.0);
    Thinned<optimize::Iteration> trace(1000);
    const auto observe = [&](const optimize::Iteration& iteration, const Vector& /*x*/) {
      trace.add(iteration);
      if (shows_progress && options_.on_progress) options_.on_progress(iteration);
    };
    Outcome outcome = minimize(*problem_.likelihood, problem_.space, start, settings, observe, goal_);
    return {std::move(outcome), trace.take()};
  }

  void count_passes(const Outcome& outcome) {
    results_.passes += outcome.passes;
    if (outcome.stop == Stop::interrupted && has_best_) throw Interrupted();
  }

  void count_run(const Outcome& outcome) {
    results_.iterations += outcome.iterations;
    results_.epochs += outcome.epochs;
    count_passes(outcome);
  }

  /// Counts a start that has ended on all the data, and returns its optimum.
  std::optional<std::size_t> record(Run run) {
    count_run(run.outcome);
    const Results::Optimum found{-run.outcome.point.loss, 1, run.outcome.stop == Stop::converged};
    if (!has_best_) results_.seconds.minibatch = run.outcome.minibatch_seconds;
    if (!std::exchange(has_best_, true) || beats_best(run.outcome)) {
      best_ = std::move(run);
      last_gain_ = results_.starts;
    }
    if (!std::isfinite(found.log_likelihood)) return std::nullopt;

    const auto same = std::ranges::find_if(optima_, [&](const Results::Optimum& known) {
      return std::abs(known.log_likelihood - found.log_likelihood) < std::max(1e-3, 2 * goal_);
    });
    if (same == optima_.end()) {
      optima_.push_back(found);
      return optima_.size() - 1;
    }
    ++same->starts;
    same->converged |= found.converged;
    return same - optima_.begin();
  }

  /// The likelihood decides, because an optimum is not the best while a higher point is known. Ties go to a run that
  /// has converged, and then to the earlier.
  [[nodiscard]] bool beats_best(const Outcome& later) const {
    const Outcome& best = best_.outcome;
    if (!std::isfinite(best.point.loss)) return std::isfinite(later.point.loss);
    const double gain = best.point.loss - later.point.loss;
    if ((later.stop == Stop::converged) == (best.stop == Stop::converged)) return gain > std::max(1e-5, goal_);
    return gain > (later.stop == Stop::converged ? -1e-3 : 1e-3);
  }

  void prepare_wave() {
    if (class_starts_ && std::isfinite(best_.outcome.point.loss)) class_starts_.build_on(best_.outcome.point.x);
  }

  void run_in_full(std::size_t count) {
    if (best_.outcome.stop == Stop::interrupted) return;
    while (results_.starts <= count) {
      const std::size_t first = results_.starts;
      prepare_wave();
      const auto from_random_start = [&](std::size_t index) {
        const std::size_t number = first + index;
        return fit(class_starts_ ? screened_start(number) : random_start(number), results_.options, false);
      };
      for (Run& run : side_by_side(std::min(widest_wave, count + 1 - first), from_random_start)) {
        record(std::move(run));
        ++results_.starts;
      }
    }
  }

  [[nodiscard]] Vector random_start(std::size_t number) const {
    const std::uint64_t seed = mix(options_.seed, number);
    const auto value = [&](Index k) { return scattered(problem_, k, unit_fraction(mix(seed, k)), 1); };
    return Vector::NullaryExpr(problem_.start.size(), value);
  }

  /// Given the nonlinear parameters the rest is concave, so the best estimates so far are a good start for it. Each
  /// nonlinear one walks round its range by the root of a prime, which spreads even the first few starts evenly.
  [[nodiscard]] Vector spread_start(std::size_t number) const {
    Vector start = best_.outcome.point.x;
    for (unsigned position = 0; const Index k : nonlinear_) {
      const double stride = std::sqrt(boost::math::prime(position++));
      const double walk = unit_fraction(mix(options_.seed, k)) + stride * static_cast<double>(number);
      start[k] = scattered(problem_, k, walk - std::floor(walk), number % 2 == 0 ? 3 : 1);
    }
    return start;
  }

  /// Optima can crowd together, as they do where a λ has collapsed and the likelihood is nearly kinked.
  [[nodiscard]] Vector nearby_start(std::size_t number) const {
    const optimize::Space& space = problem_.space;
    const std::uint64_t seed = mix(options_.seed, number);
    const double reach = 0.03 * std::pow(10, unit_fraction(seed));
    Vector start = best_.outcome.point.x;
    for (const Index k : nonlinear_) {
      const bool is_inside = start[k] > space.lower[k] && start[k] < space.upper[k];
      if (is_inside) start[k] += (2 * unit_fraction(mix(seed, k)) - 1) * reach / space.scale[k];
    }
    return space.clamp(start);
  }

  [[nodiscard]] Vector screened_start(std::size_t number) const {
    constexpr std::size_t first_few = 4;
    if (!std::isfinite(best_.outcome.point.loss)) return random_start(number);
    if (class_starts_) return class_starts_.start(number, options_.seed);
    if (has_strayed_ && number % 2 == 1) return random_start(number);
    if (number < first_few || number % 3 == 0) return spread_start(number);
    return number % 3 == 1 ? random_start(number) : nearby_start(number);
  }

  /// Boender and Rinnooy Kan's rule: after n starts have found w optima, w (n - 1) / (n - w - 2) are expected in all.
  [[nodiscard]] std::size_t starts_needed(std::size_t found) const {
    // Classes have more optima than can be counted, so the search ends when it has long found no better one.
    if (problem_.design.classes() > 1)
      return std::min(most_for_classes, last_gain_ + 24 + 8 * problem_.design.classes());
    const auto is_crossed = [](const Component& component) { return component.terms().nesting.crossed; };
    const std::size_t least = std::ranges::any_of(problem_.design.components(), is_crossed) || has_strayed_ ? 24 : 4;
    return std::min(problem_.design.has_draws() ? most_with_draws : most_screened,
                    found <= 1 ? least : std::max(least, 2 * found * found + 3 * found + 3));
  }

  /// Classes have many poor optima, which are slow to settle and which the rule above need not count.
  [[nodiscard]] double loss_to_beat(const std::vector<End>& ends) const {
    return problem_.design.classes() > 1 && !ends.empty() ? std::ranges::min(ends, {}, &End::loss).loss : HUGE_VAL;
  }

  void run_screened() {
    const Screen screen(problem_, best_.outcome.point, options_.seed);
    std::vector<End> ends;
    // The first descent of all shows where the known optimum lies on the screen. But on a sample, classes may well go
    // on from there to a better one, so it is a start like any other.
    const Vector known = best_.outcome.point.x;
    const bool may_stray = problem_.design.classes() > 1 && !screen.is_exact();
    const auto descend = [&](std::size_t number) {
      return screen.descend(number == 0 ? known : screened_start(number), loss_to_beat(ends));
    };
    for (std::size_t first = 0, needed = starts_needed(1); first < needed; first = results_.starts) {
      prepare_wave();
      std::vector<Outcome> wave = side_by_side(std::min(widest_wave, needed - first),
                                               [&](std::size_t index) { return descend(first + index); });
      // The best goes first, which saves finishing those that it beats.
      const auto loss_of = [](const Outcome& outcome) { return std::fmin(outcome.point.loss, HUGE_VAL); };
      if (may_stray) std::ranges::stable_sort(wave, {}, loss_of);
      for (const Outcome& outcome : wave) {
        count_passes(outcome);
        if (ends.empty() && !may_stray) {
          ends.push_back({outcome.point.loss, optima_.empty() ? std::nullopt : std::optional<std::size_t>(0)});
        } else {
          ++results_.starts;
          follow_up(screen, outcome, ends);
        }
      }
      const auto ruled_out = std::ranges::count_if(ends, [](const End& end) { return !end.optimum; });
      needed = starts_needed(std::ranges::count(optima_, true, &Results::Optimum::converged) + ruled_out);
    }
  }

  void follow_up(const Screen& screen, const Outcome& outcome, std::vector<End>& ends) {
    const optimize::Point& point = outcome.point;
    if (!std::isfinite(point.loss)) return;
    const auto same = std::ranges::find_if(ends, [&](const End& end) { return screen.agree(point.loss, end.loss); });
    if (same != ends.end()) {
      if (same->optimum) ++optima_[*same->optimum].starts;
      return;
    }
    const bool is_optimum = outcome.stop == Stop::converged;
    const auto might_beat = [&](const End& end) {
      return is_optimum ? screen.might_beat(point.loss, end.loss) : point.loss < end.loss;
    };
    if (std::ranges::all_of(ends, might_beat) || (is_optimum && screen.is_exact())) {
      const std::optional<std::size_t> optimum = record(finish(point.x));
      ends.push_back({point.loss, optimum});
    } else if (is_optimum) {
      ends.push_back({point.loss, std::nullopt});
    }
  }

  /// A run that crawls is given up, unless it is already the best.
  [[nodiscard]] Run finish(const Vector& start) {
    constexpr double patience = 40;
    Run run = fit(start, {.batch = "full", .max_epochs = patience}, true);
    if (run.outcome.stop != Stop::epoch_limit || !beats_best(run.outcome)) return run;
    count_passes(run.outcome);
    return fit(run.outcome.point.x, {.batch = "full", .max_epochs = 25 * patience}, true);
  }

  const Problem& problem_;
  const Options& options_;
  Results& results_;
  ClassStarts class_starts_;
  optimize::Indices nonlinear_;
  bool is_rough_;  ///< Whether centred nodes will take over from the plain draws.
  double goal_;
  double least_loss_ = -HUGE_VAL;  ///< That any parameters can have.
  Run best_;
  bool has_best_ = false;
  /// The first run may stop early, since a screen finds the way out of a poor optimum far more cheaply.
  bool is_first_short_ = false;
  std::size_t last_gain_ = 0;  ///< The starts so far, when the best was found.
  /// The first run failed or took long, as along a ridge. Its end is then a poor place to start from.
  bool has_strayed_ = false;
  std::vector<Results::Optimum> optima_;
};

}  // namespace

Outcome find_best_optimum(const Problem& problem, const Options& options, Results& results) {
  return Starts(problem, options, results).run();
}

}  // namespace logsum
