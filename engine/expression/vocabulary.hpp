// Texts as numbers, so that kernels can test them for equality.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/table/table.hpp"

namespace logsum {

/// Gives each text a code far beyond any data, and a text that reads as a number that number. Texts that differ only in
/// letter case share a code, unless the model itself tells them apart. So do two spellings of one date.
class Vocabulary {
 public:
  explicit Vocabulary(std::set<std::wstring> case_sensitive = {}) : case_sensitive_(std::move(case_sensitive)) {}

  /// A text of the model.
  double add_literal(const std::string& text);
  /// A text of the data. If it `may_be_missing`, and the model has no such text, it is NaN.
  double add_label(const Table::Label& label, bool may_be_missing, const std::string& column,
                   const std::string& source);

  /// Whether a value is the code of a text, and not a number.
  [[nodiscard]] static bool is_code(double value);

  /// The text of a code, or the shortest form of a number.
  [[nodiscard]] std::string text(double code) const;
  /// Those that no label has matched.
  [[nodiscard]] std::vector<std::string> absent_literals() const;

 private:
  struct Word {
    std::string text;
    bool is_literal;
    bool is_absent;
  };

  std::size_t add_word(Word word);

  std::vector<Word> words_;
  std::map<std::wstring, std::vector<std::size_t>> spellings_;  ///< The words that fold alike.
  std::set<std::wstring> case_sensitive_;
};

}  // namespace logsum
