// Files as people save them give the clean file's table, or a message that names the cause.
#include "tests/support.hpp"

namespace logsum::testing {
namespace {

/// The wanted columns of the file, written out again.
std::string contents(std::string_view text, const Dialect& dialect = {}) {
  const ScratchFile file(text);
  const Table table = read_table(file.path(), {{"id", true}, {"mode"}, {"cost"}}, dialect);
  std::string cells;
  for (std::size_t row = 0; row < table.rows(); ++row) {
    for (const char* name : {"id", "mode", "cost"}) cells += table.text(table.find(name)->cells[row]) + "|";
  }
  return cells;
}

std::string complaint(std::string_view text) {
  return refusal([&] { contents(text); });
}

const std::string clean = "id,note,mode,cost\n9007199254740993,x,car,1.5\n007,y,bus,1234.25\n3,z,car,1\n";
const std::string expected = "9007199254740993|car|1.5|007|bus|1234.25|3|car|1|";

TEST_CASE("every usual way of saving a file gives the same table") {
  const std::string semicolons = replaced(clean, ",", ";");
  const std::map<std::string, std::string> files{
      {"clean", clean},
      {"semicolons and decimal commas", replaced(semicolons, ".", ",")},
      {"grouped thousands", replaced(replaced(semicolons, ".", ","), "1234", "1.234")},
      {"quoted thousands", replaced(clean, "1234.25", "\"1,234.25\"")},
      {"tabs", replaced(clean, ",", "\t")},
      {"runs of spaces", "  " + replaced(replaced(clean, ",", "   "), "\n", " \n ")},
      {"byte-order mark and CRLF", "\xEF\xBB\xBF" + replaced(clean, "\n", "\r\n")},
      {"CR", replaced(clean, "\n", "\r")},
      {"no last line end", clean.substr(0, clean.size() - 1)},
      {"padding", replaced(clean, ",", " , ")},
      {"quotes", "\"" + replaced(replaced(clean, ",", "\",\""), "\n", "\"\n\"") + "\""},
      {"separators and line breaks in quotes", replaced(clean, ",x,", ",\"a,\"\"b\"\"\nc\",")},
      {"an inch mark", replaced(clean, ",x,", ",5\" nail,")},
      {"letter case", replaced(clean, "id,note,mode,cost", "ID,note,Mode,COST")},
      {"titles", "Survey of mode and cost\nsep=,\n,,,\n" + clean},
      {"empty rows", replaced(clean, "\n", "\n\n,,,\n")},
      {"a separator ending each row", replaced(clean, "\n", ",\n")},
      {"R's empty first name", "\"\"," + replaced(clean.substr(0, clean.size() - 1), "\n", "\n\"r\",")},
      {"R's missing first name",
       "id note mode cost\n\"1\" 9007199254740993 x car 1.5\n\"2\" 007 y bus 1234.25\n\"3\" 3 z car 1\n"},
      {"TRUE", replaced(clean, "car,1\n", "car,TRUE\n")},
      {"bytes in an unused column", replaced(clean, ",x,", ",\xE9\xFF,")},
      {"a repeated name that is not used", replaced(replaced(clean, "\n", ",0\n"), "cost,0", "cost,note")}};
  for (const auto& file : files) CHECK_MESSAGE(contents(file.second) == expected, file.first);

  std::string utf16 = "\xFF\xFE";
  for (const char c : clean) utf16 += {c, '\0'};
  CHECK(contents(utf16, {.encoding = "utf-16"}) == expected);
  check_says(complaint(utf16), {"UTF-16", "data.encoding"});
}

TEST_CASE("records survive the boundaries between chunks, and keep their lines") {
  constexpr std::size_t rows = 40'000;
  std::string text = "id,note,cost\r\n";
  std::vector<std::size_t> lines;
  for (std::size_t row = 0, line = 2; row < rows; line += row++ % 7 == 0 ? 3 : 1) {
    // Rows shorten, so the guess at their number falls short and the table must grow.
    text += fmt::format("p{},{},{}.5\r\n", row % 100,
                        row % 7 == 0 ? "\"a,\r\n\"\"\nb\"" : std::string(row < 2000 ? 90 : 1, 'x'), row);
    lines.push_back(line);
  }
  const ScratchFile file(text);
  const Table table = read_table(file.path(), {{"id", true}, {"cost"}});
  REQUIRE(table.rows() == rows);
  std::size_t wrong = 0;
  for (std::size_t row = 0; row < rows; ++row) {
    const bool is_right = table.columns()[1].cells[row] == static_cast<double>(row) + 0.5 &&
                          table.line(row) == lines[row] &&
                          table.text(table.columns()[0].cells[row]) == fmt::format("p{}", row % 100);
    wrong += is_right ? 0 : 1;
  }
  CHECK(wrong == 0);
}

TEST_CASE("a broken file is refused with its line and the cause") {
  check_says(complaint(clean + "4,w\n5,w\n"), {"line 5", "2 cells", "header has 4", "2 such rows"});
  check_says(complaint(clean + "4,w,car,1,5\n"), {"line 5", "5 cells"});
  check_says(complaint(clean + "4,w,ca"), {"line 5", "cut off"});
  check_says(complaint(clean + "4,\"w,car,1\n5,w,car,1\n"), {"line 5", "quote"});
  check_says(complaint(clean + "4,\"w,car,1\n5,\"w,car,1\n"), {"line 5", "quote"});
  check_says(complaint(replaced(clean, "note", "cost")), {"'cost' is repeated", "columns 2"});
  check_says(complaint(""), {"is empty"});
  check_says(complaint("PK\x03\x04 and so on"), {"workbook", "CSV"});
  check_says(complaint("<stata_dta>"), {"Stata"});
  check_says(complaint("$FL2@(#)"), {"SPSS"});
  check_says(complaint("PAR1\x15\x04"), {"Parquet"});
  check_says(complaint(clean + std::string(std::size_t{17} << 20, 'x')), {"limit of 16 MiB"});
  check_says(refusal([] { read_table("no/such/file.csv", {}); }), {"no/such/file.csv"});
}

TEST_CASE("a number that reads two ways is never guessed") {
  const std::string text = "id;mode;cost\n1;car;1.234\n2;car;2,345\n";
  const ScratchFile file(text);
  const Table table = read_table(file.path(), {{"cost"}});
  for (const std::size_t row : {0, 1})
    CHECK(std::isnan(table.labels().at(table.label_index(table.columns()[0].cells[row]).value()).number));
  CHECK(contents(text, {.decimal = ','}) == "1|car|1234|2|car|2.345|");
  CHECK(contents(text, {.decimal = '.'}) == "1|car|1.234|2|car|2345|");
}

TEST_CASE("written text stays text, and an abandoned file leaves the old one") {
  CHECK(csv_text("=1+1") == "'=1+1");
  CHECK(csv_text("a,\"b\"") == "\"a,\"\"b\"\"\"");
  const ScratchFile file("old");
  OutputFile(file.path()).write("new");
  CHECK(read_text(file.path(), "file") == "old");
}

}  // namespace
}  // namespace logsum::testing
