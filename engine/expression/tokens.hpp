// The words of the expression language.
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace logsum {

struct Token {
  enum class Type : std::uint8_t { number, name, function, text, symbol, end };

  Type type;
  std::string_view text;  ///< Without its quotes.
  std::size_t offset;
  double number = 0;
};

/// Ends with a token of type `end`. The words `and`, `or`, `not` and `in` are symbols. Throws `SyntaxError`.
std::vector<Token> tokenize(std::string_view text);

}  // namespace logsum
