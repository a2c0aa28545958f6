// Exact derivatives, as more nodes of the graph.
#pragma once

#include <boost/container/flat_map.hpp>
#include <functional>
#include <span>
#include <vector>

#include "engine/expression/graph.hpp"
#include "engine/expression/program.hpp"
#include "kernels/block.hpp"

namespace logsum {

/// The derivatives of one expression that are not identically zero, by variable.
using Gradient = boost::container::flat_map<std::size_t, NodeId>;

/// The gradient of each root, given that of each leaf. Tests and comparisons count as flat.
std::vector<Gradient> differentiate(Graph& graph, std::span<const NodeId> roots,
                                    const std::function<Gradient(NodeId)>& of_leaf);

/// Some expressions together with their first and second derivatives with respect to the parameters.
class Jet {
 public:
  struct Slope {
    std::size_t expression;
    std::size_t parameter;
  };
  struct Curvature {
    std::size_t expression;
    std::size_t first;
    std::size_t second;  ///< Not above `first`.
  };

  Jet() = default;
  /// Its programs take each largest subexpression of data alone as an input.
  Jet(Graph& graph, std::span<const NodeId> expressions);

  /// Its outputs are the values, then from `Order::gradient` the slopes, then with `Order::hessian` the curvatures.
  [[nodiscard]] const Program& program(kernels::Order order) const {
    return programs_[static_cast<std::size_t>(order)];
  }
  [[nodiscard]] std::size_t size() const { return size_; }
  /// In the order of the expressions.
  [[nodiscard]] const std::vector<Slope>& slopes() const { return slopes_; }
  [[nodiscard]] const std::vector<Curvature>& curvatures() const { return curvatures_; }

  /// The outputs for expressions of parameters and the class alone.
  [[nodiscard]] std::vector<double> at(std::span<const double> parameters, kernels::Order order,
                                       double latent_class = 1) const;

 private:
  std::size_t size_ = 0;
  std::vector<Slope> slopes_;
  std::vector<Curvature> curvatures_;
  std::array<Program, 3> programs_;
};

}  // namespace logsum
