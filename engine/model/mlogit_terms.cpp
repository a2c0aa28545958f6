#include "engine/model/mlogit_terms.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <optional>
#include <utility>

#include "engine/expression/parse.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/support/text.hpp"

namespace logsum::mlogit {
namespace {

/// The trimmed pieces between those separators that are outside all brackets and quotes.
std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  std::size_t begin = 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size() && depth >= 0; ++at) {
    const char letter = text[at];
    if (letter == '\'' || letter == '"' || letter == '`') {
      at = text.find(letter, at + 1);
      if (at == std::string_view::npos) refuse("In the formula, a quote in {} is never closed.", quote(text));
    } else if (letter == '(' || letter == ')') {
      depth += letter == '(' ? 1 : -1;
    } else if (letter == separator && depth == 0) {
      pieces.push_back(trim(text.substr(begin, at - begin)));
      begin = at + 1;
    }
  }
  if (depth != 0) refuse("In the formula, the brackets of {} do not match.", quote(text));
  pieces.push_back(trim(text.substr(begin)));
  return pieces;
}

/// Whether the words are a single call, such as log(x + 1).
bool is_call(const std::vector<Token>& tokens) {
  if (tokens[0].type != Token::Type::function) return false;
  int depth = 0;
  const auto closing = std::ranges::find_if(tokens, [&](const Token& token) {
    if (token.type != Token::Type::symbol) return false;
    if (token.text == "(") ++depth;
    return token.text == ")" && --depth == 0;
  });
  return tokens.end() - closing == 2;
}

std::optional<std::string_view> argument_of(std::string_view text, std::string_view function) {
  const std::vector<Token> tokens = tokenize(text);
  if (!is_call(tokens) || tokens[0].text != function) return std::nullopt;
  const std::size_t begin = tokens[1].offset + 1;
  return trim(text.substr(begin, text.rfind(')') - begin));
}

bool is_name(const std::vector<Token>& tokens) { return tokens.size() == 2 && tokens[0].type == Token::Type::name; }

Variable parse_variable(std::string_view text) {
  if (text.empty()) refuse("The formula lacks a term beside one of its signs.");
  check_words(text);
  if (const auto inner = argument_of(text, "I")) return {fmt::format("({})", *inner)};
  if (const auto column = argument_of(text, "factor")) {
    if (!is_name(tokenize(*column))) refuse("In the formula, {} needs just the name of a column.", quote(text));
    return {std::string(*column), true};
  }
  const std::vector<Token> tokens = tokenize(text);
  if (!is_name(tokens) && !is_call(tokens)) {
    refuse("In the formula, {0} is not a term. Write arithmetic as I({1}), and an interaction as a:b.", quote(text),
           text);
  }
  return {std::string(text)};
}

struct Part {
  std::vector<Term> terms;
  bool has_zero = false;
  bool has_minus_one = false;
};

Part parse_part(std::string_view text) {
  Part part;
  for (const std::string_view summand : split(text, '+')) {
    const std::vector<std::string_view> pieces = split(summand, '-');
    if (pieces.size() > 2 || (pieces.size() == 2 && pieces[1] != "1"))
      refuse("In the formula, only 1 can be taken away. Write a difference as I({}).", summand);
    const bool is_less_one = pieces.size() == 2;
    part.has_minus_one |= is_less_one;
    part.has_zero |= pieces[0] == "0";
    if (pieces[0] == "0" || pieces[0] == "1" || (is_less_one && pieces[0].empty())) continue;
    Term term;
    for (const std::string_view variable : split(pieces[0], ':')) term.push_back(parse_variable(variable));
    const auto is_repeat = [&](const Term& earlier) { return is_same_term(earlier, term); };
    if (std::ranges::none_of(part.terms, is_repeat)) part.terms.push_back(std::move(term));
  }
  return part;
}

void parse_left_side(std::string_view text, Parts& parts) {
  check_words(text);
  for (const char* mark : {"rank", "count"}) {
    if (const auto argument = argument_of(text, mark)) {
      parts.mark = mark;
      parts.picks.emplace_back(*argument);
      return;
    }
  }
  for (const std::string_view pick : split(text, '+')) parts.picks.emplace_back(argument_of(pick, "I").value_or(pick));
}

std::string without_blanks(std::string text) {
  std::erase_if(text, is_blank);
  return text;
}

}  // namespace

void check_words(std::string_view expression) {
  try {
    tokenize(expression);
  } catch (const SyntaxError& error) {
    refuse("In the formula, at {}: {}", quote(expression), error.problem);
  }
}

bool is_same_term(const Term& a, const Term& b) {
  return std::ranges::is_permutation(a, b, [](const Variable& one, const Variable& other) {
    return one.is_factor == other.is_factor && without_blanks(one.expression) == without_blanks(other.expression);
  });
}

std::vector<Term> parse_terms(std::string_view text) {
  text = trim(text);
  return parse_part(text.starts_with('~') ? text.substr(1) : text).terms;
}

Parts parse_formula(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, '~');
  if (sides.size() != 2 || sides[0].empty())
    refuse("{} is not a formula such as 'choice ~ cost + time | income'.", quote(text));
  Parts parts;
  parse_left_side(sides[0], parts);

  const std::array places{&parts.generic, &parts.personal, &parts.specific};
  const std::vector<std::string_view> written = split(sides[1], '|');
  if (written.size() > places.size()) refuse("A formula has at most three parts, not {}.", written.size());
  for (std::size_t index = 0; index < written.size(); ++index) {
    Part part = parse_part(written[index]);
    // Outside the constants' own part, a 0 alone only holds the place.
    const bool holds_place = part.terms.empty() && places[index] != &parts.personal && written.size() > 1;
    if (part.has_minus_one || (part.has_zero && !holds_place)) parts.has_constants = false;
    *places[index] = std::move(part.terms);
  }
  return parts;
}

}  // namespace logsum::mlogit
