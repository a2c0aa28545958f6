// Rankings, best and worst, and counts, against the single choices that they stand for.
#include "tests/specimens.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;

/// Adds a row of `from` as a single choice among those of its alternatives that are not `taken`.
void add_choice(const Columns& from, std::size_t row, double choice, double sign, double taken, Columns& to) {
  for (int j = 1; j <= 3; ++j) {
    const auto name = [&](const char* stem) { return fmt::format("{}{}", stem, j); };
    for (const char* stem : {"x", "y"}) to[name(stem)].push_back(sign * from.at(name(stem))[row]);
    to[name("av")].push_back(j == taken ? 0 : from.at(name("av"))[row]);
  }
  to["choice"].push_back(choice);
  to["row"].push_back(static_cast<double>(row));
}

Results fit_choices(const Columns& choices, std::string_view keys) {
  Specimen single = specimen("ranking");
  single.keys = "choice = 'choice'\ncluster = 'row'";
  return estimate(single.blank(keys), table_of(choices));
}

TEST_CASE("a ranking is its picks, each among those left, and a missing pick ends it") {
  Columns data = specimen("ranking").data(900);
  Columns choices;
  for (std::size_t row = 0; row < 900; ++row) {
    if (row % 4 == 0) data["second"][row] = NAN;
    add_choice(data, row, data["first"][row], 1, 0, choices);
    if (!std::isnan(data["second"][row])) add_choice(data, row, data["second"][row], 1, data["first"][row], choices);
    for (int j = 1; j <= 3; ++j)
      data[fmt::format("rank{}", j)].push_back(j == data["first"][row] ? 1 : j == data["second"][row] ? 2 : NAN);
  }
  const Results expected = fit_choices(choices, "");
  for (const char* name : {"ranking", "ranks"}) {
    const Results results = estimate(specimen(name).blank(), table_of(data));
    check_same(expected, results);
    CHECK(results.null_log_likelihood == Approx(expected.null_log_likelihood));
    CHECK(results.observations == 900);
  }

  Columns rows = lengthened(data, false);
  for (std::size_t row = 0; row < rows["alt"].size(); ++row)
    rows["rank"].push_back(
        data[fmt::format("rank{}", rows["alt"][row])][static_cast<std::size_t>(rows["situation"][row])]);
  check_same(expected, estimate(specimen("long ranks").blank(), table_of(shuffled(rows))));
}

TEST_CASE("the worst is a choice among those left, with the utilities negated") {
  const Columns data = specimen("best and worst").data(900);
  Columns choices;
  for (std::size_t row = 0; row < 900; ++row) {
    add_choice(data, row, data.at("best")[row], 1, 0, choices);
    if (!std::isnan(data.at("worst")[row]))
      add_choice(data, row, data.at("worst")[row], -1, data.at("best")[row], choices);
  }
  check_same(fit_choices(choices, ""), estimate(specimen("best and worst").blank(), table_of(data)));
}

TEST_CASE("a count is that many choices, in one cluster") {
  const Columns data = specimen("counts").data(900);
  Columns choices;
  for (std::size_t row = 0; row < 900; ++row) {
    for (int j = 1; j <= 3; ++j) {
      const auto count = static_cast<int>(data.at(fmt::format("n{}", j))[row]);
      for (int pick = 0; pick < count; ++pick) add_choice(data, row, j, 1, 0, choices);
    }
  }
  check_same(fit_choices(choices, ""), estimate(specimen("counts").blank(), table_of(data)));
}

TEST_CASE("an outside alternative is a row of its own in every situation") {
  const Columns data = specimen("outside").data(700);
  Columns padded = data;
  std::vector<double> bought(700);
  for (std::size_t row = 0; row < data.at("alt").size(); ++row)
    bought[static_cast<std::size_t>(data.at("situation")[row])] += data.at("chosen")[row];
  for (std::size_t situation = 0; situation < 700; ++situation) {
    for (auto& column : padded) column.second.push_back(0);
    padded["situation"].back() = static_cast<double>(situation);
    padded["chosen"].back() = 1 - bought[situation];
  }
  Specimen inside = specimen("outside");
  inside.parts = "[every_alternative]\nutility = 'b_x * x + b_y * y + b_none * (alt == 0)'";
  check_same(estimate(inside.blank(), table_of(padded)), estimate(specimen("outside").blank(), table_of(data)));
}

TEST_CASE("picks that cannot be are refused with their row") {
  const auto with = [](const char* name, const std::map<std::string, double>& cells) {
    Columns data = specimen(name).data(50);
    for (const char* column : {"av2", "av3"}) data[column][6] = 1;
    for (const auto& [column, value] : cells) data[column][6] = value;
    return refusal([&] { (void)estimate(specimen(name).blank(), table_of(data)); });
  };
  check_says(with("ranking", {{"first", 2}, {"second", 2}}), {"row 7", "'m2'"});
  check_says(with("ranking", {{"first", 1}, {"second", 2}, {"av2", 0}}), {"row 7", "'m2'", "unavailable"});
  check_says(with("ranking", {{"first", 1}, {"second", 9}}), {"row 7", "second = 9"});
  check_says(with("best and worst", {{"best", 3}, {"worst", 3}}), {"row 7", "'m3'"});
  check_says(with("ranks", {{"rank1", 1}, {"rank2", 1}, {"rank3", 2}}), {"row 7", "same rank"});
  check_says(with("ranks", {{"rank1", 1}, {"rank2", 0.5}, {"rank3", 2}}), {"row 7", "0.5"});
  check_says(with("counts", {{"n2", -1}}), {"row 7", "n2 = -1"});
  check_says(with("counts", {{"n2", 4}, {"av2", 0}}), {"row 7", "'m2'", "unavailable"});
}

TEST_CASE("keys that do not go together are refused by name") {
  const auto with = [](const char* name, const char* keys, const char* parts) {
    return refusal([&] { (void)fit(specimen(name).text(keys) + parts, specimen(name).data(50)); });
  };
  check_says(with("ranking", "", "[nests.n]\nlambda = '0.5'\nmembers = ['m2', 'm3']"), {"nests", "ranking"});
  check_says(with("counts", "choice = 'choice'", ""), {"count", "choice"});
  check_says(with("counts", "worst = 'choice'", ""), {"count", "worst"});
  check_says(with("ranks", "", "[every_alternative]\ncount = 'w'"), {"count", "rank"});
}

}  // namespace
}  // namespace logsum::testing
