// A recursive-descent parser. From loosest to tightest: or, and, not, comparisons and in, + -, * /, signs, ^.
#include "engine/expression/parse.hpp"

#include <algorithm>
#include <map>

#include "engine/expression/tokens.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Type = Token::Type;

class Parser {
 public:
  Parser(std::string_view text, Graph& graph, const Resolver& resolve)
      : tokens_(tokenize(text)), graph_(graph), resolve_(resolve) {}

  NodeId parse(bool may_be_text) {
    const Value value = disjunction();
    if (peek().type != Type::end) {
      fail(peek().text == ")" ? "this bracket closes nothing." : "an operator such as + or * is missing before this.");
    }
    return may_be_text ? value.node : number(value);
  }

 private:
  struct Value {
    NodeId node;
    std::size_t offset;
  };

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

  [[nodiscard]] NodeId number(Value value) const {
    if (is_text(value.node)) {
      throw SyntaxError{value.offset,
                        "text can only be compared, with ==, != or in. A column name takes `backquotes`."};
    }
    return value.node;
  }

  Value binary(Operation operation, Value a, Value b) {
    return {graph_.apply(operation, number(a), number(b)), a.offset};
  }

  /// Against a number, a column must hold numbers. Against text or another column, it may hold text.
  NodeId equality(Operation operation, NodeId a, NodeId b) {
    const bool of_labels =
        is_text(a) || is_text(b) || (graph_[a].kind == Kind::column && graph_[b].kind == Kind::column);
    return of_labels ? graph_.apply(operation, graph_.as_label(a), graph_.as_label(b)) : graph_.apply(operation, a, b);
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
    if (take("<")) return binary(Operation::less, left, sum()).node;
    if (take("<=")) return binary(Operation::less_equal, left, sum()).node;
    if (take(">")) return binary(Operation::less, sum(), left).node;
    if (take(">=")) return binary(Operation::less_equal, sum(), left).node;
    if (take("in")) return membership(left.node);
    if (!take("not")) return std::nullopt;
    expect("in");
    return graph_.apply(Operation::equal, membership(left.node), Graph::zero);
  }

  NodeId membership(NodeId subject) {
    const std::vector<Value> options = arguments();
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
      case Type::name: return {resolve_(token.text, token.offset), token.offset};
      default: return {call(token), token.offset};
    }
  }

  std::vector<Value> arguments() {
    std::vector<Value> values;
    expect("(");
    do {
      values.push_back(nested([&] { return disjunction(); }));
    } while (take(","));
    expect(")");
    return values;
  }

  NodeId call(const Token& name) {
    struct Function {
      Operation operation;
      std::size_t arity;
    };
    static const std::map<std::string_view, Function> functions{
        {"exp", {Operation::exp, 1}},      {"log", {Operation::log, 1}},
        {"sqrt", {Operation::sqrt, 1}},    {"abs", {Operation::abs, 1}},
        {"min", {Operation::min, 2}},      {"max", {Operation::max, 2}},
        {"if", {Operation::select, 3}},    {"missing", {Operation::is_missing, 1}},
        {"boxcox", {Operation::exprel, 2}}};
    const auto found = functions.find(name.text);
    if (found == functions.end()) {
      std::vector<std::string> known;
      known.reserve(functions.size());
      for (const auto& function : functions) known.emplace_back(function.first);
      throw SyntaxError{name.offset, fmt::format("{} is not a function. There are {}.{}", quote(name.text),
                                                 list_of(known), suggestion(name.text, known))};
    }
    const auto [operation, arity] = found->second;
    const std::vector<Value> given = arguments();
    const bool takes_more = operation == Operation::min || operation == Operation::max;
    if (given.size() < arity || (given.size() > arity && !takes_more)) {
      throw SyntaxError{name.offset, fmt::format("{} takes {} argument{}, not {}.", name.text, arity,
                                                 arity > 1 ? "s" : "", given.size())};
    }
    return build(operation, given);
  }

  NodeId build(Operation operation, const std::vector<Value>& given) {
    if (operation == Operation::is_missing) return graph_.apply(operation, graph_.as_label(given[0].node));
    NodeId result = number(given[0]);
    if (operation == Operation::select) return graph_.apply(operation, result, given[1].node, given[2].node);
    if (operation == Operation::exprel) {
      // (x^s - 1) / s = ln x · exprel(s ln x), which is smooth through s = 0.
      const NodeId log = graph_.apply(Operation::log, result);
      const NodeId exponent = graph_.apply(Operation::multiply, number(given[1]), log);
      return graph_.apply(Operation::multiply, log, graph_.apply(operation, exponent, Graph::zero));
    }
    if (given.size() == 1) return graph_.apply(operation, result);
    for (const Value& more : std::span(given).subspan(1)) result = graph_.apply(operation, result, number(more));
    return result;
  }

  std::vector<Token> tokens_;
  std::size_t next_ = 0;
  std::size_t depth_ = 0;
  Graph& graph_;
  const Resolver& resolve_;
};

}  // namespace

NodeId parse_expression(std::string_view text, Graph& graph, const Resolver& resolve, bool may_be_text) {
  return Parser(text, graph, resolve).parse(may_be_text);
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
