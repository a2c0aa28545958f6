// Abstract models that each stretch the engine in one direction.
#include <fmt/format.h>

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

/// Long data with unlabelled alternatives. With a panel, every taste is normally distributed.
Example make_long(std::size_t alternatives, std::size_t attributes, std::size_t panel_length) {
  Example example{.rows_per_situation = alternatives, .columns = {{"situation"}, {"alternative"}, {"chosen"}}};
  if (panel_length > 0) example.columns.push_back({"person"});
  Parameters parameters(example);
  std::vector<std::string> terms;
  std::string draws = panel_length > 0 ? "\n[draws]\n" : "";
  for (std::size_t k = 1; k <= attributes; ++k) {
    example.columns.push_back({fmt::format("x{}", k)});
    std::string taste = parameters.add(fmt::format("b_{}", k), -0.8, 0.8);
    if (panel_length > 0) {
      taste = fmt::format("({} + {} * z_{})", taste, parameters.add(fmt::format("sd_{}", k), 0.3, 0.7, 0.1), k);
      draws += fmt::format("z_{} = \"normal\"\n", k);
    }
    terms.push_back(fmt::format("{} * x{}", taste, k));
  }
  example.model = fmt::format(
      "[data]\nsituation = \"situation\"\nalternative = \"alternative\"\nchoice = "
      "\"chosen\"\n{}\n{}\n[every_alternative]\n{}{}",
      panel_length > 0 ? "panel = \"person\"\n" : "", parameters.text(), utility(terms), draws);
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
  const auto [example, situations] = name == "dense"               ? std::pair(make_wide(25, 0), 100'000)
                                     : name == "many-parameters"   ? std::pair(make_wide(10, 320), 200'000)
                                     : name == "many-alternatives" ? std::pair(make_long(500, 15, 0), 20'000)
                                                                   : std::pair(make_long(3, 10, 10), 10'000);
  Example named = example;
  named.name = name;
  named.situations = static_cast<std::size_t>(situations);
  return named;
}

}  // namespace logsum::examples
