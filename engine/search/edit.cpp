#include "engine/search/edit.hpp"

#include <algorithm>
#include <utility>

#include "engine/expression/parse.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/support/text.hpp"

namespace logsum::searching {
namespace {

class Tokens {
 public:
  explicit Tokens(std::string_view text) : text_(text), tokens_(tokenize(text)) {}

  [[nodiscard]] std::size_t size() const { return tokens_.size() - 1; }
  [[nodiscard]] bool is_name(std::size_t at) const { return tokens_[at].type == Token::Type::name; }
  [[nodiscard]] std::string_view word(std::size_t at) const { return tokens_[at].text; }
  [[nodiscard]] bool is(std::size_t at, std::initializer_list<std::string_view> symbols) const {
    return at < size() && tokens_[at].type == Token::Type::symbol && std::ranges::count(symbols, word(at)) > 0;
  }

  // Offsets in the text.
  [[nodiscard]] std::size_t begin(std::size_t at) const { return tokens_[at].offset; }
  [[nodiscard]] std::size_t end(std::size_t at) const {
    const bool is_quoted = word(at).data() != text_.data() + begin(at);
    return begin(at) + word(at).size() + (is_quoted ? 2 : 0);
  }
  [[nodiscard]] std::string between(std::size_t first, std::size_t last) const {
    return std::string(text_.substr(begin(first), end(last) - begin(first)));
  }

  /// The other end of the brackets that begin or end here, or else the token itself.
  [[nodiscard]] std::size_t across(std::size_t at) const {
    const std::ptrdiff_t direction = depth_change(at);
    for (std::ptrdiff_t depth = direction; depth != 0; depth += depth_change(at)) at += direction;
    return at;
  }

  /// The first and the last token of the product that a token is a factor of.
  [[nodiscard]] std::pair<std::size_t, std::size_t> product_around(std::size_t at) const {
    std::size_t first = at;
    while (first > 0 && !is(first - 1, {"(", "["}) && !divides_terms(first - 1)) first = across(first - 1);
    std::size_t last = at;
    while (last + 1 < size() && !is(last + 1, {")", "]"}) && !divides_terms(last + 1)) last = across(last + 1);
    return {first, last};
  }

  /// Whether the product is 0 if the token is.
  [[nodiscard]] bool is_factor(std::size_t at) const {
    std::size_t signs = at;
    while (signs > 0 && is_sign(signs - 1)) --signs;
    return !is(at + 1, {"^", "["}) && (signs == 0 || !is(signs - 1, {"/", "^"}));
  }

 private:
  [[nodiscard]] std::ptrdiff_t depth_change(std::size_t at) const {
    return (is(at, {"(", "["}) ? 1 : 0) - (is(at, {")", "]"}) ? 1 : 0);
  }
  [[nodiscard]] bool is_sign(std::size_t at) const {
    const bool follows_operand = at > 0 && (tokens_[at - 1].type != Token::Type::symbol || is(at - 1, {")", "]"}));
    return is(at, {"+", "-"}) && !follows_operand;
  }
  [[nodiscard]] bool divides_terms(std::size_t at) const {
    return tokens_[at].type == Token::Type::symbol && !is(at, {"*", "/", "^", "(", ")", "[", "]"}) && !is_sign(at);
  }

  std::string_view text_;
  std::vector<Token> tokens_;
};

/// A line that this leaves blank goes too.
std::string without_term(const std::string& text, const Tokens& tokens, std::size_t first, std::size_t last) {
  const bool is_added = first > 0 && tokens.is(first - 1, {"+", "-"});
  const std::string before = text.substr(0, tokens.begin(is_added ? first - 1 : first));
  if (tokens.is(last + 1, {"+", "-"})) {
    const bool needs_operator = is_added || tokens.is(last + 1, {"-"});
    return before + text.substr(tokens.begin(needs_operator ? last + 1 : last + 2));
  }
  std::string after = text.substr(tokens.end(last));
  if (!is_added) return before + "0" + after;
  const std::string kept = before.substr(0, before.find_last_not_of(" \t") + 1);
  if (kept.ends_with('\n') && after.starts_with('\n')) after.erase(0, 1);
  return kept + after;
}

void add_utilities(Model::Choice& choice, std::vector<Formula*>& formulas) {
  const auto add = [&](Model::Alternative& alternative) {
    if (alternative.utility) formulas.push_back(&*alternative.utility);
    for (auto& key : alternative.keys) formulas.push_back(&key.second);
  };
  add(choice.every);
  std::ranges::for_each(choice.alternatives, add);
  for (auto& key : choice.keys) formulas.push_back(&key.second);
}

}  // namespace

std::string replace_uses(const std::string& text, const std::function<std::string(const Use&)>& replacement) {
  const Tokens tokens(text);
  std::string changed;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens.is_name(at)) continue;
    const std::size_t last = tokens.is(at + 1, {"["}) ? tokens.across(at + 1) : at;
    Use use{std::string(tokens.word(at)), {}, tokens.between(at, last)};
    for (std::size_t first = at + 2, next = first; next <= last; ++next) {
      if (next < last && !tokens.is(next, {","})) {
        next = tokens.across(next);
        continue;
      }
      use.indices.push_back(tokens.between(first, next - 1));
      first = next + 1;
    }
    if (const std::string other = replacement(use); !other.empty()) {
      changed += text.substr(copied, tokens.begin(at) - copied) + other;
      copied = tokens.end(last);
    }
    at = last;
  }
  return changed + text.substr(copied);
}

std::string without_terms_of(std::string text, std::string_view name) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const Tokens tokens(text);
    for (std::size_t at = 0; !has_changed && at < tokens.size(); ++at) {
      if (!tokens.is_name(at) || tokens.word(at) != name || !tokens.is_factor(at)) continue;
      const auto [first, last] = tokens.product_around(at);
      text = without_term(text, tokens, first, last);
      has_changed = true;
    }
  }
  return text;
}

std::vector<Formula*> indices_of(Model::Outcome& outcome) {
  std::vector<Formula*> formulas;
  add_utilities(outcome.choice, formulas);
  for (auto& [key, own] : outcome.keys) {
    if (key == "levels" || key == "observed") continue;
    for (Formula& formula : own) formulas.push_back(&formula);
  }
  return formulas;
}

std::vector<Formula*> indices_of(Model& model) {
  std::vector<Formula*> formulas;
  add_utilities(model.choice, formulas);
  for (Model::Outcome& outcome : model.outcomes) std::ranges::copy(indices_of(outcome), std::back_inserter(formulas));
  if (model.classes.count > 0) formulas.push_back(&model.classes.membership);
  return formulas;
}

std::set<std::string> names_reached(const Model& model, const std::vector<Formula*>& formulas) {
  std::set<std::string> names;
  std::vector<const Formula*> waiting(formulas.begin(), formulas.end());
  while (!waiting.empty()) {
    const Formula* formula = waiting.back();
    waiting.pop_back();
    for (const std::string_view name : names_in(formula->text)) {
      if (!names.emplace(name).second) continue;
      const auto definition = std::ranges::find(model.definitions, name, &Model::Named::name);
      if (definition != model.definitions.end()) waiting.push_back(&definition->formula);
    }
  }
  return names;
}

}  // namespace logsum::searching
