#include "data.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <span>
#include <unordered_map>

#include "interruptible.hpp"

namespace logsum::r {
namespace {

using cpp11::safe;

constexpr std::int64_t no_label = -1;

/// Texts that differ only in surrounding spaces become one label, as they would in a file.
class Labels {
 public:
  std::int64_t code_of(SEXP element) {
    // R keeps one copy of each text, so addresses tell them apart.
    const auto [entry, is_new] = by_address_.try_emplace(element, no_label);
    if (!is_new || element == NA_STRING) return entry->second;
    const std::string text(trim(text_of(element)));
    if (text.empty()) return no_label;
    entry->second = by_text_.try_emplace(text, std::ssize(texts_)).first->second;
    if (entry->second == std::ssize(texts_)) texts_.push_back(text);
    return entry->second;
  }

  [[nodiscard]] const std::vector<std::string>& texts() const { return texts_; }

 private:
  std::unordered_map<SEXP, std::int64_t> by_address_;
  std::unordered_map<std::string, std::int64_t> by_text_;
  std::vector<std::string> texts_;
};

std::span<const int> integers_of(SEXP column) {
  return {safe[INTEGER_RO](column), static_cast<std::size_t>(Rf_xlength(column))};
}

std::vector<std::int64_t> codes_of(SEXP texts, Labels& labels) {
  const SEXP* elements = safe[STRING_PTR_RO](texts);
  std::vector<std::int64_t> codes(Rf_xlength(texts));
  std::transform(elements, elements + codes.size(), codes.begin(), [&](SEXP each) { return labels.code_of(each); });
  return codes;
}

void add_texts(Table& table, const std::string& name, SEXP column) {
  Labels labels;
  const std::vector<std::int64_t> codes = codes_of(column, labels);
  table.add(name, codes, labels.texts());
}

void add_factor(Table& table, const std::string& name, SEXP column) {
  Labels labels;
  const std::vector<std::int64_t> levels = codes_of(Rf_getAttrib(column, R_LevelsSymbol), labels);
  std::vector<std::int64_t> codes(Rf_xlength(column));
  std::ranges::transform(integers_of(column), codes.begin(), [&](int level) {
    return level >= 1 && level <= std::ssize(levels) ? levels[level - 1] : no_label;
  });
  table.add(name, codes, labels.texts());
}

void add_integers(Table& table, const std::string& name, SEXP column) {
  std::vector<double> numbers(Rf_xlength(column));
  const int missing = NA_INTEGER;
  std::ranges::transform(integers_of(column), numbers.begin(),
                         [=](int value) { return value == missing ? NAN : static_cast<double>(value); });
  table.add(name, std::move(numbers));
}

Table empty_like(SEXP frame, const std::string& source) {
  if (Rf_inherits(frame, "data.frame") == TRUE)
    return Table(Rf_xlength(safe[Rf_getAttrib](frame, R_RowNamesSymbol)), source);
  const auto zones = [&](const char* axis) {
    return cpp11::as_cpp<std::vector<double>>(Rf_getAttrib(frame, safe[Rf_install](axis)));
  };
  return Table({zones("origin"), zones("destination")}, source);
}

/// Empty for data in memory.
std::filesystem::path file_of(SEXP data, const std::string& name) {
  std::filesystem::path file;
  if (TYPEOF(data) != VECSXP) convert(data, name, file);
  return file;
}

}  // namespace

Data::Data(Request& request) {
  request.read("data", data_);
  request.read("tables", tables_);
}

void Data::add_column(Table& table, const std::string& name, SEXP column) {
  const bool is_plain = Rf_isObject(column) == FALSE && Rf_isArray(column) == FALSE &&
                        (Rf_isNumeric(column) == TRUE || TYPEOF(column) == STRSXP);
  if (!is_plain && Rf_isFactor(column) == FALSE) {
    const cpp11::function plain_column = cpp11::package("logsum")["plain_column"];
    column = converted_.emplace_back(plain_column(column, as_r(name), table.axes() != nullptr));
  }
  if (Rf_isFactor(column) == TRUE) return add_factor(table, name, column);
  if (TYPEOF(column) == STRSXP) return add_texts(table, name, column);
  if (TYPEOF(column) != REALSXP) return add_integers(table, name, column);
  table.borrow(name, {safe[REAL_RO](column), static_cast<std::size_t>(Rf_xlength(column))});
}

Table Data::from_memory(SEXP frame, const std::vector<ColumnRequest>& wanted, const std::string& source) {
  const std::vector<std::string> names = names_of(frame);
  std::set<std::size_t> used;
  for (const ColumnRequest& request : wanted) {
    if (const auto position = match_column(request.name, names, source)) used.insert(*position);
  }
  Table table = empty_like(frame, source);
  for (std::size_t position = 0; position < names.size(); ++position) {
    if (used.contains(position)) {
      add_column(table, names[position], VECTOR_ELT(frame, position));
    } else {
      table.mention(names[position]);
    }
  }
  return table;
}

Table Data::load(Model& model, const std::vector<ColumnRequest>& wanted, const Options& options) {
  return load(data_, model, wanted, options);
}

Table Data::load(SEXP data, Model& model, const std::vector<ColumnRequest>& wanted, const Options& options) {
  if (data == R_NilValue && model.data.file.empty())
    refuse("Give data: the model names no data file, or was estimated from a data frame.");
  if (data != R_NilValue) model.data.file = file_of(data, "data");
  const auto read_file = [&](const Options& own) {
    Model alone = model;
    alone.tables.clear();  // The caller may have some as frames.
    return read_data(alone, wanted, own);
  };
  Table table = TYPEOF(data) == VECSXP ? from_memory(data, wanted) : interruptible(options, {}, read_file);
  for (const auto& [name, other] : tables_) {
    Model::JoinedTable& joined = model.table_called(name);
    joined.file = file_of(other, "tables");
    if (TYPEOF(other) == VECSXP)
      table.attach(name, from_memory(other, columns_of(joined, wanted), "the table " + name));
  }
  if (!model.tables.empty())
    interruptible(options, {}, [&](const Options& own) { attach_tables(model, wanted, table, own); });
  return table;
}

}  // namespace logsum::r
