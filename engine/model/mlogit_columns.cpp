#include "engine/model/mlogit_columns.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <unordered_set>
#include <utility>

#include "engine/expression/parse.hpp"
#include "engine/expression/tokens.hpp"
#include "engine/model/members.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum::mlogit {
namespace {

/// In a file, a column of numbers has labels too if some are missing.
bool has_categories(const Table& table, const Table::Column& column) {
  if (!column.has_labels || !table.is_from_file()) return column.has_labels;
  return std::any_of(column.cells, column.cells + table.rows(), [&](double cell) {
    const auto index = table.label_index(cell);
    return index && std::isnan(table.labels()[*index].number) && !table.marks_missing(table.text(cell), false);
  });
}

std::string as_text(const std::string& level) {
  return fmt::format("{0}{1}{0}", level.find('\'') == std::string::npos ? '\'' : '"', level);
}

Regressor product(const Regressor& a, const Regressor& b) {
  Regressor both{a.label + "_" + b.label, a.values};
  for (std::size_t index = 0; std::string & value : both.values) {
    const std::string& other = b.values[index++];
    value = value.empty() || other.empty() ? "" : fmt::format("{} * {}", value, other);
  }
  return both;
}

}  // namespace

std::string as_expression(const std::string& name) { return is_plain_name(name) ? name : "`" + name + "`"; }

const Table::Column* column_of(const Table& table, std::string_view expression) {
  const std::vector<Token> tokens = tokenize(expression);
  return tokens.size() == 2 && tokens[0].type == Token::Type::name ? table.find(tokens[0].text) : nullptr;
}

std::vector<std::string> levels_of(const Table& table, std::span<const Table::Column* const> columns) {
  const Graph no_bands;
  std::map<std::wstring, Level> levels;
  for (const Table::Column* column : columns) {
    std::unordered_set<std::uint64_t> seen;
    for (const double cell : std::span(column->cells, table.rows())) {
      if (!seen.insert(std::bit_cast<std::uint64_t>(cell)).second) continue;
      const std::string text = table.text(cell);
      if (text.empty() || table.marks_missing(text, true)) continue;
      const Level level = level_of(no_bands, text);
      levels.emplace(fold(level.text), level);
      if (levels.size() > max_parameters)
        refuse("{} has more than the limit of {} levels.", quote(column->name), grouped(max_parameters));
    }
  }
  std::set<Level> in_order;
  for (const auto& entry : levels) in_order.insert(entry.second);
  std::vector<std::string> texts(in_order.size());
  std::ranges::transform(in_order, texts.begin(), &Level::text);
  return texts;
}

Regressors::Regressors(const Table& table, const MlogitFormula::Pairs& alternatives) : table_(table) {
  for (const auto& [name, id] : alternatives) {
    alternatives_.push_back(name);
    ids_.push_back(id);
  }
}

std::optional<std::string> Regressors::own_column(std::string_view variable, const std::string& alternative) const {
  std::set<std::string> found;
  for (const char* joint : {"_", ".", ""}) {
    for (const std::string& name :
         {fmt::format("{}{}{}", variable, joint, alternative), fmt::format("{}{}{}", alternative, joint, variable)}) {
      if (const auto position = match_column(name, table_.names(), table_.source()))
        found.insert(table_.names()[*position]);
    }
    if (found.size() > 1) {
      refuse("{} of the alternative {} could be {} or {}. Rename one of those columns.", quote(variable),
             quote(alternative), quote(*found.begin()), quote(*found.rbegin()));
    }
  }
  return found.empty() ? std::nullopt : std::optional(*found.begin());
}

/// A column of the variable's own name serves all alternatives, unless each has one to itself.
std::vector<std::string> Regressors::columns_for(std::string_view variable) const {
  std::vector<std::string> columns(std::max<std::size_t>(alternatives_.size(), 1));
  for (std::size_t index = 0; index < alternatives_.size(); ++index) {
    const std::optional<std::string> by_name = own_column(variable, alternatives_[index]);
    columns[index] = by_name ? *by_name : own_column(variable, ids_[index]).value_or("");
  }
  const auto lacking = static_cast<std::size_t>(std::ranges::count(columns, ""));
  const bool is_shared = variable == "alternative" || match_column(variable, table_.names(), table_.source());
  if (is_shared && lacking > 0) std::ranges::fill(columns, variable);
  if (is_shared || lacking < columns.size()) return columns;

  const std::string advice = suggestion(variable, table_.names());
  if (alternatives_.empty()) refuse("{} is not a column of {}.{}", quote(variable), table_.source(), advice);
  refuse("{0} is not a column of {1}, and the alternatives {2} have none like '{3}_{4}' or '{4}_{3}'.{5}",
         quote(variable), table_.source(), list_of(alternatives_), variable, alternatives_[0],
         advice.empty() ? " Name the alternatives with `alternatives`, or give `situation` for long data." : advice);
}

std::optional<std::set<std::string>> Regressors::strangers_beside(std::string_view variable) const {
  const std::vector<std::string> columns = columns_for(variable);
  const auto is_own = [&](const std::string& column) { return column.size() > variable.size(); };
  const auto own = std::ranges::find_if(columns, is_own);
  if (own == columns.end()) return {};
  const bool starts = fold(*own).starts_with(fold(variable));
  const char beside = (*own)[starts ? variable.size() : own->size() - variable.size() - 1];
  const std::size_t length = variable.size() + (beside == '_' || beside == '.' ? 1 : 0);
  const auto affix = [&](const std::string& name) { return name.substr(starts ? 0 : name.size() - length, length); };
  std::set<std::string> words;
  for (const std::string& name : table_.names()) {
    if (name.size() > length && affix(name) == affix(*own) && std::ranges::count(columns, name) == 0)
      words.insert(name.substr(starts ? length : 0, name.size() - length));
  }
  return words;
}

std::vector<std::string> Regressors::values_of(const std::string& expression) const {
  check_words(expression);
  const std::size_t count = std::max<std::size_t>(alternatives_.size(), 1);
  std::vector<std::string> values(count), lacked(count);
  std::vector<bool> has_own(count);
  std::size_t copied = 0;
  for (const Token& token : tokenize(expression)) {
    if (token.type != Token::Type::name) continue;
    const std::vector<std::string> columns = columns_for(token.text);
    for (std::size_t index = 0; index < count; ++index) {
      values[index] += expression.substr(copied, token.offset - copied) + as_expression(columns[index]);
      if (columns[index].empty()) lacked[index] = token.text;
      if (!columns[index].empty() && columns[index] != token.text) has_own[index] = true;
    }
    copied = token.offset + token.text.size() + (expression[token.offset] == '`' ? 2 : 0);
  }
  for (std::size_t index = 0; index < count; ++index) {
    if (has_own[index] && !lacked[index].empty()) {
      refuse("The alternative {} has no column for {}, but has others that {} needs. Add that column.",
             quote(alternatives_[index]), quote(lacked[index]), quote(expression));
    }
    values[index] = lacked[index].empty() ? values[index] + expression.substr(copied) : "";
  }
  return values;
}

std::vector<Regressor> Regressors::of(const Variable& variable, bool skips_first_level) const {
  const Regressor whole{variable.expression, values_of(variable.expression)};
  std::vector<const Table::Column*> columns;
  for (const std::string& value : whole.values) {
    if (const Table::Column* column = column_of(table_, value)) columns.push_back(column);
  }
  const auto is_categorical = [&](const Table::Column* column) { return has_categories(table_, *column); };
  if (!variable.is_factor && std::ranges::none_of(columns, is_categorical)) return {whole};

  const std::vector<std::string> levels = levels_of(table_, columns);
  if (levels.size() < 2) refuse("{} has fewer than two levels, so it explains nothing.", quote(variable.expression));
  const bool are_numbers = std::ranges::all_of(levels, [](const auto& text) { return exact_number(text).has_value(); });
  std::vector<Regressor> dummies;
  for (const std::string& level : std::span(levels).subspan(skips_first_level ? 1 : 0)) {
    Regressor& dummy = dummies.emplace_back(Regressor{whole.label + "_" + level, whole.values});
    for (std::string& value : dummy.values) {
      if (!value.empty()) value = fmt::format("({} == {})", value, are_numbers ? level : as_text(level));
    }
  }
  return dummies;
}

std::vector<Regressor> Regressors::of(const Term& term, std::span<const Term> part, bool has_constant) const {
  std::vector<Regressor> products;
  for (std::size_t position = 0; position < term.size(); ++position) {
    Term rest = term;
    rest.erase(rest.begin() + static_cast<std::ptrdiff_t>(position));
    const auto is_rest = [&](const Term& other) { return is_same_term(other, rest); };
    const std::vector<Regressor> own =
        of(term[position], rest.empty() ? has_constant : std::ranges::any_of(part, is_rest));
    if (products.size() * own.size() > max_parameters)
      refuse("The interaction with {} has more than the limit of {} coefficients.", quote(term[position].expression),
             grouped(max_parameters));
    const std::vector<Regressor> earlier = std::exchange(products, position == 0 ? own : std::vector<Regressor>());
    for (const Regressor& a : earlier) {
      for (const Regressor& b : own) products.push_back(product(a, b));
    }
  }
  return products;
}

}  // namespace logsum::mlogit
