#include "tests/support.hpp"

#include <unistd.h>

#include <algorithm>
#include <numeric>

#include "kernels/targets.hpp"

namespace logsum::testing {

ScratchFile::ScratchFile(std::string_view content) {
  static int count = 0;
  path_ = std::filesystem::temp_directory_path() / fmt::format("logsum-test-{}-{}", getpid(), count++);
  write_file(path_, content);
}

ScratchFile::~ScratchFile() {
  std::error_code ignored;
  std::filesystem::remove(path_, ignored);
}

Table table_of(const Columns& columns) {
  Table table(columns.begin()->second.size());
  for (const auto& [name, cells] : columns) table.add(name, cells);
  return table;
}

Columns survey(std::size_t rows, std::uint64_t seed) {
  Columns columns;
  for (std::size_t row = 0; row < rows; ++row) {
    Dice dice(seed, "survey", row);
    const std::size_t person = row / 5;
    double best = -HUGE_VAL;
    double choice = 0;
    for (int j = 1; j <= 3; ++j) {
      const double x = columns[fmt::format("x{}", j)].emplace_back(dice.lognormal(0, 0.6));
      const double y = columns[fmt::format("y{}", j)].emplace_back(dice.chance(0.4) * dice.normal());
      const double available = columns[fmt::format("av{}", j)].emplace_back(j == 1 ? 1 : dice.chance(0.8));
      const double utility = (j == 1 ? 0 : j == 2 ? 0.3 : -0.2) - x + 0.5 * y - std::log(-std::log(dice.uniform()));
      if (available == 0 || utility < best) continue;
      best = utility;
      choice = j;
    }
    columns["choice"].push_back(choice);
    columns["person"].push_back(static_cast<double>(person));
    columns["w"].push_back(static_cast<double>(1 + person % 3));
    columns["dummy"].push_back(dice.chance(0.3));
  }
  return columns;
}

Columns lengthened(const Columns& wide, bool padded) {
  Columns columns;
  for (std::size_t row = 0; row < wide.at("choice").size(); ++row) {
    for (int j = 1; j <= 3; ++j) {
      if (!padded && wide.at(fmt::format("av{}", j))[row] == 0) continue;
      for (const char* name : {"x", "y", "av"}) columns[name].push_back(wide.at(fmt::format("{}{}", name, j))[row]);
      for (const char* name : {"person", "w", "dummy"}) columns[name].push_back(wide.at(name)[row]);
      columns["situation"].push_back(static_cast<double>(row));
      columns["alt"].push_back(j);
      columns["chosen"].push_back(wide.at("choice")[row] == j ? 1 : 0);
    }
  }
  return columns;
}

Columns shuffled(const Columns& columns) {
  std::vector<std::size_t> order(columns.begin()->second.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [](std::size_t row) { return mix(7, row); });
  Columns result;
  for (const auto& [name, cells] : columns) {
    for (const std::size_t row : order) result[name].push_back(cells[row]);
  }
  return result;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
  return text;
}

std::string survey_model(std::string_view parameters, std::string_view utility, std::string_view rest,
                         std::string_view data) {
  std::string text =
      fmt::format("[data]\nchoice = \"choice\"\n{}\n[parameters]\nasc_b = 0\nasc_c = 0\n{}\n", data, parameters);
  for (const char* name : {"a", "b", "c"}) {
    const std::string id = std::to_string(name[0] - 'a' + 1);
    const std::string own =
        replaced(replaced(std::string(utility), "#", id), "@", id == "1" ? "0" : fmt::format("asc_{}", name));
    text += fmt::format("[alternatives.{0}]\nid = {1}\navailable = \"av{1}\"\nutility = \"{2}\"\n", name, id, own);
  }
  return text.append(rest);
}

Results fit(const std::string& model, const Columns& columns, const Options& options) {
  return estimate(parse_model(model), table_of(columns), options);
}

const Estimate& named(const Results& results, std::string_view name) {
  const auto found = std::ranges::find(results.parameters, name, &Estimate::name);
  REQUIRE(found != results.parameters.end());
  return *found;
}

void check_same(const Results& a, const Results& b) {
  REQUIRE(a.converged);
  REQUIRE(b.converged);
  CHECK(std::abs(a.log_likelihood - b.log_likelihood) < 1e-4);
  for (const Estimate& own : a.parameters) {
    if (own.status != Estimate::Status::estimated) continue;
    CAPTURE(own.name);
    const Estimate& other = named(b, own.name);
    CHECK(std::abs(own.value - other.value) < 0.003 * own.std_err);
    CHECK(other.std_err / own.std_err == doctest::Approx(1).epsilon(1e-3));
    CHECK(other.robust_std_err / own.robust_std_err == doctest::Approx(1).epsilon(1e-3));
  }
}

std::string refusal(const std::function<void()>& work) {
  try {
    work();
  } catch (const InputError& error) {
    return error.what();
  }
  FAIL("the input was accepted");
  return "";
}

void check_says(const std::string& message, std::initializer_list<std::string_view> phrases) {
  for (const std::string_view phrase : phrases)
    CHECK_MESSAGE(message.find(phrase) != std::string::npos, message, " lacks: ", std::string(phrase));
}

void for_each_simd_target(const std::function<void()>& check) {
  for (const std::string& target : kernels::simd_targets()) {
    CAPTURE(target);
    kernels::use_simd_target(target);
    check();
  }
  kernels::use_simd_target("");
}

}  // namespace logsum::testing
