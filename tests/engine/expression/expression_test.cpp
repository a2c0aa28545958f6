#include "engine/expression/bind.hpp"
#include "engine/expression/parse.hpp"
#include "engine/expression/separate.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

/// On a row with x = 3, gap missing, mode = "Car" and other = "car ". The names a and b are parameters.
struct Row {
  Graph graph;
  Table table = table_of({{"x", {3}}, {"gap", {NAN}}, {"code", {-1}}, {"two words", {5}}});

  Row() {
    const std::vector<std::int64_t> codes{0};
    table.add("mode", codes, std::vector<std::string>{"Car"});
    table.add("other", codes, std::vector<std::string>{"car "});
  }

  NodeId parse(std::string_view text) {
    return parse_expression(text, graph, [&](std::string_view name, std::size_t /*offset*/) {
      return name == "a" || name == "b" ? graph.leaf(Kind::parameter, name == "a" ? 0 : 1) : graph.column(name);
    });
  }

  double value(NodeId root) {
    return Binding(graph, {&root, 1}, {}, table, {{"code", {"-1"}}}).evaluate({&root, 1}, 0)[0];
  }
};

double value_of(std::string_view text) {
  Row row;
  return row.value(row.parse(text));
}

TEST_CASE("expressions follow the usual rules") {
  const std::map<std::string, double> cases{{"1 + 2 * x ^ 2", 19},
                                            {"-x ^ 2", -9},
                                            {"2 ^ x ^ 2", 512},
                                            {"2 ^ -1", 0.5},
                                            {"12 / x / 2", 2},
                                            {"10 - x - 1", 6},
                                            {"not x == 2 and x > 1 or 0", 1},
                                            {"x in (1, 3)", 1},
                                            {"x not in (1, 3)", 0},
                                            {"x >= 3", 1},
                                            {"min(x, 7, 2) + max(x, 1)", 5},
                                            {"`two words` # a comment\n + X", 8},
                                            {"mode == 'car'", 1},
                                            {"mode in ('bus', 'tram')", 0},
                                            {"mode == other", 1},
                                            {"mode == 'car' and other == 'CAR'", 1},
                                            {"(mode == 'Car') - (mode == 'car')", 1},
                                            {"if(x > 5, 'bus', 'car') == mode", 1},
                                            {"boxcox(x, 2)", 4},
                                            {"boxcox(x, 0) - log(x)", 0},
                                            {"sqrt(abs(-x * 3))", 3}};
  for (const auto& entry : cases) CHECK_MESSAGE(value_of(entry.first) == doctest::Approx(entry.second), entry.first);
}

TEST_CASE("a missing value spreads until something stops it") {
  for (const char* text : {"0 * gap", "gap > 1", "gap == 'car'", "gap and 0", "1 and gap", "if(gap, 1, 1)", "code + 1",
                           "mode + 1", "mode == 1", "log(x - 3)", "gap ^ 0"}) {
    CHECK_MESSAGE(std::isnan(value_of(text)), text);
  }
  for (const char* text :
       {"missing(gap)", "missing(code)", "not missing(mode)", "if(x, 1, gap)", "not (x < 1 and gap)", "x or gap"})
    CHECK_MESSAGE(value_of(text) == 1, text);
}

TEST_CASE("a syntax error is placed at its spot") {
  const std::map<std::string, std::size_t> cases{{"x +", 3},       {"x + * 2", 4},   {"(x + 1", 6},
                                                 {"x 2", 2},       {"x ** 2", 2},    {"lg(x)", 0},
                                                 {"1 < x < 4", 6}, {"2x", 0},        {"x + 'car'", 4},
                                                 {"x == 'car", 5}, {"log(x, 2)", 0}, {std::string(5000, '('), 201}};
  for (const auto& entry : cases) {
    std::size_t offset = SIZE_MAX;
    try {
      value_of(entry.first);
    } catch (const SyntaxError& error) {
      offset = error.offset;
    }
    CHECK_MESSAGE(offset == entry.second, entry.first.substr(0, 20));
  }
}

TEST_CASE("a linear utility comes down to parameters times columns, however it is written") {
  for (const char* text :
       {"a * x - 2 * b", "(a * 6 * x - (b + b) * 6) / 6", "-(2 * b - x * a)", "if(x > 1, (a - b) * x + b, a)"}) {
    CAPTURE(text);
    Row row;
    const NodeId root = row.parse(text);
    const Separated form = separate(row.graph, {&root, 1})[0];
    CHECK(form.remainder == Graph::zero);
    REQUIRE(form.columns.size() == 2);
    CHECK(row.value(form.columns.at(row.parse("a"))) == doctest::Approx(3));
    CHECK(row.value(form.columns.at(row.parse("b"))) == doctest::Approx(-2));
  }
}

TEST_CASE("chained definitions do not blow up") {
  const auto chain = [](int length, const char* first, const char* link) {
    std::string text = fmt::format("[definitions]\nd{} = \"{}\"\n", length, first);
    for (int index = 0; index < length; ++index)
      text += fmt::format("d{} = \"{}\"\n", index, replaced(link, "?", fmt::format("d{}", index + 1)));
    return fit(survey_model("b_x = 0\nb_y = 0", "@ + b_x * x# + y# * d0", text), survey(200));
  };
  const Results plain = fit(survey_model(), survey(200));
  check_same(plain, chain(5000, "b_y", "(? + ?) / 2"));
  check_same(plain, chain(60, "b_y * av1",
                          "? * (b_x ^ 2 + av1) / (b_x ^ 2 + 1) / 2 + ? * (b_y ^ 2 + av1) / (b_y ^ 2 + 1) / 2"));
}

}  // namespace
}  // namespace logsum::testing
