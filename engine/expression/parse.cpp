// A recursive-descent parser. From loosest to tightest: or, and, not, comparisons and in, + -, * /, signs, ^.
#include "engine/expression/parse.hpp"

#include <algorithm>

#include "engine/expression/functions.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/support/text.hpp"
#include "engine/table/dates.hpp"

namespace logsum {
namespace {

using Type = Token::Type;

class Parser {
 public:
  Parser(std::string_view text, Graph& graph, const Resolver& resolve, const Subscriber& subscribe)
      : tokens_(tokenize(text)), graph_(graph), resolve_(resolve), subscribe_(subscribe) {}

  NodeId parse(bool may_be_text) {
    const Value value = disjunction();
    if (peek().type != Type::end) {
      fail(peek().text == ")" ? "this bracket closes nothing." : "an operator such as + or * is missing before this.");
    }
    return may_be_text ? value.node : number(value);
  }

 private:
  using Value = Argument;

  [[nodiscard]] const Token& peek() const { return tokens_[next_]; }
  [[noreturn]] void fail(std::string problem) const { throw SyntaxError{peek().offset, std::move(problem)}; }

  bool take(std::string_view symbol) {
    const bool found = peek().type == Type::symbol && peek().text == symbol;
    if (found) ++next_;
    return found;
  }

  void expect(std::string_view symbol) {
    if (!take(symbol)) fail(fmt::format("'{}' is missing here.", symbol));
  }

  [[nodiscard]] bool is_text(NodeId id) const { return graph_[id].is_text; }

  [[nodiscard]] NodeId number(Value value) const { return require_number(graph_, value); }

  Value binary(Operation operation, Value a, Value b) {
    return {graph_.apply(operation, number(a), number(b)), a.offset};
  }

  /// Against a number, a column must hold numbers. Against text or another column, it may hold text.
  NodeId equality(Operation operation, NodeId a, NodeId b) {
    const auto may_hold_text = [&](NodeId id) {
      return graph_[id].kind == Kind::column || graph_[id].kind == Kind::alternative;
    };
    const bool of_labels = is_text(a) || is_text(b) || (may_hold_text(a) && may_hold_text(b));
    return of_labels ? graph_.apply(operation, graph_.as_label(a), graph_.as_label(b)) : graph_.apply(operation, a, b);
  }

  [[nodiscard]] std::optional<double> date_of(NodeId id) const {
    return graph_[id].kind == Kind::text ? parse_date(graph_.texts()[graph_[id].index]) : std::nullopt;
  }

  /// Against a date, a column must hold dates. Two columns may hold numbers or dates.
  NodeId ordering(Operation operation, Value a, Value b) {
    const auto as_date = [&](Value value) {
      const std::optional<double> date = date_of(value.node);
      const NodeId read = date ? graph_.constant(*date) : graph_.read_as(Kind::date, number(value));
      if (!date && read == value.node)
        throw SyntaxError{value.offset, "only a column of dates can be compared with a date."};
      return read;
    };
    if (date_of(a.node) || date_of(b.node)) return graph_.apply(operation, as_date(a), as_date(b));
    if (graph_[a.node].kind != Kind::column || graph_[b.node].kind != Kind::column) return binary(operation, a, b).node;
    return graph_.apply(operation, graph_.read_as(Kind::ordinal, a.node), graph_.read_as(Kind::ordinal, b.node));
  }

  template <class Parse>
  Value nested(const Parse& parse) {
    if (++depth_ > max_expression_depth) {
      fail(fmt::format("the expression is nested deeper than the limit of {}.", max_expression_depth));
    }
    const Value value = parse();
    --depth_;
    return value;
  }

  Value disjunction() {
    Value left = conjunction();
    while (take("or")) left = binary(Operation::either, left, conjunction());
    return left;
  }

  Value conjunction() {
    Value left = negation();
    while (take("and")) left = binary(Operation::both, left, negation());
    return left;
  }

  Value negation() {
    const std::size_t offset = peek().offset;
    if (!take("not")) return comparison();
    return {graph_.apply(Operation::equal, number(nested([&] { return negation(); })), Graph::zero), offset};
  }

  Value comparison() {
    const Value left = sum();
    const std::optional<NodeId> result = compare(left);
    if (!result) return left;
    if (const std::size_t offset = peek().offset; compare(left)) {
      throw SyntaxError{offset, "comparisons cannot be chained. Write a < b and b < c."};
    }
    return {*result, left.offset};
  }

  std::optional<NodeId> compare(Value left) {
    if (take("==")) return equality(Operation::equal, left.node, sum().node);
    if (take("!=")) return equality(Operation::not_equal, left.node, sum().node);
    if (take("<")) return ordering(Operation::less, left, sum());
    if (take("<=")) return ordering(Operation::less_equal, left, sum());
    if (take(">")) return ordering(Operation::less, sum(), left);
    if (take(">=")) return ordering(Operation::less_equal, sum(), left);
    if (take("in")) return membership(left.node);
    if (!take("not")) return std::nullopt;
    expect("in");
    return graph_.apply(Operation::equal, membership(left.node), Graph::zero);
  }

  NodeId membership(NodeId subject) {
    const std::vector<Value> options = arguments("(", ")");
    if (std::ranges::any_of(options, [&](Value option) { return is_text(option.node); }))
      subject = graph_.as_label(subject);
    NodeId found = equality(Operation::equal, subject, options[0].node);
    for (const Value& option : std::span(options).subspan(1)) {
      found = graph_.apply(Operation::either, found, equality(Operation::equal, subject, option.node));
    }
    return found;
  }

  Value sum() {
    for (Value left = product();;) {
      const bool adds = take("+");
      if (!adds && !take("-")) return left;
      left = binary(adds ? Operation::add : Operation::subtract, left, product());
    }
  }

  Value product() {
    for (Value left = signed_power();;) {
      const bool multiplies = take("*");
      if (!multiplies && !take("/")) return left;
      left = binary(multiplies ? Operation::multiply : Operation::divide, left, signed_power());
    }
  }

  Value signed_power() {
    const std::size_t offset = peek().offset;
    const auto operand = [&] { return nested([&] { return signed_power(); }); };
    if (take("-")) return {graph_.apply(Operation::negate, number(operand())), offset};
    if (take("+")) return {number(operand()), offset};
    const Value base = primary();
    return take("^") ? binary(Operation::power, base, operand()) : base;
  }

  Value primary() {
    const Token token = peek();
    if (take("(")) {
      const Value inner = nested([&] { return disjunction(); });
      expect(")");
      return inner;
    }
    if (token.type == Type::end) fail("the expression ends too early: a number or a name is missing.");
    if (token.type == Type::symbol) fail(fmt::format("a number or a name is missing before '{}'.", token.text));
    ++next_;
    switch (token.type) {
      case Type::number: return {graph_.constant(token.number), token.offset};
      case Type::text: return {graph_.text(token.text), token.offset};
      case Type::name: return {name(token), token.offset};
      default: return {call_function(graph_, token, arguments("(", ")")), token.offset};
    }
  }

  std::vector<Value> arguments(std::string_view opening, std::string_view closing) {
    std::vector<Value> values;
    expect(opening);
    do {
      values.push_back(nested([&] { return disjunction(); }));
    } while (take(","));
    expect(closing);
    return values;
  }

  NodeId name(const Token& token) {
    const bool has_indices = subscribe_ && peek().type == Type::symbol && peek().text == "[";
    if (!has_indices) return resolve_(token.text, token.offset);
    return subscribe_(token.text, token.offset, [&] {
      std::vector<NodeId> indices;
      for (const Value& index : arguments("[", "]")) {
        const bool is_alternative = graph_[index.node].kind == Kind::alternative;
        indices.push_back(is_alternative ? graph_.leaf(Kind::alternative, as_name) : graph_.as_label(index.node));
      }
      return indices;
    });
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  Graph& graph_;
  const Resolver& resolve_;
  const Subscriber& subscribe_;
};

}  // namespace

NodeId parse_expression(std::string_view text, Graph& graph, const Resolver& resolve, bool may_be_text,
                        const Subscriber& subscribe) {
  return Parser(text, graph, resolve, subscribe).parse(may_be_text);
}

std::vector<std::string_view> names_in(std::string_view text) {
  std::vector<std::string_view> names;
  for (const Token& token : tokenize(text)) {
    if (token.type == Type::name) names.push_back(token.text);
  }
  return names;
}

bool is_plain_name(std::string_view name) {
  try {
    const Token first = tokenize(name).front();
    return first.type == Type::name && first.text == name;
  } catch (const SyntaxError&) {
    return false;
  }
}

}  // namespace logsum
