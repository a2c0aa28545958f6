// The indices as the kernels want them: terms of a coefficient times a column.
#pragma once

#include <span>
#include <vector>

#include "engine/design/lookup.hpp"
#include "engine/design/specify.hpp"
#include "engine/expression/differentiate.hpp"
#include "kernels/logit.hpp"

namespace logsum {

/// Kernels work on coordinates, which all components share. The first are the variables that the optimiser moves, so a
/// linear model needs no chain rule; the rest are the other coefficients, the nests' λ and the logarithms of shares.
struct Coordinates {
  /// Coordinates that are computed, and the expressions for them.
  struct Computed {
    std::vector<std::size_t> coordinates;
    std::vector<NodeId> expressions;
    Jet jet;
  };

  std::size_t variables = 0;
  std::size_t count = 0;
  std::vector<double> lower, upper;  ///< By variable, and equal if it is fixed.
  Computed certain;                  ///< From parameters and the class.
  Computed random;                   ///< From draws too.
  std::vector<std::size_t> lambdas;
  std::vector<std::size_t> log_shares;
  /// The free variables that keep the loss from being convex, ascending.
  std::vector<std::size_t> nonlinear;
  bool is_convex = false;

  // Where a mixture's nodes are held still in the tastes, some parameters move only the tastes' density.
  /// Those parameters, each with the value at which the components see it.
  std::vector<std::pair<std::size_t, double>> anchors;
  Computed of_density;
  /// By coordinate: whether it moves with any variable. Empty if all may.
  std::vector<bool> moves;

  [[nodiscard]] bool moves_with_any(std::size_t coordinate) const { return moves.empty() || moves[coordinate]; }
};

/// One component's.
struct Terms {
  static constexpr std::size_t most_factors = 8;

  using Term = logsum::Term;

  struct IndexTerms {
    NodeId available = Graph::one;
    std::vector<Term> terms;
    std::vector<Lookup> lookups;
    Jet remainder;  ///< Of one expression, or of none if the whole index separates.
    NodeId written_remainder = Graph::zero;
    std::vector<Program> measures;
    std::vector<NodeId> inputs;  ///< The expressions of data that the remainder and the measures read, ascending.
    NodeId remainder_at_start = Graph::zero;  ///< An expression of data, which is missing where the remainder is.

    [[nodiscard]] std::size_t position_of(NodeId input) const {
      return std::ranges::lower_bound(inputs, input) - inputs.begin();
    }
    /// The most columns that a row has.
    [[nodiscard]] std::size_t width() const;
    /// Expressions of data that are all finite where the index is.
    [[nodiscard]] std::vector<NodeId> needs() const;
  };

  std::size_t coordinates = 0;  ///< Of the whole model.
  std::vector<IndexTerms> indices;
  std::vector<std::size_t> generic;  ///< Coordinates with a term in every index, if a common shift changes nothing.
  kernels::Nesting nesting;

  [[nodiscard]] bool has_remainder() const;
};

struct ModelTerms {
  Coordinates coordinates;
  /// The same, but each coefficient such as b * w is a variable of its own. Nothing if there is none, or if there are
  /// draws or a remainder.
  std::optional<Coordinates> relaxed;
  std::vector<Terms> components;
};

/// Shares are raised to this, so that one of 0 still has a logarithm and its one-sided slope.
inline constexpr double least_share = 1e-150;

/// Fixed parameters become constants.
ModelTerms make_terms(std::span<const Blueprint> blueprints, Graph& graph,
                      std::span<const Model::Parameter> parameters);

/// The expression with numbers for its parameters, 0.1 for its draws, and the first class.
NodeId at_values(Graph& graph, NodeId expression, const std::function<double(std::size_t)>& parameter);

}  // namespace logsum
