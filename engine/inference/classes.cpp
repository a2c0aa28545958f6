#include "engine/inference/classes.hpp"

#include <set>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

Vector weights_of(const Mixture& likelihood) {
  return Vector::NullaryExpr(static_cast<Index>(likelihood.units()),
                             [&](Index person) { return likelihood.weight_of(person); });
}

/// The mean in each class of each column of numbers that the membership reads.
void add_profiles(const Mixture& likelihood, const Matrix& members, Results& results) {
  const Design& design = likelihood.design();
  const Graph& graph = design.formulas().graph;
  const auto rows = kernels::tabulate(likelihood.units(), [&](std::size_t person) {
    return design.observations().first_row(likelihood.population().observations(person)[0]);
  });
  std::set<std::uint32_t> seen;
  for (const NodeId id : graph.reachable({&design.membership()->blueprint().specification.indices[0].expression, 1})) {
    if (!graph[id].reads_cell() || !seen.insert(graph[id].index).second) continue;
    const auto values = design.binding().evaluate(id, rows);
    const Eigen::Map<const Vector> column(values.data(), members.rows());
    const auto add = [&](const std::string& name, const Vector& own) {
      for (Index number = 0; number < members.cols(); ++number)
        results.classes[number].profile.push_back({name, own.dot(members.col(number)) / members.col(number).sum()});
    };
    const std::string& name = graph.columns()[graph[id].index];
    const std::vector<std::string> labels =
        graph[id].kind == Kind::label ? design.binding().labels(graph[id], rows) : std::vector<std::string>();
    if (labels.empty() && column.allFinite()) add(name, column);
    for (const std::string& label : labels) {
      add(fmt::format("{} = {}", name, label),
          column.unaryExpr([&](double code) { return design.binding().text(code) == label ? 1.0 : 0.0; }));
    }
  }
}

std::vector<std::string> find_needless_classes(const Matrix& members, const Matrix& log_likelihoods,
                                               double mean_weight) {
  std::vector<std::string> problems;
  for (Index number = 0; number < members.cols(); ++number) {
    if (members.col(number).sum() < 0.01 * mean_weight) {
      problems.push_back(fmt::format("Class {} is empty. Use fewer classes.", number + 1));
      continue;
    }
    for (Index other = 0; other < number; ++other) {
      if ((log_likelihoods.col(number) - log_likelihoods.col(other)).cwiseAbs().maxCoeff() > 0.02) continue;
      problems.push_back(
          fmt::format("Classes {} and {} coincide: they give everyone the same likelihood. Use fewer classes.",
                      other + 1, number + 1));
      break;
    }
  }
  return problems;
}

}  // namespace

Indices membership_parameters(const Design& design) {
  const Graph& graph = design.formulas().graph;
  Indices found;
  for (const NodeId id : graph.reachable({&design.membership()->blueprint().specification.indices[0].expression, 1})) {
    if (graph[id].kind == Kind::parameter) found.push_back(graph[id].index);
  }
  return members({found});
}

Vector class_shares(const Mixture& likelihood, const Vector& x) {
  const Vector weights = weights_of(likelihood);
  return likelihood.class_probabilities(x).transpose() * weights / weights.sum();
}

/// By central differences, since a pass over the membership alone is cheap and the logit is smooth.
Matrix gradients_by_membership(const Mixture& likelihood, const Vector& x,
                               const std::function<Vector(const Matrix&)>& function) {
  const Design& design = likelihood.design();
  const Vector centre = function(likelihood.class_probabilities(x));
  Matrix gradients = Matrix::Zero(x.size(), centre.size());
  Vector squares = Vector::Zero(x.size());
  for (std::size_t number = 0; number < design.classes(); ++number)
    squares += ChainRule(design.coordinates(), x, Order::gradient, number)
                   .sums_of_squares(design.membership()->packing().squares, 0);
  for (const Index k : membership_parameters(design)) {
    if (design.parameters()[k].fixed) continue;
    const double step = 1e-5 * (squares[k] > 0 ? std::sqrt(static_cast<double>(likelihood.units()) / squares[k]) : 1);
    const auto at = [&](double shift) {
      return function(likelihood.class_probabilities(x + shift * Vector::Unit(x.size(), k)));
    };
    gradients.row(k) = (at(step) - at(-step)) / (2 * step);
  }
  return gradients;
}

ClassShares::ClassShares(const Mixture& likelihood, const Vector& x)
    : values(Vector::Ones(1)), gradients(Matrix::Zero(x.size(), 1)) {
  if (likelihood.design().membership() == nullptr) return;
  const Vector weights = weights_of(likelihood) / weights_of(likelihood).sum();
  values = class_shares(likelihood, x);
  gradients = gradients_by_membership(
      likelihood, x, [&](const Matrix& probabilities) -> Vector { return probabilities.transpose() * weights; });
}

Matrix posterior_probabilities(const Matrix& prior, const Matrix& log_likelihoods) {
  Matrix joint = prior.array().log() + log_likelihoods.array();
  joint = (joint.colwise() - joint.rowwise().maxCoeff()).array().exp().eval();
  return joint.array().colwise() / joint.rowwise().sum().array();
}

void describe_classes(const Mixture& likelihood, const Vector& x, const ClassShares& shares,
                      const Covariances& covariances, Results& results) {
  for (Index number = 0; number < shares.values.size(); ++number) {
    const Estimate share = covariances.estimate("", shares.values[number], shares.gradients.col(number));
    results.classes.push_back(
        {share.value, results.converged ? share.std_err : NAN, results.converged ? share.robust_std_err : NAN, {}});
  }
  const Matrix log_likelihoods = likelihood.class_log_likelihoods(x);
  const Vector weights = weights_of(likelihood);
  const Matrix people =
      weights.asDiagonal() * posterior_probabilities(likelihood.class_probabilities(x), log_likelihoods);
  add_profiles(likelihood, people, results);
  const std::vector<std::string> needless = find_needless_classes(people, log_likelihoods, weights.mean());
  if (needless.empty()) return;
  results.converged = false;
  results.problems.insert(results.problems.begin(), needless.begin(), needless.end());
}

}  // namespace logsum
