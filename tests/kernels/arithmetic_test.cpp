// Each kernel, on each instruction set, against plain loops and the standard library.
#include <boost/math/distributions/normal.hpp>

#include "engine/optimize/algebra.hpp"
#include "kernels/decimals.hpp"
#include "kernels/draws.hpp"
#include "kernels/elementwise.hpp"
#include "kernels/logit.hpp"
#include "kernels/parallel.hpp"
#include "kernels/products.hpp"
#include "kernels/scan.hpp"
#include "kernels/targets.hpp"
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using doctest::Approx;
using kernels::Operation;
using optimize::Matrix;

double apply_to(Operation operation, double a, double b = 0, double c = 0) {
  kernels::Arena arena;
  double* result = arena.allocate(16);
  kernels::apply(operation, {{{arena.filled(16, a), false}, {arena.filled(8, b), true}, {arena.filled(16, c), false}}},
                 result, 16);
  return result[15];
}

Matrix random_matrix(optimize::Index rows, optimize::Index columns) {
  Dice dice(1, "matrix", static_cast<std::size_t>(rows * columns));
  return Matrix::NullaryExpr(rows, columns, [&] { return dice.normal(); });
}

TEST_CASE("elementwise operations match the standard library, and missing values spread") {
  for_each_simd_target([] {
    for (const double x : {1e-300, 1e-9, 0.3, 1.0, 7.5, 650.0}) {
      CHECK(apply_to(Operation::exp, -x) / std::exp(-x) == Approx(1).epsilon(1e-14));
      CHECK(apply_to(Operation::log, x) == Approx(std::log(x)).epsilon(1e-14));
      CHECK(apply_to(Operation::exprel, -x, 0) == Approx(std::expm1(-x) / -x).epsilon(1e-13));
    }
    for (const double t : {-3.0, -0.5, 0.0, 0.49, 2.0}) {
      for (const double order : {0, 1, 2}) {
        const double slope =
            (apply_to(Operation::exprel, t + 1e-5, order) - apply_to(Operation::exprel, t - 1e-5, order)) / 2e-5;
        CHECK(apply_to(Operation::exprel, t, order + 1) == Approx(slope).epsilon(1e-8));
      }
    }
    CHECK(apply_to(Operation::power, -2, 3) == -8);
    CHECK(std::isnan(apply_to(Operation::log, 0)));
    CHECK(std::isnan(apply_to(Operation::divide, 1, 0)));
    using enum Operation;
    for (const Operation operation :
         {add, multiply, power, min, max, equal, not_equal, less, less_equal, both, either, exp, log, abs, select}) {
      CHECK(std::isnan(apply_to(operation, NAN, 0)));
    }
    CHECK(apply_to(both, 0, NAN) == 0);
    CHECK(apply_to(either, 2, NAN) == 1);
    CHECK(apply_to(select, 0, NAN, 4) == 4);
  });
}

TEST_CASE("the distribution functions keep their digits far in the tails") {
  for_each_simd_target([] {
    for (const long double x : {-130.0L, -37.0L, -8.5L, -1.0L, 0.0L, 0.25L, 5.0L, 30.0L}) {
      CAPTURE(x);
      const auto check = [&](Operation operation, long double exact) {
        CHECK(apply_to(operation, static_cast<double>(x)) ==
              Approx(static_cast<double>(exact)).epsilon(1e-12).scale(1e-300));
      };
      const long double below = std::erfc(-x / std::sqrt(2.0L)) / 2;
      const long double above = std::erfc(x / std::sqrt(2.0L)) / 2;
      check(Operation::normal_cdf, below);
      check(Operation::log_normal_cdf, x > 0 ? std::log1p(-above) : std::log(below));
      check(Operation::inverse_mills, std::exp(-x * x / 2) / std::sqrt(2 * M_PIl) / below);
      check(Operation::logistic, 1 / (1 + std::exp(-x)));
      check(Operation::log_logistic, -std::log1p(std::exp(-x)));
    }
    CHECK(apply_to(Operation::log_gamma, 11, 0) == Approx(std::log(3'628'800)).epsilon(1e-14));
    CHECK(std::isnan(apply_to(Operation::log_gamma, 0, 0)));
  });
}

TEST_CASE("likelihoods become weights to the last digits, however small") {
  for_each_simd_target([] {
    for (double x = -1e-9; x > -2000; x *= 1.37) {
      kernels::Arena arena;
      double* values = arena.filled(8, -HUGE_VAL);
      values[2] = 0;
      values[5] = x;
      kernels::normalise_likelihoods(values, 8);
      CHECK(std::abs(values[5] / values[2] - std::exp(x)) <= 1e-15 * std::exp(x) + 1e-307);
      CHECK(values[0] == 0);
    }
  });
}

TEST_CASE("the weighted cross product matches plain loops for every shape of tile") {
  for_each_simd_target([] {
    for (const std::size_t rows : {8, 72, 1048}) {
      for (std::size_t count = 1; count <= 13; count += rows > 100 ? 6 : 1) {
        const Matrix x = random_matrix(static_cast<optimize::Index>(rows), static_cast<optimize::Index>(count + 1));
        kernels::Arena arena;
        const double* values = arena.copy(std::span(x.data(), static_cast<std::size_t>(x.size()))).data();
        std::vector<kernels::Column> columns;
        for (std::size_t k = 0; k < count; ++k) columns.push_back({values + (k + 1) * rows, count - 1 - k});
        kernels::HalfMatrix product(count);
        optimize::Vector dots = optimize::Vector::Zero(x.cols() - 1);
        kernels::add_cross_product(columns, values, rows, product);
        kernels::add_dot_products(columns, values, rows, dots.data());

        const Matrix reversed = x.rightCols(x.cols() - 1).rowwise().reverse();
        Matrix sum(reversed.cols(), reversed.cols());
        product.write_sum(sum.data());
        CHECK((sum - reversed.transpose() * x.col(0).asDiagonal() * reversed).norm() < 1e-10);
        CHECK((dots - reversed.transpose() * x.col(0)).norm() < 1e-10);
      }
    }
  });
}

TEST_CASE("Cholesky solves and inverts, and refuses what is not positive definite") {
  const auto check = [](optimize::Index size) {
    const Matrix root = random_matrix(size + 30, size);
    const Matrix matrix = optimize::outer_square(root.transpose());
    const optimize::Vector b = root.row(0);
    const auto factor = optimize::Cholesky::of(matrix);
    REQUIRE(factor);
    CHECK((root.transpose() * (root * factor->solve(b)) - b).norm() < 1e-9);
    CHECK((matrix * (factor->inverse() * b) - b).norm() < 1e-9);
    CHECK(!optimize::Cholesky::of(matrix, -matrix(0, 0)));
    CHECK(!optimize::Cholesky::of(matrix, -matrix(size - 1, size - 1)));
    const Matrix filling = optimize::outer_square(random_matrix(size, 3));
    CHECK((optimize::sandwich(matrix, filling) * b).isApprox(matrix * (filling * (matrix * b)), 1e-10));
  };
  for_each_simd_target([&] {
    for (const optimize::Index size : {1, 7, 9, 70, 131}) check(size);
  });
  check(341);
}

TEST_CASE("draws are their distributions' quantiles") {
  for_each_simd_target([] {
    const auto points =
        kernels::tabulate(4096, [](std::size_t index) { return static_cast<std::uint32_t>(mix(0, index)); });
    const kernels::Buffer<double> uniform(4096), normal(4096), triangular(4096);
    kernels::make_draws(kernels::Distribution::uniform, points, 99, 1, uniform.data());
    kernels::make_draws(kernels::Distribution::normal, points, 99, -1, normal.data());
    kernels::make_draws(kernels::Distribution::triangular, points, 99, 1, triangular.data());
    double worst = 0;
    for (std::size_t index = 0; index < points.size(); ++index) {
      const double level = (1 + uniform[index]) / 2;
      const double t = triangular[index];
      worst = std::max({worst, std::abs(normal[index] + quantile(boost::math::normal(), level)),
                        std::abs((1 + 2 * t - t * std::abs(t)) / 2 - level)});
    }
    CHECK(worst < 1e-8);
    CHECK(std::abs(kernels::sum_of(4096, [&](std::size_t index) { return uniform[index]; })) < 150);
  });
}

TEST_CASE("a short decimal gets the bits that strtod gives it, and anything else NaN, whatever follows the cell") {
  const std::string_view alphabet = "01234567890123456789012345678999900--..../:e \xB0\xFF";
  std::string text;
  for (std::size_t index = 0; index < 30'000; ++index) text += alphabet[mix(5, index) % alphabet.size()];
  for_each_simd_target([&] {
    std::size_t numbers = 0;
    for (std::size_t start = 0; start + 64 < text.size(); start += 29) {
      std::vector<std::string_view> cells;
      for (std::size_t index = 0; index < 29; ++index) cells.emplace_back(&text[start + index], (start + index) % 19);
      alignas(kernels::cache_line) std::array<double, kernels::most_decimals> found{};
      kernels::read_decimals(cells, '.', found.data());
      for (std::size_t index = 0; index < cells.size(); ++index) {
        if (std::isnan(found[index])) continue;
        const std::string cell(cells[index]);
        char* end = nullptr;
        const double expected = std::strtod(cell.c_str(), &end);
        if (cell.empty() || *end != 0 ||
            std::bit_cast<std::uint64_t>(expected) != std::bit_cast<std::uint64_t>(found[index]))
          FAIL(cell);
        ++numbers;
      }
    }
    CHECK((numbers > 5'000 || kernels::simd_targets()[0] == "SCALAR"));
  });
}

TEST_CASE("the scan finds every delimiter and nothing past the end") {
  for_each_simd_target([] {
    for (const std::size_t size : {0, 1, 63, 64, 65, 300}) {
      std::string text;
      std::vector<std::uint32_t> expected;
      for (std::uint32_t index = 0; index < size + 64; ++index) {
        text += "a;\n\r;1"[mix(size, index) % 6];
        if (index < size && text.back() != 'a' && text.back() != '1') expected.push_back(index);
      }
      std::vector<std::uint32_t> found(size + 64);
      found.resize(kernels::find_delimiters({text.data(), size}, ';', found.data()));
      CHECK(found == expected);
    }
  });
}

}  // namespace
}  // namespace logsum::testing
