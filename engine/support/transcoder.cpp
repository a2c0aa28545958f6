#include "engine/support/transcoder.hpp"

#include <iconv.h>

#include <array>
#include <cerrno>
#include <cstdint>

namespace logsum {

std::optional<Transcoder> Transcoder::from(const std::string& encoding) {
  iconv_t state = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(state) == -1) return {};
  Transcoder transcoder;
  transcoder.state_.reset(state, iconv_close);
  return transcoder;
}

bool Transcoder::convert(std::span<char>& bytes, std::string& text) {
  char* next = bytes.data();
  std::size_t left = bytes.size();
  int error = E2BIG;
  while (error == E2BIG) error = run(&next, &left, text);
  bytes = {next, left};
  return error != EILSEQ;
}

int Transcoder::run(char** next, std::size_t* left, std::string& text) {
  std::array<char, std::size_t{1} << 15> converted;
  char* end = converted.data();
  std::size_t room = converted.size();
  const bool has_failed =
      iconv(static_cast<iconv_t>(state_.get()), next, left, &end, &room) == static_cast<std::size_t>(-1);
  const int error = has_failed ? errno : 0;
  text.append(converted.data(), end);
  return error;
}

}  // namespace logsum
