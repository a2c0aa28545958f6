#include "engine/model/documents.hpp"

#include <algorithm>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr std::size_t max_model_bytes = std::size_t{16} << 20;
constexpr std::size_t max_extended_files = 20;
constexpr std::size_t max_key_parts = 32;

/// The end of the quoted text that starts at `at`, or of its line.
std::size_t closing_quote(std::string_view text, std::size_t at) {
  const char mark = text[at];
  for (++at; at < text.size() && text[at] != mark && text[at] != '\n'; ++at)
    at += mark == '"' && text[at] == '\\' ? 1 : 0;
  return at;
}

/// The line of a dotted key that is so long that the parser, which recurses, would overflow the stack.
std::optional<std::size_t> find_endless_key(std::string_view text) {
  std::size_t dots = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (text.substr(at, 3) == std::string(3, c) && (c == '"' || c == '\'')) {
      at = std::min(text.find(text.substr(at, 3), at + 3), text.size()) + 2;
    } else if (c == '"' || c == '\'') {
      at = closing_quote(text, at);
    } else if (c == '#') {
      at = std::min(text.find('\n', at), text.size()) - 1;
    } else if (std::string_view("=,[]{}\n").find(c) != std::string_view::npos) {
      dots = 0;
    } else if (c == '.' && ++dots == max_key_parts) {
      return 1 + std::ranges::count(text.substr(0, at), '\n');
    }
  }
  return std::nullopt;
}

}  // namespace

Documents::Documents(Model& model, const std::string& text, const std::filesystem::path& folder) : model_(model) {
  add(text, folder);
  while (const auto extends = Entry(model, {{&tables_.back(), tables_.size() - 1}}, "", "").find("extends")) {
    if (model.bases.size() == max_extended_files)
      extends->fail(
          fmt::format("leads back to itself, or through more than the limit of {} files.", max_extended_files));
    const std::filesystem::path base = path(*extends);
    if (std::error_code ignored; !is_regular_file(base, ignored))
      extends->fail(fmt::format("names {}, which is not a file.", base.string()));
    model.bases.push_back(base.string());
    add(read_text(base, "model file"), base.parent_path());
  }
}

void Documents::add(const std::string& text, const std::filesystem::path& folder) {
  const auto place = [&](std::size_t line) { return model_.place(tables_.size() * lines_per_file + line); };
  if (text.size() > max_model_bytes)
    refuse("{} is larger than the limit of {} MiB for a model file.",
           tables_.empty() ? model_.source : model_.bases.back(), max_model_bytes >> 20);
  if (const auto line = find_endless_key(text))
    refuse("{}: a key has more than the limit of {} dotted parts.", place(*line), max_key_parts);
  try {
    tables_.push_back(toml::parse(text));
  } catch (const toml::parse_error& error) {
    refuse(
        "{}: this is not valid TOML. {}. A model file is UTF-8; its names and expressions go in straight \"quotes\".",
        place(error.source().begin.line), error.description());
  }
  folders_.push_back(folder);
}

Entry Documents::root() const {
  std::vector<Entry::Layer> layers;
  for (const toml::table& table : tables_) layers.push_back({&table, layers.size()});
  return {model_, std::move(layers), "", ""};
}

}  // namespace logsum
