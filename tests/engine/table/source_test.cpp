// Packed or encoded bytes give their whole text, or are refused.
#include "engine/table/source.hpp"

#include "tests/support.hpp"

namespace logsum::testing {
namespace {

using namespace std::string_literals;

std::string text_of(std::string_view bytes, const std::string& encoding = "") {
  const ScratchFile file(bytes);
  Source source(file.path(), encoding);
  std::string text(std::size_t{1} << 20, '\0');
  text.resize(source.claim(text).size);
  return text;
}

std::string source_complaint(std::string_view bytes, const std::string& encoding = "") {
  return refusal([&] { text_of(bytes, encoding); });
}

/// ASCII as little-endian UTF-16 or UTF-32.
std::string widened(std::string_view text, std::size_t width) {
  std::string bytes;
  for (const char c : text) bytes.append(1, c).append(width - 1, '\0');
  return bytes;
}

/// A gzip member that holds "abc", with every optional field of the header.
std::string member(std::size_t name_length = 3) {
  const std::string header = "\x1f\x8b\x08\x1e\0\0\0\0\0\x03\x02\0xy"s + std::string(name_length, 'n') + "\0note\0ck"s;
  return header + "\x4b\x4c\x4a\x06\0"s + "\xc2\x41\x24\x35\x03\0\0\0"s;
}

TEST_CASE("gzip members are read wherever the boundary of a buffer cuts them") {
  constexpr std::size_t boundary = std::size_t{1} << 15;
  for (std::size_t length = boundary - 2 * member().size(); length <= boundary; ++length)
    CHECK(text_of(member(length) + member() + member()) == "abcabcabc");
}

TEST_CASE("zeros after a gzip member are padding, and anything else is damage") {
  for (const std::size_t zeros : {1, 7, 512, 100'000}) {
    const std::string padded = member() + std::string(zeros, '\0');
    CHECK(text_of(padded) == "abc");
    CHECK(text_of(padded + padded) == "abcabc");
    check_says(source_complaint(padded + "1,2\n"), {"damaged"});
  }
  check_says(source_complaint(replaced(member(), "\xc2", "\xc3")), {"damaged"});
  for (std::size_t kept = 1; kept < member().size(); ++kept)
    check_says(source_complaint(member() + member().substr(0, kept)), {"cut off"});
}

TEST_CASE("a fault that hides where rows end is refused with its line") {
  check_says(source_complaint(widened("a\nb", 2) + "\x3d\xd8" + widened("\nc\n", 2), "utf-16le"),
             {"line 2", "'utf-16le'"});
  check_says(source_complaint(widened("a\nb", 2) + "\x01\xde" + widened("\nc\n", 2), "utf-16le"), {"line 2"});
  check_says(source_complaint(widened("a\nb", 4) + "\xff\xff\xff\xff" + widened("\nc\n", 4), "utf-32le"), {"line 2"});
  check_says(source_complaint(widened("a\nb", 2) + "x" + widened("\nc\n", 2), "utf-16le"), {"cut off or damaged"});
  check_says(source_complaint(widened("a\nb", 2) + "\x3d\xd8", "utf-16le"), {"cut off", "line 2"});
  check_says(source_complaint("a\n\x82", "shift_jis"), {"cut off", "line 2"});
}

TEST_CASE("a stray byte in an encoding that extends ASCII leaves the cells as they are") {
  CHECK(text_of("\xe9,\x81\n1,2\n", "windows-1252") == "é,\x81\n1,2\n");
  CHECK(text_of("1,\x82\n\x82,2\n", "shift_jis") == "1,\x82\n\x82,2\n");
}

TEST_CASE("decoding keeps the last letter, characters across a boundary, and text that grows") {
  CHECK(text_of("mode\ncar", "windows-1258") == "mode\ncar");
  const std::string line((std::size_t{1} << 14) - 1, 'x');
  CHECK(text_of(widened(line, 2) + "\x3d\xd8\x01\xde", "utf-16le") == line + "\U0001F601");
  CHECK(text_of(std::string(40'000, '\x80'), "windows-1252").size() == 40'000 * 3);
}

}  // namespace
}  // namespace logsum::testing
