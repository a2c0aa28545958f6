// One prepared problem, fitted many times.
#include "engine/estimation/problem.hpp"

#include <tbb/parallel_for.h>

#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

TEST_CASE("weights that come with a fit act as frequencies in the data do") {
  for (const char* name : {"ranking", "ordered probit", "joint", "latent attitude"}) {
    CAPTURE(std::string(name));
    const Columns data = specimen(name).data(600);
    const Table table = table_of(data);
    const Options options{.draws = 16};
    const Problem plain(specimen(name).truth(), table, options);
    const Problem counted(specimen(name).truth("frequency = 'w - 1'"), table, options);
    std::vector<double> weights;
    for (std::size_t at = 0; at < 600; ++at)
      weights.push_back(data.at("w")[plain.design.observations().first_row(at)] - 1);
    const optimize::Point expected = counted.fit({}).point;
    const optimize::Point found = plain.fit({}, {.weights = weights}).point;
    CHECK(found.loss == doctest::Approx(expected.loss).epsilon(1e-8));
    CHECK((found.x - expected.x).norm() < 1e-3);
  }
}

TEST_CASE("a parameter that a fit holds acts as a fixed one") {
  const Columns data = survey(600);
  const Table table = table_of(data);
  const Problem problem(parse_model(survey_model()), table, {});
  const optimize::Outcome held = problem.fit({}, {.start = Vector::Constant(4, 0.25), .held = {3}});
  CHECK(held.point.x[3] == 0.25);
  const Results fixed = fit(survey_model("b_x = 0\nb_y = { start = 0.25, fixed = true }"), data);
  CHECK(-held.point.loss == doctest::Approx(fixed.log_likelihood).epsilon(1e-8));
}

TEST_CASE("fits side by side have the bits of fits in turn") {
  for (const char* name : {"joint", "latent attitude"}) {
    const Table table = table_of(specimen(name).data(3000));
    const Problem problem(specimen(name).truth(), table, {.draws = 16});
    const auto run = [&](std::size_t k) {
      return problem.fit({.seed = k}, {.start = problem.start * (1 + 0.1 * static_cast<double>(k))}).point.x;
    };
    std::vector<Vector> together(6);
    tbb::parallel_for(std::size_t{0}, together.size(), [&](std::size_t k) { together[k] = run(k); });
    for (std::size_t k = 0; k < together.size(); ++k) CHECK(together[k] == run(k));
  }
}

}  // namespace
}  // namespace logsum::testing
