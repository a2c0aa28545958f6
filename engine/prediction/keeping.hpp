// From a frame's lanes back to its situations. `shares` is each lane's part in its own situation.
#pragma once

#include "engine/prediction/lanes.hpp"

namespace logsum {

/// Adds a value in each lane, or in each set of a ragged block, to its situation's place in `kept`.
void keep_by_situation(const Lanes& lanes, const double* values, const double* shares, double* kept);

/// Adds a value in each of the frame's cells to its `Situations::cell` in `kept`.
void keep_by_cell(const Lanes& lanes, const Situations& all, const double* cells, const double* shares, double* kept);

/// Is handed some situations that share a set of zones, and its probabilities by slot.
using OnZones = std::function<void(std::span<const std::uint32_t>, std::span<const double>)>;

/// For a simulation, which has one draw, and each situation in one class.
void hand_out_zones(const Lanes& lanes, std::size_t zones, const double* probability, const double* shares,
                    const OnZones& visit);

}  // namespace logsum
