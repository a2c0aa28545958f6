#include "tests/support.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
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

Columns repeated(const Columns& columns, const std::string& times) {
  Columns result;
  for (const auto& [name, cells] : columns) {
    for (std::size_t row = 0; row < cells.size(); ++row)
      result[name].insert(result[name].end(), static_cast<std::size_t>(columns.at(times)[row]), cells[row]);
  }
  return result;
}

Columns columns_of(const Table& table) {
  Columns columns;
  for (const Table::Column& column : table.columns()) {
    for (const double cell : std::span(column.cells, table.rows())) {
      const auto label = table.label_index(cell);
      columns[column.name].push_back(label ? table.labels()[*label].number : cell);
    }
  }
  return columns;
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

void check_recovers(const Results& results, const Model& truth) {
  REQUIRE(results.converged);
  double squares = 0;
  double count = 0;
  const auto compare = [&](const std::string& name, double value) {
    const Estimate& estimate = named(results, name);
    if (estimate.status == Estimate::Status::fixed) return;
    const double distance = (estimate.value - value) / estimate.std_err;
    CHECK_MESSAGE(std::abs(distance) < 5, name);
    squares += distance * distance;
    ++count;
  };
  for (const Model::Parameter& parameter : truth.parameters) {
    for (std::size_t k = 0; k < parameter.starts.size(); ++k)
      compare(fmt::format("{}[{}]", parameter.name, k + 1), parameter.starts[k]);
    if (parameter.members.empty() && parameter.starts.empty()) compare(parameter.name, parameter.start);
    for (const Model::Member& member : parameter.members)
      compare(fmt::format("{}[{}]", parameter.name, fmt::join(member.levels, ",")), member.start);
  }
  CHECK(squares / count < 1.5 + 6 * std::sqrt(2 / count));
}

void check_same_bits_on_any_threads(const Model& model, const Table& table, Options options) {
  options.threads = 1;
  const Results one = estimate(model, table, options);
  for (const std::size_t threads : {2, 7}) {
    options.threads = threads;
    const Results many = estimate(model, table, options);
    CHECK(many.threads == threads);
    CHECK(many.log_likelihood == one.log_likelihood);
    CHECK(std::ranges::equal(many.parameters, one.parameters, {}, &Estimate::value, &Estimate::value));
    const auto bits = [](double value) { return std::bit_cast<std::uint64_t>(value); };  // NaN is then equal to itself.
    const auto same_row = [&](const auto& a, const auto& b) { return std::ranges::equal(a, b, {}, bits, bits); };
    CHECK(std::ranges::equal(many.robust_covariance, one.robust_covariance, same_row));
  }
}

void check_derivatives(const optimize::Batch& batch, const optimize::Vector& x) {
  using optimize::Order;
  constexpr double step = 1e-6;
  const optimize::Evaluation exact = batch.evaluate(x, Order::hessian);
  REQUIRE(exact.has(Order::hessian));
  for (optimize::Index k = 0; k < x.size(); ++k) {
    const optimize::Vector shift = step * optimize::Vector::Unit(x.size(), k);
    const auto up = batch.evaluate(x + shift, Order::gradient);
    const auto down = batch.evaluate(x - shift, Order::gradient);
    CHECK(exact.gradient[k] == doctest::Approx((up.loss - down.loss) / (2 * step)).epsilon(1e-6));
    CHECK((exact.hessian.col(k) - (up.gradient - down.gradient) / (2 * step)).norm() < 1e-6 * exact.hessian.norm());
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
