// With d the differences between the equations' sides, J their slopes and V the robust covariance, the statistic is
// dᵀ (J V Jᵀ)⁻¹ d.
#include "engine/wald.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/math/special_functions/gamma.hpp>

#include "engine/estimate.hpp"
#include "engine/inference/errors.hpp"

namespace logsum {
namespace {

/// An eigenvalue of the differences' correlations that is only rounding.
constexpr double redundant = 1e-9;

/// The report names a member b[HBW], and an expression b['HBW']. An equation may have either.
std::string with_quoted_levels(std::string text, const Results& results) {
  for (const Results::Family& family : results.families) {
    for (const std::vector<std::string>& levels : family.levels)
      boost::replace_all(text, member_name("", levels), fmt::format("[\"{}\"]", fmt::join(levels, "\", \"")));
  }
  return text;
}

/// The position of the first = that is not within quotes or brackets.
std::size_t find_equals_sign(std::string_view text) {
  int depth = 0;
  for (std::size_t position = 0; position < text.size(); ++position) {
    const char c = text[position];
    if (c == '=' && depth == 0) return position;
    depth += (c == '(' || c == '[' ? 1 : 0) - (c == ')' || c == ']' ? 1 : 0);
    if (c == '\'' || c == '"' || c == '`') position = std::min(text.find(c, position + 1), text.size());
  }
  return std::string_view::npos;
}

Formula difference_of_sides(const std::string& equation, const Results& results) {
  const std::string text = with_quoted_levels(equation, results);
  const std::size_t sign = find_equals_sign(text);
  const std::size_t after = text.find_first_not_of('=', sign);
  if (sign == 0 || after == std::string::npos || std::string_view("<>!").find(text[sign - 1]) != std::string::npos)
    refuse("{} is not an equation. Write one such as 'b_bus = b_rail' or 'b_cost = 0'.", quote(equation));
  return {fmt::format("({}) - ({})", trim(text.substr(0, sign)), trim(text.substr(after))), quote(equation), 0};
}

class Differences {
 public:
  explicit Differences(const Results& results) : results_(results), covariances_(Covariances::of(results)) {
    for (const Estimate& parameter : results.parameters) x_.push_back(parameter.value);
  }

  /// The equation becomes a derived value of the model, so it may use all that one may.
  void add(const std::string& equation) {
    const std::string name = "the difference";
    Model model = model_of(results_);
    model.derived.push_back({name, difference_of_sides(equation, results_)});
    Formulas formulas = compile(model);
    const NodeId root = formulas.derived.back();
    if ((formulas.graph[root].depends & on_statistics) != 0)
      refuse("{} averages over draws or classes. Write it in terms of the parameters.", quote(equation));
    Members members(model, formulas, true);
    members.expand({});
    for (const auto& [instance, expression] : members.instances(model.derived.back(), root)) {
      const std::string levels = instance.substr(name.size());
      add(levels.empty() ? equation : fmt::format("{} at {}", equation, levels), Jet(formulas.graph, {&expression, 1}));
    }
  }

  [[nodiscard]] WaldTest test() const {
    Matrix slopes(gradients_.size(), x_.size());
    Vector t(slopes.rows());
    for (Index row = 0; row < slopes.rows(); ++row) {
      slopes.row(row) = gradients_[row] / estimates_[row].robust_std_err;
      t[row] = estimates_[row].t();
    }
    const auto [variances, directions] = optimize::spectrum(slopes * covariances_.robust * slopes.transpose());
    const Vector parts = directions.transpose() * t;
    const Index following = (variances.array() < redundant).count();
    const Index independent = t.size() - following;
    if (parts.head(following).norm() > std::sqrt(redundant) * (1 + t.norm()))
      refuse("The equations contradict each other, or are more than the clusters can test. Leave one out.");
    const double statistic = parts.cwiseAbs2().cwiseQuotient(variances).tail(independent).sum();
    return {estimates_, statistic, static_cast<std::size_t>(independent),
            boost::math::gamma_q(static_cast<double>(independent) / 2, statistic / 2)};
  }

  [[nodiscard]] bool empty() const { return estimates_.empty(); }

 private:
  void add(const std::string& name, const Jet& difference) {
    const std::vector<double> outputs = difference.at(x_, Order::gradient);
    Vector gradient = Vector::Zero(std::ssize(x_));
    for (std::size_t output = 1; const Jet::Slope& slope : difference.slopes()) {
      const Estimate& parameter = results_.parameters[slope.parameter];
      if (parameter.status == Estimate::Status::at_bound)
        refuse("{} cannot be tested, because {} is at a bound and has no error.", quote(name), parameter.name);
      gradient[static_cast<Index>(slope.parameter)] = outputs[output++];
    }
    Estimate estimate = covariances_.estimate(name, outputs[0], gradient);
    const bool always_holds = estimate.value == 0 && estimate.robust_std_err == 0;
    if (always_holds) return;
    if (!std::isfinite(estimate.t()))
      refuse("{} cannot be tested: at the estimates it has no value, or moves with none of them.", quote(name));
    estimates_.push_back(std::move(estimate));
    gradients_.push_back(std::move(gradient));
  }

  const Results& results_;
  Covariances covariances_;
  std::vector<double> x_;
  std::vector<Estimate> estimates_;
  std::vector<Vector> gradients_;
};

}  // namespace

WaldTest wald_test(const Results& results, const std::vector<std::string>& equations) {
  if (!results.converged) refuse("The estimation did not end at an identified optimum, so there is nothing to test.");
  Differences differences(results);
  for (const std::string& equation : equations) differences.add(equation);
  if (differences.empty()) refuse("A test needs an equation that the estimates could break, such as 'b_bus = b_rail'.");
  return differences.test();
}

}  // namespace logsum
