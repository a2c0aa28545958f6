// From a forecast's sums to the figures that a prediction gives, with their errors.
#pragma once

#include "engine/inference/errors.hpp"
#include "engine/predict.hpp"
#include "engine/prediction/forecast.hpp"

namespace logsum {

/// Fills in one part of a prediction, and each of its segments alike.
class Answers {
 public:
  Answers(const Design& design, const Component& component, const ShareNames& names, const Covariances& covariances,
          PredictedPart& part);

  /// With what was observed, if anything was.
  void describe(const Forecast& own);

  void add_base(const Forecast& scenario, const Forecast& base, bool has_surplus);

  /// `shifted` is the forecast with the parameter `position` moved by `step`. It may be `centre` if there are no
  /// errors.
  void add_slopes(const std::string& column, bool is_relative, const Forecast& centre, const Forecast& shifted,
                  optimize::Index position, double step);

  /// The effect of a dummy.
  void add_difference(const std::string& column, const Forecast& with, const Forecast& without);

 private:
  using Sums = Forecast::Sums;

  /// Calls `visit(part, sums of)` for the whole and each segment, where `sums of(forecast)` picks its own.
  template <class Visit>
  void for_each_part(const Visit& visit);
  [[nodiscard]] std::vector<Estimate> estimates(std::span<const std::string> names, const Sums& sums,
                                                optimize::Index first, double scale) const;
  [[nodiscard]] PredictedPart::Outcome outcome(const Quantities& quantities, const Sums& sums) const;
  void count_observed();

  const Design& design_;
  const Component& component_;
  const ShareNames& names_;
  const Covariances& covariances_;
  PredictedPart& part_;
};

}  // namespace logsum
