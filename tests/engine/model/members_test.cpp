// Families of parameters, against the dummies that they stand for.
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;
using Names = std::vector<std::string>;

/// The survey with a column of labels, `purpose`, that follows `w`.
Table with_purposes(const Columns& data, const Names& purposes = {"work", "to school", "leisure"}) {
  std::vector<std::int64_t> codes;
  for (const double w : data.at("w")) codes.push_back(static_cast<std::int64_t>(w) - 1);
  Table table = table_of(data);
  table.add("purpose", codes, purposes);
  return table;
}

Results fit_purposes(std::string_view parameters, std::string_view utility, std::string_view rest = "",
                     std::string_view data = "") {
  return estimate(parse_model(survey_model(parameters, utility, rest, data)), with_purposes(survey(900)));
}

Names names_of(const std::vector<Estimate>& estimates, std::size_t first = 2) {
  Names names;
  for (const Estimate& estimate : std::span(estimates).subspan(first)) names.push_back(estimate.name);
  return names;
}

Results renamed(Results results, const Names& names) {
  REQUIRE(results.parameters.size() == names.size() + 2);
  for (std::size_t k = 0; k < names.size(); ++k) results.parameters[k + 2].name = names[k];
  return results;
}

TEST_CASE("a family is its dummies, wherever it stands") {
  const std::string dummies = "(l * (w == 3) + s * (w == 2) + k * (w == 1))";
  for (const std::string utility :
       {"@ + B * x#", "@ - exp(B) * x#", "@ - x# ^ exp(B) + 0.5 * y#", "@ + (B + 0.5 * z) * x#"}) {
    CAPTURE(utility);
    const char* rest = utility.find('z') == std::string::npos ? "" : "[draws]\nz = 'normal'\n[simulation]\ndraws = 16";
    const Results family = fit_purposes("b = 0", replaced(utility, "B", "b[purpose]"), rest, "panel = 'person'");
    CHECK(names_of(family.parameters) == Names{"b[leisure]", "b[to school]", "b[work]"});
    check_same(renamed(family, {"l", "s", "k"}),
               fit_purposes("l = 0\ns = 0\nk = 0", replaced(utility, "B", dummies), rest, "panel = 'person'"));
  }
}

TEST_CASE("members are the levels that the kept rows and available alternatives have, in ascending order") {
  const auto members = [](const char* utility, const char* data = "") {
    return names_of(fit_purposes("b = 0", utility, "", data).parameters);
  };
  CHECK(members("@ + b[w * 5.5] * x#") == Names{"b[5.5]", "b[11]", "b[16.5]"});
  CHECK(members("@ + b[dummy, w > 1] * x#") == Names{"b[0,0]", "b[0,1]", "b[1,0]", "b[1,1]"});
  CHECK(members("@ + b[purpose] * x#", "keep = 'w != 2'") == Names{"b[leisure]", "b[work]"});
  CHECK(members("@ + b[av#] * x#") == Names{"b[1]"});
  CHECK(members("@ + b[alternative] * x#") == Names{"b[a]", "b[b]", "b[c]"});
  CHECK(members("@ + b[bands(w, 2, 3)] * x#") == Names{"b[below 2]", "b[2 to 3]", "b[from 3]"});
}

TEST_CASE("a base is fixed at the start, starts may be listed, and one member may be named") {
  const Results results = fit_purposes("b = { start = -1, base = 'work' }", "@ + b[purpose] * x#");
  CHECK(named(results, "b[work]").value == -1);
  CHECK(named(results, "b[work]").status == Estimate::Status::fixed);
  CHECK(results.degrees_of_freedom == 4);
  CHECK(named(fit_purposes("b = { start = [-1, -2, -3], fixed = true }", "@ + b[w] * x#"), "b[2]").value == -2);
  check_same(renamed(fit_purposes("b = 0", "@ + if(w == 2, b['work'], b[purpose]) * x#"), {"l", "k"}),
             fit_purposes("l = 0\nk = 0", "@ + if(w == 3, l, k) * x#"));
}

TEST_CASE("a base may hold for every level of one index") {
  const Results results = fit_purposes("b = { base = ['a', '*'] }", "@ + b[alternative, purpose] * dummy");
  CHECK(results.converged);
  CHECK(results.degrees_of_freedom == 2 + 2 * 3);
  check_says(fit_purposes("b = { base = ['a', 'work'] }", "@ + b[alternative, purpose] * dummy").problems.at(0),
             {"not identified"});
}

TEST_CASE("a derived value over a family is a family") {
  const Results results = fit_purposes("b = 0\nc = 0", "@ + b[purpose] * x# + c * y#",
                                       "[derived]\nr = 'c / b[purpose]'\none = \"c / b['work']\"");
  CHECK(names_of(results.derived, 0) == Names{"r[leisure]", "r[to school]", "r[work]", "one"});
  CHECK(results.derived[2].value == Approx(named(results, "c").value / named(results, "b[work]").value));
  CHECK(results.derived[2].robust_std_err == Approx(results.derived[3].robust_std_err));
}

TEST_CASE("a prediction keeps the members whichever levels its data has, and refuses a new one") {
  const Results results = parse_results(to_json(fit_purposes("b = 0", "@ + b[purpose] * x#")));
  const Columns data = survey(900);
  const auto fit_on = [&](const char* keep) {
    return predict(results, with_purposes(data), {.keep = keep}).log_likelihood;
  };
  CHECK(fit_on("w == 1") + fit_on("w > 1") == Approx(results.log_likelihood));
  check_says(refusal([&] {
               (void)predict(results, with_purposes(data, {"work", "shop", "leisure"}));
             }),
             {"row 6", "shop"});
}

TEST_CASE("the pieces of a line add up to it") {
  check_same(fit_purposes("b = 0", "@ + b * x#"),
             fit_purposes("b = 0", "@ + b * (piecewise(x#, 0, 0.7) + piecewise(x#, 0.7, 2) + piecewise(x#, 2))"));
}

TEST_CASE("a family that is misused is refused by name") {
  const auto with = [](const char* parameter, const char* utility) {
    return refusal([&] { (void)fit_purposes(parameter, utility); });
  };
  check_says(with("b = { base = 'wrok' }", "@ + b[purpose] * x#"), {"'wrok'", "work"});
  check_says(with("b = { start = [1, 2] }", "@ + b[purpose] * x#"), {"'b'", "3"});
  check_says(with("b = 0", "@ + b[purpose] * x# + b * y#"), {"'b'", "ind"});
  check_says(with("b = 0", "@ + b[purpose] * x# + b[w, dummy] * y#"), {"'b'", "ind"});
  check_says(with("b = 0", "@ + b[asc_b] * x#"), {"'asc_b'", "cannot be used here"});
  check_says(with("b = { base = 1 }", "@ + b * x#"), {"'b'", "base"});
  check_says(refusal([] { (void)fit(survey_model("b = 0", "@ + b[x#]"), survey(3000)); }), {"'b'", "5,000"});
}

TEST_CASE("a model may extend another, whose keys it replaces") {
  const ScratchFile base(survey_model());
  const std::string extends = fmt::format("extends = '{}'\n", base.path().string());
  const Model model =
      parse_model(extends + "[parameters]\nb_w = 0\n[alternatives.c]\nutility = 'asc_c + b_x * x3 + b_w * w'");
  const std::string whole = replaced(survey_model("b_x = 0\nb_y = 0\nb_w = 0"), "b_y * y3", "b_w * w");
  const Results results = estimate(model, table_of(survey(500)));
  check_same(fit(whole, survey(500)), results);
  CHECK(results.model.text.find("extends") == std::string::npos);

  write_file(base.path(), survey_model("b = 0", "@ + taste * x#",
                                       "[definitions]\ntaste = 'b[w]'\n[derived]\nd = '2 * b[w]'\ne = 'd[w]'"));
  CHECK(fit(extends + "[parameters]\nc = 0\n[definitions]\ntaste = 'c'", survey(500)).derived.empty());

  write_file(base.path(), survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + + * b_y"));
  check_says(refusal([&] { (void)fit(extends, survey(50)); }), {base.path().string(), "line 12"});
  write_file(base.path(), extends);
  check_says(refusal([&] { (void)parse_model(extends); }), {"extends"});
}

}  // namespace
}  // namespace logsum::testing
