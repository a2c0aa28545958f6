// Default integration against plain sums over a fine grid.
#include "engine/mixing/integration.hpp"

#include <numeric>

#include "engine/estimation/problem.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;
using optimize::Index;

std::string panel_model(std::string_view parameters, std::string_view utility, std::string_view draws,
                        std::string_view rest = "") {
  return survey_model(parameters, utility, fmt::format("[draws]\n{}\n{}", draws, rest), "panel = 'person'");
}

Columns simulated(const std::string& model, std::size_t rows) {
  return columns_of(simulate(parse_model(model), table_of(survey(rows))));
}

/// The log likelihood of `survey`'s people, whose taste for x is `taste(parameters, v)` for one random variable v.
struct Grid {
  const Columns& data;
  std::function<double(const Vector&, double)> taste;
  bool is_uniform = false;

  [[nodiscard]] double at(const Vector& x) const {
    constexpr int nodes = 400;
    Eigen::ArrayXd values = Eigen::ArrayXd::LinSpaced(nodes, 1.0 / nodes - 1, 1 - 1.0 / nodes);
    // A grid that is fixed in mean + sd * v never has a kink cross its points.
    if (!is_uniform) values = (16 * values - x[2]) / x[3];
    const Eigen::ArrayXd weights =
        is_uniform ? Eigen::ArrayXd::Ones(nodes).eval() : (-values.square() / 2).exp().eval();
    const Eigen::ArrayXd tastes = values.unaryExpr([&](double value) { return taste(x, value); });
    double sum = 0;
    std::vector<double> likelihoods(nodes, 1);
    for (std::size_t row = 0; row < data.at("choice").size(); ++row) {
      const auto cells = [&](const std::string& stem) {
        return std::array{data.at(stem + "1")[row], data.at(stem + "2")[row], data.at(stem + "3")[row]};
      };
      multiply(likelihoods, tastes.data(), {0, x[0], x[1]}, cells("x"), cells("av"),
               static_cast<std::size_t>(data.at("choice")[row]) - 1);
      if (row % 5 < 4) continue;
      sum += std::log(std::inner_product(likelihoods.begin(), likelihoods.end(), weights.data(), 0.0) / weights.sum());
      likelihoods.assign(nodes, 1);
    }
    return sum;
  }

  static void multiply(std::vector<double>& likelihoods, const double* tastes, std::array<double, 3> constants,
                       std::array<double, 3> x, std::array<double, 3> available, std::size_t chosen) {
    for (double& likelihood : likelihoods) {
      const double own = *tastes++;
      double odds = 0;
      for (std::size_t j = 0; j < 3; ++j)
        odds += available[j] == 0 ? 0 : std::exp(constants[j] - constants[chosen] + own * (x[j] - x[chosen]));
      likelihood /= odds;
    }
  }

  /// The fit, and along each column of the covariance a slope of 0 and the curvature that it implies.
  void check(const Results& results) const {
    REQUIRE(results.converged);
    Vector x(results.parameters.size());
    std::ranges::transform(results.parameters, x.begin(), &Estimate::value);
    const double top = at(x);
    CHECK(std::abs(results.log_likelihood - top) < 0.05);
    for (const Index k : {2, 3}) {
      const Vector step =
          0.15 * Eigen::Map<const Vector>(results.covariance[k].data(), x.size()) / results.parameters[k].std_err;
      const double up = at(x + step);
      const double down = at(x - step);
      CHECK(std::abs(up - down) / 0.3 < 0.03);
      CHECK((2 * top - up - down) / (0.15 * 0.15) == Approx(1).epsilon(0.03));
    }
  }
};

TEST_CASE("by default, estimates and errors are those of the integral, with kinks too") {
  struct Case {
    const char* taste;
    const char* distribution;
    std::function<double(const Vector&, double)> function;
  };
  const auto censored = [](const Vector& x, double v) { return std::min(0.0, x[2] + x[3] * v); };
  for (const Case& each : std::vector<Case>{
           {"-exp(mean + sd * v)", "normal", [](const Vector&x, double v) { return -std::exp(x[2] + x[3] * v); }},
           {"min(0, mean + sd * v)", "normal", censored},
           {"if(mean + sd * v < 0, mean + sd * v, 0)", "normal", censored},
           {"min(0, mean + sd * v)", "uniform", censored}}) {
    CAPTURE(fmt::format("{}, {}", each.taste, each.distribution));
    const auto model = [&](const char* starts) {
      return panel_model(starts, fmt::format("@ + {} * x#", each.taste), fmt::format("v = '{}'", each.distribution));
    };
    const Columns data = simulated(model("mean = -0.5\nsd = 2"), 1500);
    const Results results = fit(model("mean = -0.1\nsd = 0"), data);
    Grid{data, each.function, std::string_view(each.distribution) == "uniform"}.check(results);
    CHECK(named(results, "sd").simulation_error < 0.05 * named(results, "sd").std_err);
  }
}

const char* const cholesky =
    "b1 = -1\nb2 = 0.5\nb3 = 0\nb4 = 0\nl11 = 1\nl21 = 0.5\nl22 = 1.5\nl31 = 0.2\nl32 = -0.3\nl33 = 2\n"
    "l41 = 0.1\nl42 = 0.4\nl43 = -0.5\nl44 = 2\ng = 0.3";
const char* const correlated =
    "@ * dummy - exp(b1 + l11 * z1 + g * w) * x# + (b2 + l21 * z1 + l22 * z2) * y# + (b3 + l31 * z1 + l32 * z2 + l33 * "
    "z3) * (# == 2)"
    " + (b4 + l41 * z1 + l42 * z2 + l43 * z3 + l44 * z4) * (# == 3)";
const char* const four_draws = "z1 = 'normal'\nz2 = 'normal'\nz3 = 'normal'\nz4 = 'normal'";

TEST_CASE("centred nodes have exact derivatives, whether they are held in the tastes or not") {
  std::map<std::string, std::string> models{
      {"correlated", panel_model(cholesky, correlated, four_draws)},
      {"by coefficient",
       panel_model(cholesky, replaced(replaced(correlated, " + g * w", ""), "@ * dummy", "@ * dummy * g"), four_draws)},
      {"all held",
       panel_model("b = -1\nsd = 2\ns = 2",
                   "(b + sd * z1) * x# + (asc_b + s * z2) * (# == 2) + (asc_c + s * z3) * (# == 3)", four_draws)}};
  for (const char* name : {"mixed classes", "latent attitude", "draws within a person"})
    models[name] = specimen(name).text();
  int held = 0;
  for (const auto& entry : models) {
    CAPTURE(entry.first);
    const Table table = simulate(parse_model(entry.second), table_of(survey(150)));
    const Problem problem(parse_model(entry.second), table, {});
    const Vector moved = problem.start + Vector::LinSpaced(problem.start.size(), 0.01, 0.05);
    for (const bool may_hold : {false, true}) {
      for (const std::size_t nodes : {16, 40}) {  // Few take turns in a cohort, and more lie along the lanes.
        const auto likelihood =
            Integration(problem.likelihood->setting(), nodes).centred_at(problem.start, may_hold, true);
        held += likelihood->setting().simulation.centring->held ? 1 : 0;
        check_derivatives(*likelihood->whole(), problem.space.clamp(moved));
      }
    }
  }
  CHECK(held >= 8);
}

TEST_CASE("a cohort whose nodes take turns has the likelihoods of its people taken one by one") {
  const std::string model = specimen("latent attitude").text();
  const Table table = simulate(parse_model(model), table_of(survey(400)));
  const Problem problem(parse_model(model), table, {});
  const auto likelihood = Integration(problem.likelihood->setting(), 16).centred_at(problem.start, false, true);
  const auto together = likelihood->losses_by_person(problem.start);
  REQUIRE(together);
  const ChainRule point(problem.design.coordinates(), problem.start, Order::value);
  Person alone(problem.design, likelihood->population());
  for (std::size_t person = 0; person < likelihood->units(); ++person) {
    alone.take_up_in(0, person, 0);
    CHECK(std::abs(together->losses[person] + alone.condition({point, point})) < 1e-11);
  }
}

TEST_CASE("nodes in several dimensions have exactly the moments of the standard normal") {
  constexpr std::size_t count = 256;
  kernels::Arena arena;
  for (const std::size_t variables : {3, 6, 10}) {
    const Nodes nodes = make_nodes(variables, count, variables, nullptr, arena);
    CHECK(std::abs(kernels::normalise_likelihoods(nodes.log_weights, count)) < 1e-12);
    const auto [mean, covariance] = moments_of(nodes.values, variables, count, nodes.log_weights, arena);
    CHECK(mean.norm() < 1e-12);
    CHECK(covariance.isIdentity(1e-12));
  }
}

TEST_CASE("seeds differ by the simulation errors that the results state, and given draws are honoured") {
  const std::string model =
      panel_model("b_x = -1\nb_y = 0.5\ns1 = 1\ns2 = 1.5\ns3 = 2",
                  "@ + (b_x + s1 * z1) * x# + (b_y + s2 * z2) * y# + s3 * z3 * (# == 2)", four_draws);
  const Columns data = simulated(model, 1500);
  const Results exact = fit(model, data, {.draws = 8192});
  CHECK(exact.simulation.draws == 8192);
  for (const std::uint64_t seed : {2, 3, 4}) {
    const Results results = fit(model, data, {.seed = seed});
    REQUIRE(results.converged);
    CHECK(std::abs(results.log_likelihood - exact.log_likelihood) < 5 * results.simulation.error);
    CHECK(results.simulation.error < 0.15);
    for (const Estimate& own : results.parameters) {
      CHECK(std::abs(own.value - named(exact, own.name).value) < 6 * own.simulation_error);
      CHECK(own.simulation_error < 0.05 * own.std_err);
    }
    CHECK(std::abs(predict(results, table_of(data)).log_likelihood - exact.log_likelihood) < 0.5);
  }
}

TEST_CASE("a deviation that is truly 0 is no fault, but two on one term are") {
  const Columns data = survey(2000);
  CHECK(fit(panel_model("b = 0\ns1 = 0\ns2 = 0\ns3 = 0",
                        "@ + (b + s1 * z1) * x# + (0.5 + s2 * z2) * y# + s3 * z3 * (# == 2)", four_draws),
            data)
            .converged);
  const std::string twice = panel_model("b = -1\ns1 = 1\ns2 = 0.5", "@ + (b + s1 * z1 + s2 * z2) * x#", four_draws);
  check_says(to_text(fit(twice, simulated(twice, 2000))), {"s1 and s2 are not identified"});
}

TEST_CASE("statistics of tastes match their closed forms, with their errors") {
  const std::string model =
      panel_model("m = 0\ns = 0.8\nb = 0.5\nl = 1\nt = 1.5", "@ + time * x# + taste * y#", four_draws, R"toml(
      [definitions]
      time = '-exp(m + s * z1)'
      taste = 'b + l * z1 + t * z2'
      [derived]
      a = 'mean(time)'
      a_exact = '-exp(m + s ^ 2 / 2)'
      b2 = 'sd(time) / mean(taste)'
      b_exact = 'exp(m + s ^ 2 / 2) * sqrt(exp(s ^ 2) - 1) / b'
      c = 'quantile(taste, 0.9)'
      c_exact = 'b + 1.2815516 * sqrt(l ^ 2 + t ^ 2)'
      d = 'correlation(taste, log(-time))'
      d_exact = 'l / sqrt(l ^ 2 + t ^ 2)')toml");
  const Results results = fit(model, simulated(model, 2000));
  REQUIRE(results.derived.size() == 8);
  for (std::size_t index = 0; index < 8; index += 2) {
    const Estimate& exact = results.derived[index + 1];
    CAPTURE(exact.name);
    CHECK(std::abs(results.derived[index].value - exact.value) < 0.02 * exact.std_err);
    CHECK(results.derived[index].robust_std_err / exact.robust_std_err == Approx(1).epsilon(0.01));
  }
  CHECK(results.tastes.at(0).mean.value == Approx(results.derived[1].value).epsilon(1e-4));
  check_says(to_html(results), {"Distribution of time"});
  check_says(refusal([&] { (void)parse_model(model + "\ne = 'time'"); }), {"derived.e", "mean(...)"});
  check_says(refusal([&] { (void)parse_model(replaced(model, "+ time *", "+ mean(time) *")); }),
             {"belong in [derived]"});
}

}  // namespace
}  // namespace logsum::testing
