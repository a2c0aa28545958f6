// Nested and cross-nested logit.
//
// A branch e leads from a nest m down to a member with utility (or logsum) V_e. With u_e = V_e + ln α_e,
//   V_m = λ_m ln Σ_e exp(u_e / λ_m),   q_e = exp((u_e - V_m) / λ_m),
// and an alternative's probability sums the product of q over the routes to it. The flow r_e is the chance that the
// chosen alternative was reached through e: 0 or 1 in a tree. R_m = Σ_e r_e is the flow through a nest.
//
// Slopes of the loss run down from w_root = 1:
//   ∂/∂u_e = w_m q_e - r_e / λ_m,   w_nest = ∂/∂u_e + R_nest / λ_nest,   ∂/∂λ_m = Σ_e (r_e / λ_m - w_m q_e) ln q_e.
//
// The Hessian runs up, with z_e = ∇u_e - ln q_e ∇λ_m and x̄_m = ∇V_m = Σ_e q_e z_e. Each nest adds
//   (w_m / λ_m) (Σ_e q_e z_e z_eᵀ - x̄_m x̄_mᵀ)   and, with its transpose,   Σ_e r_e (z_e - x̄_m) ∇λ_mᵀ / λ_m²,
// and cross-nesting subtracts the covariance of the routes' scores.
#include "kernels/combinations.hpp"
#include "kernels/logit.hpp"
#include "kernels/products.hpp"
#include "kernels/shares.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/nested_logit.cpp"
#include <hwy/foreach_target.h>

#include "kernels/softmax-inl.hpp"

// A formula for `map`, compiled for the target.
#define LOGSUM_FORMULA(parameters, value) [=] parameters HWY_ATTR { return value; }

HWY_BEFORE_NAMESPACE();
namespace logsum::kernels::HWY_NAMESPACE {
namespace {

struct Node;

struct Branch {
  const Group* group = nullptr;  ///< The alternative that it leads to, or else
  Node* nest = nullptr;          ///< the nest.
  std::optional<std::size_t> log_share;
  const double* q = nullptr;
  const double* log_q = nullptr;  ///< 0 where the member is unavailable.
  const double* flow = nullptr;
  Columns z;
};

/// A nest, with the branches that lead to alternatives in this block.
struct Node {
  std::optional<std::size_t> coordinate;
  double lambda = 1;
  std::span<Branch> branches;
  const double* logsum = nullptr;
  const double* reach = nullptr;      ///< The probability of the nest,
  const double* log_reach = nullptr;  ///< and its logarithm.
  const double* ending = nullptr;     ///< The flow that goes from here straight to the chosen alternative.
  const double* flow = nullptr;
  const double* slope = nullptr;
  Columns mean;
  Columns score;  ///< ∇ ln reach.
};

class NestedBlock {
 public:
  NestedBlock(const LossRequest& request, const Nesting& nesting, Arena& arena)
      : request_(request),
        block_(request.block),
        rows_(block_.rows),
        crossed_(nesting.crossed),
        arena_(arena),
        zeros_(arena.filled(rows_, 0.0)),
        ones_(arena.filled(rows_, 1.0)),
        nodes_(arena.filled(nesting.nests.size(), Node{}), nesting.nests.size()) {
    auto* group_of = arena.filled<const Group*>(nesting.alternatives, nullptr);
    for (const Group& group : block_.groups)
      group_of[block_.alternatives.empty() ? group.index : block_.alternatives[group.first_slot]] = &group;
    for (std::size_t index = nodes_.size(); index-- > 0;) link(nesting.nests[index], group_of, nodes_[index]);
  }

  Losses run(HalfMatrix& hessian) {
    Losses losses;
    for (std::size_t index = nodes_.size(); index-- > 0;) share_out(nodes_[index]);
    losses.logsum = nodes_[0].logsum;
    follow_routes(losses);
    if (request_.order == Order::value) return losses;
    for (std::size_t index = nodes_.size(); index-- > 0;) collect_flow(nodes_[index]);
    differentiate(losses);
    if (request_.order == Order::gradient) return losses;
    for (std::size_t index = nodes_.size(); index-- > 0;) add_curvature(nodes_[index], hessian);
    if (crossed_) subtract_route_covariance(hessian);
    return losses;
  }

  /// An alternative's probability sums, over the routes to it, their probability times their score.
  Shares shares() {
    Losses losses;
    for (std::size_t index = nodes_.size(); index-- > 0;) share_out(nodes_[index]);
    follow_routes(losses);
    Shares shares{losses.probability, nodes_[0].logsum};
    if (request_.order == Order::value) return shares;
    for (std::size_t index = nodes_.size(); index-- > 0;) find_mean(nodes_[index]);
    shares.of_logsum = nodes_[0].mean;
    for (const Node& node : nodes_) {
      const Columns above = score_before_branch(node).columns();
      for (const Branch& branch : node.branches) {
        if (branch.nest != nullptr) {
          hand_down_score(node, branch);
          continue;
        }
        const double* route = kernels::multiply(node.reach, branch.q, rows_, arena_);
        shares.slopes.push_back({branch.group->first_slot, route, above});
        shares.slopes.push_back({branch.group->first_slot, scaled(route, 1 / node.lambda, rows_, arena_), branch.z});
      }
    }
    return shares;
  }

 private:
  template <class Formula, class... Inputs>
  HWY_INLINE double* column(const Formula& formula, const Inputs*... inputs) {
    return map(arena_, rows_, formula, inputs...);
  }

  template <class Formula, class... Inputs>
  HWY_INLINE void assign(double* result, const Formula& formula, const Inputs*... inputs) const {
    for (std::size_t row = 0; row < rows_; row += lanes) store(result + row, formula(load(inputs + row)...));
  }

  void add_to(double* sum, const double* term) const { assign(sum, LOGSUM_FORMULA((Vec a, Vec b), a + b), sum, term); }
  [[nodiscard]] std::size_t cell(const Group& group) const { return group.first_slot * rows_; }
  static double slot(const Group& group) { return static_cast<double>(group.first_slot); }

  ColumnSum empty_sum() {
    return {request_.coordinates.size(), column_count(block_) + branch_count_ + nodes_.size(), rows_, arena_};
  }

  void link(const Nest& nest, const Group* const* group_of, Node& node) {
    Branch* branches = arena_.filled(nest.alternatives.size() + nest.nests.size(), Branch{});
    std::size_t count = 0;
    for (const Member& member : nest.alternatives) {
      if (group_of[member.index] == nullptr) continue;
      branches[count].group = group_of[member.index];
      branches[count++].log_share = member.log_share;
    }
    for (const Member& member : nest.nests) {
      if (nodes_[member.index].branches.empty()) continue;
      branches[count].nest = &nodes_[member.index];
      branches[count++].log_share = member.log_share;
    }
    node.branches = {branches, count};
    node.coordinate = nest.lambda;
    node.lambda = nest.lambda ? request_.coordinates[*nest.lambda] : 1;
    branch_count_ += count;
  }

  /// The nest's logsum, and the conditional probability of each branch.
  void share_out(Node& node) {
    if (node.branches.empty()) return;
    const double lambda = node.lambda;
    const double mu = 1 / lambda;
    double* tempered = arena_.allocate(node.branches.size() * rows_);
    for (std::size_t index = 0; const Branch& branch : node.branches) {
      const double log_share = branch.log_share ? request_.coordinates[*branch.log_share] : 0;
      assign(tempered + index++ * rows_, LOGSUM_FORMULA((Vec v), (v + splat(log_share)) * splat(mu)),
             branch.group != nullptr ? request_.utility + cell(*branch.group) : branch.nest->logsum);
    }
    const Softmax within = softmax(tempered, node.branches.size(), rows_, arena_);
    node.logsum = column(LOGSUM_FORMULA((Vec sum), sum * splat(lambda)), within.logsum);
    for (std::size_t index = 0; Branch & branch : node.branches) {
      double* log_q = tempered + index * rows_;
      assign(log_q, LOGSUM_FORMULA((Vec u, Vec sum), hn::IfThenZeroElse(u == splat(-infinity), u - sum)), log_q,
             within.logsum);
      branch.log_q = log_q;
      branch.q = within.shares + index++ * rows_;
    }
  }

  /// The probabilities, the loss, and how the chosen alternative's probability divides among the nests above it.
  void follow_routes(Losses& losses) {
    double* probability = arena_.filled(block_.slots * rows_, 0.0);
    double* routes = arena_.filled(nodes_.size() * rows_, -infinity);
    nodes_[0].reach = ones_;
    nodes_[0].log_reach = zeros_;
    for (std::size_t index = 0; const Node& node : nodes_) {
      double* route = routes + index++ * rows_;
      for (const Branch& branch : node.branches) {
        if (branch.nest != nullptr) {
          branch.nest->reach = kernels::multiply(node.reach, branch.q, rows_, arena_);
          branch.nest->log_reach = column(LOGSUM_FORMULA((Vec a, Vec b), a + b), node.log_reach, branch.log_q);
          continue;
        }
        const double here = slot(*branch.group);
        double* total = probability + cell(*branch.group);
        assign(total, LOGSUM_FORMULA((Vec sum, Vec reach, Vec q), MulAdd(reach, q, sum)), total, node.reach, branch.q);
        assign(route,
               LOGSUM_FORMULA((Vec chosen, Vec above, Vec log_q, Vec other),
                              IfThenElse(chosen == splat(here), above + log_q, other)),
               block_.chosen, node.log_reach, branch.log_q, route);
      }
    }
    const Softmax endings = crossed_ ? softmax(routes, nodes_.size(), rows_, arena_) : only_route(routes);
    for (std::size_t index = 0; Node & node : nodes_) node.ending = endings.shares + index++ * rows_;
    losses.probability = probability;
    losses.loss = column(LOGSUM_FORMULA((Vec sum), hn::Neg(sum)), endings.logsum);
  }

  /// The softmax of routes of which one is possible in each row.
  Softmax only_route(double* routes) {
    double* logsum = arena_.filled(rows_, -infinity);
    for (double* route = routes; route < routes + nodes_.size() * rows_; route += rows_) {
      assign(logsum, LOGSUM_FORMULA((Vec other, Vec own), IfThenElse(own == splat(-infinity), other, own)), logsum,
             route);
      assign(route, LOGSUM_FORMULA((Vec own), hn::IfThenZeroElse(own == splat(-infinity), splat(1))), route);
    }
    return {routes, logsum};
  }

  void collect_flow(Node& node) {
    double* total = column(LOGSUM_FORMULA((Vec ending), ending), node.ending);
    for (Branch& branch : node.branches) {
      if (branch.nest != nullptr) {
        branch.flow = branch.nest->flow;
        add_to(total, branch.flow);
      } else {
        branch.flow = where_chosen(*branch.group, node.ending);
      }
    }
    node.flow = total;
  }

  const double* where_chosen(const Group& group, const double* values) {
    const double here = slot(group);
    return column(LOGSUM_FORMULA((Vec chosen, Vec value), IfThenElseZero(chosen == splat(here), value)), block_.chosen,
                  values);
  }

  void differentiate(Losses& losses) {
    double* residual = arena_.filled(block_.slots * rows_, 0.0);
    auto* slopes = arena_.allocate<Column>(branch_count_ + nodes_.size());
    std::size_t count = 0;
    nodes_[0].slope = ones_;
    for (const Node& node : nodes_) {
      const double mu = 1 / node.lambda;
      double* by_lambda = node.coordinate ? arena_.filled(rows_, 0.0) : nullptr;
      for (const Branch& branch : node.branches) {
        const double* by_utility =
            column(LOGSUM_FORMULA((Vec w, Vec q, Vec r), w * q - r * splat(mu)), node.slope, branch.q, branch.flow);
        if (branch.log_share) slopes[count++] = {by_utility, *branch.log_share};
        if (by_lambda != nullptr) {
          assign(by_lambda, LOGSUM_FORMULA((Vec sum, Vec slope, Vec log_q), sum - slope * log_q), by_lambda, by_utility,
                 branch.log_q);
        }
        if (branch.nest != nullptr) {
          const double inner_mu = 1 / branch.nest->lambda;
          branch.nest->slope =
              column(LOGSUM_FORMULA((Vec slope, Vec r), MulAdd(r, splat(inner_mu), slope)), by_utility, branch.flow);
        } else {
          add_to(residual + cell(*branch.group), by_utility);
        }
      }
      if (node.coordinate) slopes[count++] = {by_lambda, *node.coordinate};
    }
    losses.residual = residual;
    losses.slopes = {slopes, count};
  }

  Columns branch_gradient(const Node& node, const Branch& branch) {
    const Columns member = branch.group != nullptr ? branch.group->columns : branch.nest->mean;
    auto* z = arena_.allocate<Column>(member.size() + 2);
    Column* end = std::copy(member.begin(), member.end(), z);
    if (branch.log_share) *end++ = {ones_, *branch.log_share};
    if (node.coordinate) *end++ = {column(LOGSUM_FORMULA((Vec log_q), hn::Neg(log_q)), branch.log_q), *node.coordinate};
    return {z, end};
  }

  /// The weight of x̄ x̄ᵀ: -w / λ in each row, times the row's own weight.
  const double* mean_weight(const Node& node) {
    const double mu = 1 / node.lambda;
    return column(LOGSUM_FORMULA((Vec weight, Vec w), weight * w * splat(-mu)), block_.weight, node.slope);
  }

  void find_mean(Node& node) {
    ColumnSum mean = empty_sum();
    for (Branch& branch : node.branches) {
      branch.z = branch_gradient(node, branch);
      mean.add(branch.z, branch.q);
    }
    node.mean = mean.columns();
  }

  void add_curvature(Node& node, HalfMatrix& hessian) {
    if (node.branches.empty()) return;
    find_mean(node);
    const double mu_squared = 1 / (node.lambda * node.lambda);
    const double* outer = mean_weight(node);
    const auto add_lambda_terms = [&](Columns columns, const double* flow, double sign) HWY_ATTR {
      if (!node.coordinate) return;
      const double* weight =
          column(LOGSUM_FORMULA((Vec w, Vec r), w * r * splat(sign * mu_squared)), block_.weight, flow);
      kernels::add_dot_products(columns, weight, rows_, hessian.row(*node.coordinate));
    };
    for (const Branch& branch : node.branches) {
      double* weight = column(LOGSUM_FORMULA((Vec w, Vec q), hn::Neg(w) * q), outer, branch.q);
      if (branch.nest != nullptr) {
        // Where z is just the member's x̄, one product serves both.
        if (branch.z.size() == branch.nest->mean.size()) {
          add_to(weight, mean_weight(*branch.nest));
        } else {
          kernels::add_cross_product(branch.nest->mean, mean_weight(*branch.nest), rows_, hessian);
        }
      }
      kernels::add_cross_product(branch.z, weight, rows_, hessian);
      add_lambda_terms(branch.z, branch.flow, 1);
    }
    add_lambda_terms(node.mean, node.flow, -1);
    if (&node == nodes_.data()) kernels::add_cross_product(node.mean, outer, rows_, hessian);
  }

  /// A route's score sums (z_e - x̄_m) / λ_m over its branches. This is that of a route through the node, without the z
  /// of the branch that it takes there.
  ColumnSum score_before_branch(const Node& node) {
    ColumnSum score = empty_sum();
    score.add_scaled(node.score, 1);
    score.add_scaled(node.mean, -1 / node.lambda);
    return score;
  }

  void hand_down_score(const Node& node, const Branch& branch) {
    ColumnSum score = score_before_branch(node);
    score.add_scaled(branch.z, 1 / node.lambda);
    branch.nest->score = score.columns();
  }

  /// There is one route to the chosen alternative for each nest that it ends in.
  void subtract_route_covariance(HalfMatrix& hessian) {
    ColumnSum expected = empty_sum();
    for (const Node& node : nodes_) {
      const double* mus = arena_.filled(rows_, 1 / node.lambda);
      std::optional<ColumnSum> route;
      for (const Branch& branch : node.branches) {
        if (branch.nest != nullptr) {
          hand_down_score(node, branch);
        } else {
          if (!route) route = score_before_branch(node);
          route->add(branch.z, where_chosen(*branch.group, mus));
        }
      }
      if (!route) continue;
      const double* weight = column(LOGSUM_FORMULA((Vec w, Vec r), hn::Neg(w) * r), block_.weight, node.ending);
      kernels::add_cross_product(route->columns(), weight, rows_, hessian);
      expected.add(route->columns(), node.ending);
    }
    kernels::add_cross_product(expected.columns(), block_.weight, rows_, hessian);
  }

  const LossRequest& request_;
  const Block& block_;
  std::size_t rows_;
  bool crossed_;
  Arena& arena_;
  const double* zeros_;
  const double* ones_;
  std::span<Node> nodes_;
  std::size_t branch_count_ = 0;
};

}  // namespace

Losses nested_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  return NestedBlock(request, *request.nesting, arena).run(hessian);
}

Shares nested_shares(const LossRequest& request, Arena& arena) {
  return NestedBlock(request, *request.nesting, arena).shares();
}

}  // namespace logsum::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace logsum::kernels {

HWY_EXPORT(nested_shares);
Shares nested_shares(const LossRequest& request, Arena& arena) {
  return HWY_DYNAMIC_DISPATCH(nested_shares)(request, arena);
}

HWY_EXPORT(nested_logit);
Losses nested_logit(const LossRequest& request, Arena& arena, HalfMatrix& hessian) {
  return HWY_DYNAMIC_DISPATCH(nested_logit)(request, arena, hessian);
}

}  // namespace logsum::kernels
#endif
