#include "engine/report/packed_covariance.hpp"

#include <bit>
#include <boost/beast/core/detail/base64.hpp>
#include <stdexcept>

namespace logsum::report {

namespace base64 = boost::beast::detail::base64;

static_assert(std::endian::native == std::endian::little);

std::string pack(const Covariance& covariance) {
  std::vector<double> triangle;
  for (std::ptrdiff_t length = 1; const std::vector<double>& row : covariance)
    triangle.insert(triangle.end(), row.begin(), row.begin() + length++);
  std::string text(base64::encoded_size(triangle.size() * sizeof(double)), '\0');
  base64::encode(text.data(), triangle.data(), triangle.size() * sizeof(double));
  return text;
}

Covariance unpack(const std::string& text, std::size_t size) {
  const std::size_t bytes = size * (size + 1) / 2 * sizeof(double);
  std::vector<double> triangle(text.size() / sizeof(double) + 1);
  if (base64::decode(triangle.data(), text.data(), text.size()).first != bytes)
    throw std::length_error("a packed covariance does not fit the parameters");
  Covariance covariance(size, std::vector<double>(size));
  for (std::size_t i = 0, next = 0; i < size; ++i) {
    for (std::size_t j = 0; j <= i; ++j) covariance[i][j] = covariance[j][i] = triangle[next++];
  }
  return covariance;
}

}  // namespace logsum::report
