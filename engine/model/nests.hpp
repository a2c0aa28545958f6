// From the nests as declared to a tree.
#pragma once

#include "engine/model/formulas.hpp"

namespace logsum {

inline constexpr std::size_t max_nests = 10'000;

/// A nest with several parents is copied under each, which changes no probability; only alternatives stay shared.
std::vector<Formulas::Nest> compile_nests(const Model& model, const Model::Choice& choice, Scope& scope);

}  // namespace logsum
