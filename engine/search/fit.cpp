#include "engine/search/fit.hpp"

#include <algorithm>

#include "engine/estimation/refinement.hpp"
#include "engine/mixing/integration.hpp"
#include "engine/search/rewrite.hpp"

namespace logsum::searching {
namespace {

/// A Newton decrement. It leaves each t within 0.1 of the optimum's.
constexpr double fit_goal = 0.01;
constexpr double most_epochs = 60;
constexpr int most_centrings = 4;
/// The squared distance, in a person's own standard errors, beyond which the nodes need centring again.
constexpr double far = 0.02;

}  // namespace

Fit::Fit(const Candidates& candidates, std::span<const Term> terms, std::span<const double> weights)
    : candidates_(candidates),
      weights_(weights),
      model_(working_model(candidates, terms)),
      design_(model_, compile(model_, &candidates.table), candidates.table, Design::Use::estimation,
              candidates.options.seed) {
  for (Index position = std::ssize(candidates.parents); const Term& term : terms) {
    if (!term.segment.empty()) positions_.emplace(term, position++);
  }
}

void Fit::move_to(const Selection& selection) {
  Vector x = Vector::Zero(std::ssize(design_.parameters()));
  std::ranges::transform(candidates_.parents, x.begin(), &Parent::rest);
  std::vector<bool> is_selected(x.size());
  for (std::size_t index = 0; index < selection.size(); ++index) {
    const Index k = position(selection.terms[index]);
    x[k] = std::clamp(selection.values[index], design_.parameters()[k].lower, design_.parameters()[k].upper);
    is_selected[k] = true;
  }

  if (!likelihood_ || design_.has_draws()) {
    const Options& options = candidates_.options;
    const std::optional<std::size_t> given = given_draws(model_, options);
    likelihood_ =
        integrate_at({design_, {first_draws(model_, given), options.seed}, options.interrupt, weights_}, given, x);
  }
  space_ = make_space(*likelihood_, x);
  for (Index k = 0; k < x.size(); ++k) {
    if (!is_selected[k]) space_.lower[k] = space_.upper[k] = x[k];
  }
  point_ = {{}, std::move(x)};
}

bool Fit::optimise(Selection& selection) {
  for (int centring = 1;; ++centring) {
    move_to(selection);
    optimize::Outcome outcome =
        minimize(*likelihood_, space_, point_.x, {.batch = "full", .max_epochs = most_epochs}, {}, fit_goal);
    if (outcome.stop == optimize::Stop::interrupted) throw Interrupted();
    if (outcome.stop != optimize::Stop::converged) return false;

    const Vector move = outcome.point.x - point_.x;
    point_ = std::move(outcome.point);
    for (std::size_t index = 0; index < selection.size(); ++index)
      selection.values[index] = point_.x[position(selection.terms[index])];
    const double distance = move.dot(point_.hessian * move) / static_cast<double>(likelihood_->units());
    if (!design_.has_draws() || distance < far || centring == most_centrings) return true;
  }
}

}  // namespace logsum::searching
