#include "engine/expression/tokens.hpp"

#include <fast_float/fast_float.h>

#include <array>
#include <cmath>

#include "engine/expression/parse.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Type = Token::Type;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool starts_name(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || static_cast<unsigned char>(c) >= 0x80;
}

// R writes dots in names, as in ic.gc.
constexpr bool continues_name(char c) { return starts_name(c) || is_digit(c) || c == '.'; }

std::string_view word_at(std::string_view rest) {
  std::size_t length = 0;
  while (length < rest.size() && continues_name(rest[length])) ++length;
  return rest.substr(0, length);
}

Token read_word(std::string_view rest, std::size_t offset) {
  const std::string_view word = word_at(rest);
  if (word == "and" || word == "or" || word == "not" || word == "in") return {Type::symbol, word, offset};
  if (word == "true" || word == "false") return {Type::number, word, offset, word == "true" ? 1.0 : 0.0};
  const std::size_t next = rest.find_first_not_of(' ', word.size());
  return {next != std::string_view::npos && rest[next] == '(' ? Type::function : Type::name, word, offset};
}

Token read_number(std::string_view rest, std::size_t offset) {
  double value = 0;
  const auto [end, error] = fast_float::from_chars(rest.begin(), rest.end(), value);
  if (error != std::errc() || !std::isfinite(value) || (end != rest.end() && continues_name(*end))) {
    throw SyntaxError{offset, fmt::format("{} is not a number. A product needs *, and a column name that starts with a "
                                          "digit needs `backquotes`.",
                                          quote(word_at(rest)))};
  }
  return {Type::number, {rest.begin(), end}, offset, value};
}

Token read_symbol(std::string_view rest, std::size_t offset) {
  // Those that other packages' users will try.
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> foreign{
      {{"**", "^"}, {"<>", "!="}, {"&", "and"}, {"|", "or"}, {"!", "not"}, {"=", "=="}}};
  for (const std::string_view symbol : {"==", "!=", "<=", ">="}) {
    if (rest.starts_with(symbol)) return {Type::symbol, symbol, offset};
  }
  for (const auto& [theirs, ours] : foreign) {
    if (rest.starts_with(theirs)) throw SyntaxError{offset, fmt::format("write '{}' for '{}'.", ours, theirs)};
  }
  if (std::string_view("+-*/^<>(),[]").find(rest[0]) == std::string_view::npos) {
    throw SyntaxError{offset, fmt::format("{} has no meaning in an expression.", quote(rest.substr(0, 1)))};
  }
  return {Type::symbol, rest.substr(0, 1), offset};
}

}  // namespace

std::vector<Token> tokenize(std::string_view text) {
  std::vector<Token> tokens;
  for (std::size_t offset = 0; offset < text.size();) {
    const std::string_view rest = text.substr(offset);
    if (is_blank(rest[0])) {
      ++offset;
    } else if (rest[0] == '#') {
      offset += std::min(rest.find('\n'), rest.size());
    } else if (rest[0] == '\'' || rest[0] == '"' || rest[0] == '`') {
      const std::size_t closing = rest.find(rest[0], 1);
      if (closing == std::string_view::npos) throw SyntaxError{offset, "this quote is never closed."};
      tokens.push_back({rest[0] == '`' ? Type::name : Type::text, rest.substr(1, closing - 1), offset});
      offset += closing + 1;
    } else {
      const auto read = starts_name(rest[0])                  ? read_word
                        : is_digit(rest[0]) || rest[0] == '.' ? read_number
                                                              : read_symbol;
      offset += tokens.emplace_back(read(rest, offset)).text.size();
    }
  }
  tokens.push_back({Type::end, {}, text.find_last_not_of(" \t\r\n") + 1});
  return tokens;
}

}  // namespace logsum
