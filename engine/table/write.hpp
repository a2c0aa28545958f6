// Writing files: whole or not at all.
#pragma once

#include <cstdio>
#include <filesystem>
#include <string>
#include <string_view>

#include "../options.hpp"
#include "read.hpp"
#include "table.hpp"

namespace logsum {

/// Text goes to a temporary file beside the target, which takes its place on `commit`. A device or a pipe, and "-"
/// for standard output, is written directly. Throws `InputError` if the path is at fault, and `std::system_error` if
/// the machine is.
class OutputFile {
 public:
  explicit OutputFile(std::filesystem::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view text);
  void commit();

 private:
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::FILE* file_ = nullptr;
};

void write_file(const std::filesystem::path& path, std::string_view text);

/// UTF-8, with the shortest digits that give each number back. Comma-separated, unless the dialect says otherwise.
void write_csv(const Table& table, const std::filesystem::path& path, const Options& options = {},
               const Dialect& dialect = {});
void write_csv(const Table& table, OutputFile& file, bool with_header, const Options& options = {},
               const Dialect& dialect = {});

/// A cell that a spreadsheet will take as this text, and never as a formula.
std::string csv_text(std::string_view text, char separator = ',');

}  // namespace logsum
