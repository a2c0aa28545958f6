// The table of estimates, which the report and the exported tables share.
#pragma once

#include <optional>
#include <span>

#include "engine/report/document.hpp"
#include "engine/results.hpp"

namespace logsum::report {

std::string status_name(Estimate::Status status);

/// Where the optimiser happened to leave a parameter that is not identified, or infinite, means nothing.
inline bool has_value(const Estimate& estimate) {
  return estimate.status != Estimate::Status::not_identified && estimate.status != Estimate::Status::infinite;
}

/// The status unless it is `estimated`, or else what t is measured from unless that is 0.
std::string remark(const Estimate& estimate);

Grid estimates_grid(std::string what, std::span<const Estimate> estimates, std::optional<int> digits = {});

}  // namespace logsum::report
