#include "engine/expression/vocabulary.hpp"

#include <algorithm>

#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"
#include "engine/table/dates.hpp"

namespace logsum {
namespace {

constexpr double code_unit = 0x1p900;

double code_of(std::size_t word) { return code_unit * static_cast<double>(word + 1); }

std::wstring key_of(const std::string& text) {
  const std::optional<double> date = parse_date(text);
  return date ? L'\n' + std::to_wstring(*date) : fold(text);
}

}  // namespace

std::size_t Vocabulary::add_word(Word word) {
  words_.push_back(std::move(word));
  return words_.size() - 1;
}

double Vocabulary::add_literal(const std::string& text) {
  if (const auto number = exact_number(text)) return *number;
  std::vector<std::size_t>& spellings = spellings_[key_of(text)];
  if (!spellings.empty() && !case_sensitive_.contains(key_of(text))) return code_of(spellings[0]);
  return code_of(spellings.emplace_back(add_word({text, true, true})));
}

double Vocabulary::add_label(const Table::Label& label, bool may_be_missing, const std::string& column,
                             const std::string& source) {
  if (const auto number = exact_number(label.text, label.number)) return *number;
  if (!decode_utf8(label.text)) {
    refuse(
        "{}: column {} holds {}, which is not UTF-8. Name the file's encoding in data.encoding, such as "
        "\"windows-1252\".",
        source, quote(column), quote(label.text));
  }
  std::vector<std::size_t>& spellings = spellings_[key_of(label.text)];
  if (may_be_missing && (spellings.empty() || !words_[spellings[0]].is_literal)) return NAN;
  if (spellings.empty()) spellings.push_back(add_word({label.text, false, false}));
  const auto is_exact = [&](std::size_t word) { return words_[word].text == label.text; };
  const auto word = spellings.size() == 1 ? spellings.begin() : std::ranges::find_if(spellings, is_exact);
  if (word == spellings.end()) {
    refuse("{}: column {} holds {}, which could be the model's {} or its {}. Spell it as one of them.", source,
           quote(column), quote(label.text), quote(words_[spellings[0]].text), quote(words_[spellings[1]].text));
  }
  words_[*word].is_absent = false;
  return code_of(*word);
}

bool Vocabulary::is_code(double value) { return value >= code_unit; }

std::string Vocabulary::text(double code) const {
  const double word = code / code_unit - 1;
  const bool is_word = word >= 0 && word < static_cast<double>(words_.size());
  return is_word ? words_[static_cast<std::size_t>(word)].text : fmt::format("{}", code + 0.0);
}

std::vector<std::string> Vocabulary::absent_literals() const {
  std::vector<std::string> texts;
  for (const Word& word : words_) {
    if (word.is_absent) texts.push_back(word.text);
  }
  return texts;
}

}  // namespace logsum
