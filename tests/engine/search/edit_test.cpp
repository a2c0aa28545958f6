#include "engine/search/edit.hpp"

#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using namespace searching;

TEST_CASE("a term goes from any place in a sum, and the rest stays as it was written") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"b", "0"},
      {"b * x + a", "a"},
      {"b * x - a", "- a"},
      {"a - x * b / y + c", "a + c"},
      {"a + -b * log(x + 1)", "a"},
      {"s * (a + b * x) + exp(b)", "s * (a) + exp(0)"},
      {"  a  # first\n+ b * x  # second\n+ c\n", "  a  # first\n+ c\n"},
      {"    a\n  + `b` * (x == '+')\n", "    a\n"},
      {"x / b + x ^ -b + b ^ 2 + bb", "x / b + x ^ -b + b ^ 2 + bb"}};
  for (const auto& [before, after] : cases) CHECK(without_terms_of(before, "b") == after);
}

TEST_CASE("a use of a name is found with its indices, and not in a text, a comment or a function") {
  std::vector<Use> uses;
  const auto replace = [&](const Use& use) {
    if (use.name == "b") uses.push_back(use);
    return use.name == "b" ? "c" : "";
  };
  CHECK(replace_uses("b[bands(x, 1, 2), 'b'] * (y == 'b') + `b`  # b", replace) == "c * (y == 'b') + c  # b");
  REQUIRE(uses.size() == 2);
  CHECK(uses[0].indices == std::vector<std::string>{"bands(x, 1, 2)", "'b'"});
  CHECK(uses[1].text == "`b`");
}

}  // namespace
}  // namespace logsum::testing
