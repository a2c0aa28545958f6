// Abstract models that each stretch the engine in one direction.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "apps/examples/example.hpp"

namespace logsum::examples {
namespace {

/// Collects a model's parameters and their true values.
class Parameters {
 public:
  explicit Parameters(Example& example) : example_(example) {}

  std::string add(const std::string& name, double low, double high, double start = 0) {
    text_ += fmt::format("{} = {}\n", name, start);
    example_.truth.push_back(rounded(Dice(0, name, 0).uniform(low, high), 2));
    return name;
  }

  /// With a member for each value of the index from 1 to `count`, up to `size` either way.
  std::string add_family(const std::string& name, const std::string& index, std::size_t count, double size) {
    text_ += name + " = 0\n";
    for (std::size_t level = 1; level <= count; ++level) {
      const double value = rounded(Dice(0, fmt::format("{}_{}{}", name, index, level), 0).uniform(-size, size), 2);
      example_.true_members[name].push_back({{std::to_string(level)}, value});
    }
    return fmt::format("{}[{}]", name, index);
  }

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  Example& example_;
  std::string text_ = "[parameters]\n";
};

std::string utility(const std::vector<std::string>& terms) {
  return fmt::format("utility = \"\"\"\n    {}\n\"\"\"\n", fmt::join(terms, "\n  + "));
}

/// Wide data. With zones, every alternative but the first has a constant for each.
Example make_wide(std::size_t attributes, std::size_t zones) {
  constexpr std::size_t alternatives = 4;
  Example example{.columns = {{"choice"}, {"zone"}}};
  Parameters parameters(example);
  std::string sections;
  for (std::size_t j = 1; j <= alternatives; ++j) {
    std::vector<std::string> terms;
    for (std::size_t k = 1; k <= attributes; ++k) {
      example.columns.push_back({fmt::format("x{}_{}", j, k)});
      terms.push_back(fmt::format("{} * x{}_{}", parameters.add(fmt::format("b{}_{}", j, k), -0.4, 0.4), j, k));
    }
    if (j > 1 && zones > 0) terms.push_back(parameters.add_family(fmt::format("asc{}", j), "zone", zones, 0.3));
    sections += fmt::format("\n[alternatives.option{0}]\nid = {0}\n{1}", j, utility(terms));
  }
  example.model = "[data]\nchoice = \"choice\"\n\n" + parameters.text() + sections;
  example.make_row = [zones, width = example.columns.size()](std::uint64_t seed, std::size_t row) {
    Dice dice(seed, "row", row);
    std::vector<double> cells{0, static_cast<double>(1 + mix(seed, row) % std::max<std::size_t>(zones, 1))};
    const double common = dice.normal(0, 0.5);
    while (cells.size() < width) cells.push_back(rounded(dice.normal(common, 1), 4));
    return cells;
  };
  return example;
}

enum class Tastes : std::uint8_t { fixed, independent, correlated, by_class };
constexpr std::size_t classes = 8;

std::string taste_of(Tastes tastes, std::size_t k, Parameters& parameters) {
  const std::string name = fmt::format("b_{}", k);
  if (tastes == Tastes::by_class) return parameters.add_family(name, "class", classes, 1.5);
  std::string sum = parameters.add(name, -0.8, 0.8);
  if (tastes == Tastes::fixed) return sum;
  sum += fmt::format(" + {} * z_{}", parameters.add(fmt::format("sd_{}", k), 0.3, 0.7, 0.1), k);
  for (std::size_t j = 1; tastes == Tastes::correlated && j < k; ++j)
    sum += fmt::format(" + {} * z_{}", parameters.add(fmt::format("l_{}_{}", k, j), -0.25, 0.25), j);
  return "(" + sum + ")";
}

/// Long data with unlabelled alternatives. Tastes that vary do so between people who choose ten times.
Example make_long(std::size_t alternatives, std::size_t attributes, Tastes tastes) {
  const std::size_t panel_length = tastes == Tastes::fixed ? 0 : 10;
  const bool has_draws = tastes == Tastes::independent || tastes == Tastes::correlated;
  Example example{.rows_per_situation = alternatives, .columns = {{"situation"}, {"alternative"}, {"chosen"}}};
  if (panel_length > 0) example.columns.push_back({"person"});
  Parameters parameters(example);
  std::vector<std::string> terms;
  std::string mixture = has_draws ? "\n[draws]\n" : "";
  for (std::size_t k = 1; k <= attributes; ++k) {
    example.columns.push_back({fmt::format("x{}", k)});
    terms.push_back(fmt::format("{} * x{}", taste_of(tastes, k, parameters), k));
    if (has_draws) mixture += fmt::format("z_{} = \"normal\"\n", k);
  }
  if (tastes == Tastes::by_class) {
    mixture = fmt::format("\n[classes]\ncount = {}\n", classes);
    for (std::size_t number = 0; number < classes; ++number)
      example.true_members["class_constant"].push_back(
          {{std::to_string(number + 1)}, rounded(0 - 0.2 * static_cast<double>(number), 1)});
  }
  example.model = fmt::format(
      "[data]\nsituation = \"situation\"\nalternative = \"alternative\"\nchoice = "
      "\"chosen\"\n{}\n{}\n[every_alternative]\n{}{}",
      panel_length > 0 ? "panel = \"person\"\n" : "", parameters.text(), utility(terms), mixture);
  example.make_row = [=, width = example.columns.size()](std::uint64_t seed, std::size_t row) {
    Dice dice(seed, "row", row);
    const auto ordinal = [](std::size_t index) { return static_cast<double>(index + 1); };
    std::vector<double> cells{ordinal(row / alternatives), ordinal(row % alternatives), 0};
    if (panel_length > 0) cells.push_back(ordinal(row / alternatives / panel_length));
    while (cells.size() < width) cells.push_back(rounded(dice.uniform(-1.7, 1.7), 3));
    return cells;
  };
  return example;
}

}  // namespace

Example make_shape(const std::string& name) {
  const auto sized = [&](Example example, std::size_t situations) {
    example.name = name;
    example.situations = situations;
    return example;
  };
  if (name == "dense") return sized(make_wide(25, 0), 100'000);
  if (name == "many-parameters") return sized(make_wide(10, 320), 200'000);
  if (name == "many-alternatives") return sized(make_long(500, 15, Tastes::fixed), 20'000);
  if (name == "many-classes") return sized(make_long(3, 6, Tastes::by_class), 1'000'000);
  return sized(make_long(3, 10, name == "many-tastes" ? Tastes::independent : Tastes::correlated), 10'000);
}

}  // namespace logsum::examples
