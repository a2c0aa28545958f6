// Asking a family of amounts what a frame's people would consume.
#pragma once

#include "engine/likelihood/likelihood.hpp"
#include "engine/prediction/forecast.hpp"
#include "engine/prediction/lanes.hpp"

namespace logsum {

/// A situation has the same errors in every scenario.
Family::Demand find_demand(const Lanes& lanes, const Component& component, const ChainRule& point,
                           const Simulation& simulation, const Query& query);

}  // namespace logsum
