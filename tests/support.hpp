// What the tests share: scratch files, small made-up data sets and comparisons.
#pragma once

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "apps/examples/example.hpp"
#include "engine/logsum.hpp"
#include "engine/optimize/finite_sum.hpp"

namespace logsum::testing {

using examples::Dice;

/// A file that lasts as long as the object.
class ScratchFile {
 public:
  explicit ScratchFile(std::string_view content);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

using Columns = std::map<std::string, std::vector<double>>;
Table table_of(const Columns& columns);

/// Choices among a, b and c (ids 1 to 3) in wide form, from a logit with b_x = -1, b_y = 0.5, asc_b = 0.3 and
/// asc_c = -0.2. It has x1 to x3 (positive), y1 to y3, av1 to av3, choice, person (five rows each), w and dummy.
Columns survey(std::size_t rows, std::uint64_t seed = 1);
/// The same with a row for each alternative: situation, alt, chosen, av, x, y and the rest. `padded` keeps unavailable
/// ones.
Columns lengthened(const Columns& wide, bool padded);
Columns shuffled(const Columns& columns);
/// Each row as many times as the column `times` says.
Columns repeated(const Columns& columns, const std::string& times);
/// Labels become the numbers that they read as.
Columns columns_of(const Table& table);

/// A model of `survey`. In `utility`, # stands for the alternative's id and @ for its constant.
std::string survey_model(std::string_view parameters = "b_x = 0\nb_y = 0",
                         std::string_view utility = "@ + b_x * x# + b_y * y#", std::string_view rest = "",
                         std::string_view data = "");

Results fit(const std::string& model, const Columns& columns, const Options& options = {});
const Estimate& named(const Results& results, std::string_view name);

/// The log likelihood, and the estimates and both errors by name, to a thousandth of a standard error or so.
void check_same(const Results& a, const Results& b);

/// The estimates are as far from the starting values of `truth` as their standard errors allow.
void check_recovers(const Results& results, const Model& truth);

/// On 1, 2 and 7 threads.
void check_same_bits_on_any_threads(const Model& model, const Table& table, Options options = {});

/// The gradient and the Hessian against central differences.
void check_derivatives(const optimize::Batch& batch, const optimize::Vector& x);

/// The message of the `InputError` that `work` throws.
std::string refusal(const std::function<void()>& work);
/// The message must hold each of the phrases.
void check_says(const std::string& message, std::initializer_list<std::string_view> phrases);

std::string replaced(std::string text, std::string_view from, std::string_view to);

/// Runs the check on each instruction set that the processor has.
void for_each_simd_target(const std::function<void()>& check);

}  // namespace logsum::testing
