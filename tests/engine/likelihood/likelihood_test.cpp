// Every family's value against plain formulas, and its derivatives against finite differences.
#include "engine/estimation/problem.hpp"
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

const char* const slopes = "b_x = -0.7\nb_y = 0.4\n";
const char* const linear = "@ + b_x * x# + b_y * y#";
const char* const crossed =
    "[nests.p]\nlambda = 'l'\nmembers = { a = '1', b = 'alpha' }\n[nests.q]\nlambda = 'm'\nmembers = { b = '1 - "
    "alpha', c = '1' }\n";
const char* const two_draws = "[draws]\nz = 'normal'\nu = 'triangular'\n[simulation]\ndraws = 27\n";

std::string with_slopes(std::string_view more, std::string_view utility, std::string_view rest = "",
                        std::string_view data = "") {
  return survey_model(fmt::format("{}{}", slopes, more), utility, rest, data);
}

std::map<std::string, std::string> families() {
  const std::string mixed_nest = std::string(two_draws) + crossed;
  return {
      {"logit", with_slopes("", linear, "", "weight = 'w'")},
      {"nested", with_slopes("l = 0.6", linear, "[nests.n]\nlambda = 'l'\nmembers = ['b', 'c']")},
      {"two levels",
       with_slopes("l = 0.4\nmu = 1.3", linear,
                   "[nests.in]\nlambda = 'l'\nmembers = ['b', 'c']\n[nests.out]\nlambda = '1 / mu'\nmembers = ['in']")},
      {"cross-nested", with_slopes("l = 0.5\nm = 0.8\nalpha = 0.3", linear, crossed, "weight = 'w'")},
      {"a shared nest", with_slopes("l = 0.5\nm = 0.8\nalpha = 0.3", linear,
                                    "[nests.in]\nlambda = 'l'\nmembers = ['b', 'c']\n[nests.p]\nlambda = 'm'\nmembers "
                                    "= { a = 'alpha', in = 'alpha' }\n"
                                    "[nests.q]\nlambda = '0.9'\nmembers = { a = '1 - alpha', in = '1 - alpha' }")},
      {"scale", with_slopes("s = 1.4", "if(dummy, s, 1) * (@ + b_x * x# + b_y * y#) + 0.1 * x#")},
      {"Box-Cox through 0", with_slopes("shape = 0", "@ + b_x * boxcox(x#, shape) + b_y * y#")},
      {"powers and kinks",
       with_slopes(
           "p = 0.8",
           "@ + b_x * (x# * dummy) ^ p + sqrt(1 + (b_y * y#) ^ 2) + max(p * x#, 0.9) + abs(b_y - x#) / (p + w)")},
      {"mixed", with_slopes("s = 0.5\nt = 0.3", "@ + (b_x + s * z) * x# + (b_y + t * u) * y#", two_draws)},
      {"lognormal panel", with_slopes("s = 0.5\nt = 0.3", "@ - exp(b_x + s * z + t * u) * (x# + b_y * y#)", two_draws,
                                      "panel = 'person'\nweight = 'w'")},
      {"random shape over nests",
       with_slopes("s = 0.5\nl = 0.5\nm = 0.8\nalpha = 0.3", "@ + b_x * boxcox(x#, s * u) + (b_y + z) * y#", mixed_nest,
                   "panel = 'person'")}};
}

double loss_of(const std::string& model, const Columns& data) {
  const Table table = table_of(data);
  const Problem problem(parse_model(model), table, {});
  return problem.likelihood->whole()->evaluate(problem.start, Order::value).loss;
}

void check_likelihood(const Model& model, const Table& table, const Options& options = {}) {
  for_each_simd_target([&] {
    const Problem problem(model, table, options);
    const Likelihood& likelihood = *problem.likelihood;
    check_derivatives(*likelihood.whole(), problem.start);
    check_derivatives(*likelihood.subset({{1, 4, 5, 20}, {2, 1, 3, 0.5}}), problem.start);
    const Matrix along = likelihood.whole()->evaluate_at_end(problem.start).score_products;
    if (along.size() > 0) CHECK(along.isApprox(likelihood.score_products({{}, problem.start}, false)));
    double parts = 0;
    for (const auto& part : likelihood.parts(2)) parts += part->evaluate(problem.start, Order::value).loss;
    CHECK(parts == doctest::Approx(likelihood.whole()->evaluate(problem.start, Order::value).loss));
  });
}

TEST_CASE("derivatives match finite differences in every family, on every instruction set, whole and sampled") {
  for (const auto& family : families()) {
    CAPTURE(family.first);
    check_likelihood(parse_model(family.second), table_of(survey(150)));
  }
  for (const Specimen& specimen : specimens()) {
    CAPTURE(specimen.name);
    check_likelihood(specimen.truth(), table_of(specimen.data(150)), {.draws = 27});
  }
}

TEST_CASE("derivatives hold across the stretches of 256 in which a person's draws are taken") {
  for (const char* family : {"mixed", "lognormal panel"}) {
    for (const std::size_t draws : {257, 520}) {
      CAPTURE(fmt::format("{} with {}", family, draws));
      check_likelihood(parse_model(families().at(family)), table_of(survey(110)), {.draws = draws});
    }
  }
  check_likelihood(parse_model(families().at("random shape over nests")), table_of(survey(110)), {.draws = 257});
  const Specimen& joint = specimen("latent attitude");
  check_likelihood(joint.truth(), table_of(joint.data(110)), {.draws = 300});
}

TEST_CASE("the cross-nested log likelihood, and so the nested and the multinomial, match the textbook formula") {
  const Columns data = survey(300);
  const auto textbook = [&](double l, double m, double alpha) {
    double loss = 0;
    for (std::size_t row = 0; row < 300; ++row) {
      const auto odds = [&](int j) {
        const auto cell = [&](const char* name) { return data.at(fmt::format("{}{}", name, j))[row]; };
        return cell("av") * std::exp(-0.7 * cell("x") + 0.4 * cell("y"));
      };
      const std::array p{std::pow(odds(1), 1 / l), std::pow(alpha * odds(2), 1 / l), 0.0};
      const std::array q{0.0, std::pow((1 - alpha) * odds(2), 1 / m), std::pow(odds(3), 1 / m)};
      const auto chosen = static_cast<std::size_t>(data.at("choice")[row] - 1);
      const double in_q = q[chosen] > 0 ? q[chosen] * std::pow(q[1] + q[2], m - 1) : 0;
      loss -= std::log((p[chosen] * std::pow(p[0] + p[1], l - 1) + in_q) /
                       (std::pow(p[0] + p[1], l) + std::pow(q[1] + q[2], m)));
    }
    return doctest::Approx(loss).epsilon(1e-12);
  };
  for_each_simd_target([&] {
    CHECK(loss_of(with_slopes("", linear), data) == textbook(1, 1, 0.5));
    CHECK(loss_of(with_slopes("m = 0.6", linear, "[nests.n]\nlambda = 'm'\nmembers = ['b', 'c']"), data) ==
          textbook(1, 0.6, 0));
    for (const double alpha : {0.0, 0.3, 1.0}) {
      CHECK(loss_of(with_slopes(fmt::format("l = 0.5\nm = 0.8\nalpha = {}", alpha), linear, crossed), data) ==
            textbook(0.5, 0.8, alpha));
    }
    CHECK(loss_of(with_slopes("l = 1\nm = 1\nalpha = 0.2", linear, crossed), data) == textbook(1, 1, 0.5));
    CHECK(loss_of(with_slopes("s = 0", "@ + (b_x + s * z * u) * x# + b_y * y#", two_draws, "panel = 'person'"), data) ==
          textbook(1, 1, 0.5));
  });
}

TEST_CASE("a share of 0 or 1 has its one-sided slope") {
  const Table table = table_of(survey(300));
  for (const double alpha : {0.0, 1.0}) {
    for (const double lambda : {0.4, 1.0}) {
      const Problem problem(
          parse_model(with_slopes(fmt::format("l = {0}\nm = {0}\nalpha = {1}", lambda, alpha), linear, crossed)), table,
          {});
      const auto whole = problem.likelihood->whole();
      const double step = alpha == 0 ? 1e-7 : -1e-7;
      const auto at = whole->evaluate(problem.start, Order::hessian);
      const double slope =
          (whole->evaluate(problem.start + step * Vector::Unit(7, 6), Order::value).loss - at.loss) / step;
      CHECK(at.gradient[6] == doctest::Approx(slope).epsilon(1e-4));
    }
  }
}

TEST_CASE("huge utilities, a tiny lambda and long panels stay finite") {
  Columns data = survey(3000);
  const std::string nest = "[nests.n]\nlambda = 'l'\nmembers = ['b', 'c']";
  CHECK(std::isfinite(loss_of(survey_model("b_x = -5000\nb_y = 9000\nl = 0.01", linear, nest), data)));
  for (double& person : data["person"]) person = person < 300 ? 0 : 1;
  const double loss =
      loss_of(with_slopes("s = 0.1", "@ + (b_x + s * z * u) * x# + b_y * y#", two_draws, "panel = 'person'"), data);
  CHECK(loss == doctest::Approx(loss_of(with_slopes("", linear), data)).epsilon(0.02));
}

TEST_CASE("simulation converges on the integral") {
  const Columns data = survey(40);
  double exact = 0;
  for (std::size_t row = 0; row < 40; ++row) {
    double likelihood = 0;
    for (int node = -80; node <= 80; ++node) {
      const double z = node / 10.0;
      const auto odds = [&](double j) {
        return data.at(fmt::format("av{}", j))[row] * std::exp((-0.7 + 0.4 * z) * data.at(fmt::format("x{}", j))[row]);
      };
      likelihood += odds(data.at("choice")[row]) / (odds(1) + odds(2) + odds(3)) * std::exp(-z * z / 2) /
                    std::sqrt(2 * M_PI) / 10;
    }
    exact -= std::log(likelihood);
  }
  CHECK(loss_of(with_slopes("", "@ + (b_x + b_y * z) * x#", "[draws]\nz = 'normal'\n[simulation]\ndraws = 4096"),
                data) == doctest::Approx(exact).epsilon(1e-5));
}

}  // namespace
}  // namespace logsum::testing
