// The utilities as the kernels want them: terms of a coefficient times a column.
#pragma once

#include <span>
#include <vector>

#include "engine/expression/differentiate.hpp"
#include "engine/model/formulas.hpp"
#include "kernels/logit.hpp"

namespace logsum {

/// Kernels work on coordinates. The first are the parameters themselves, so a linear model needs no chain rule; the
/// rest are the other coefficients, the nests' λ and the logarithms of shares.
struct Terms {
  static constexpr std::size_t most_factors = 8;

  struct Term {
    std::size_t coordinate;
    NodeId column;
    std::vector<NodeId> factors;  ///< Whose product is the column.
  };

  struct Alternative {
    NodeId available = Graph::one;
    std::vector<Term> terms;
    Jet remainder;                            ///< Of one expression, or of none if the whole utility separates.
    std::vector<NodeId> inputs;               ///< The expressions of data that the remainder reads, ascending.
    NodeId remainder_at_start = Graph::zero;  ///< An expression of data, which is missing where the remainder is.
  };

  /// Coordinates that are computed, and the expressions for them.
  struct Computed {
    std::vector<std::size_t> coordinates;
    Jet jet;
  };

  std::size_t parameters = 0;
  std::size_t coordinates = 0;
  std::vector<Alternative> alternatives;
  std::vector<std::size_t> generic;  ///< Coordinates with a term in every alternative.
  Computed certain;                  ///< From parameters alone.
  Computed random;                   ///< From draws too.
  kernels::Nesting nesting;          ///< Without nests for a multinomial logit.

  [[nodiscard]] bool has_remainder() const;
  /// Whether the log likelihood is concave, as it is for a multinomial logit that is linear in its parameters.
  [[nodiscard]] bool is_concave() const;
};

/// Shares are raised to this, so that one of 0 still has a logarithm and its one-sided slope.
inline constexpr double least_share = 1e-150;

/// Fixed parameters become constants.
Terms make_terms(Formulas& formulas, std::span<const Model::Parameter> parameters);

}  // namespace logsum
