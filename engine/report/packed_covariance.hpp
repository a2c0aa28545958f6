// A large covariance matrix as one text, without losing a bit.
#pragma once

#include "engine/results.hpp"

namespace logsum::report {

/// The lower triangle row by row, as little-endian doubles in Base64.
std::string pack(const Covariance& covariance);

/// Throws `std::exception` unless the text is that of a matrix of this size.
Covariance unpack(const std::string& text, std::size_t size);

}  // namespace logsum::report
