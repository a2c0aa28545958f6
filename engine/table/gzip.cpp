#include "engine/table/gzip.hpp"

#include <isa-l/igzip_lib.h>

#include <cstdint>
#include <memory>
#include <vector>

#include "engine/support/text.hpp"

namespace logsum {
namespace {

constexpr std::size_t input_bytes = std::size_t{1} << 15;

class Inflater {
 public:
  Inflater(Source::Stream input, std::string name) : input_(std::move(input)), name_(std::move(name)) {
    isal_inflate_init(&state_);
    state_.block_state = ISAL_BLOCK_FINISH;
  }

  std::size_t read(std::span<char> buffer) {
    state_.next_out = reinterpret_cast<std::uint8_t*>(buffer.data());
    state_.avail_out = static_cast<std::uint32_t>(buffer.size());
    while (state_.avail_out > 0) {
      if (state_.block_state == ISAL_BLOCK_FINISH && !start_member()) break;
      const bool is_drained = !has_input();
      const std::uint32_t room = state_.avail_out;
      if (isal_inflate(&state_) != ISAL_DECOMP_OK) refuse_damaged();
      if (is_drained && state_.avail_out == room && state_.block_state != ISAL_BLOCK_FINISH) refuse_cut_off();
    }
    return buffer.size() - state_.avail_out;
  }

 private:
  [[noreturn]] void refuse_damaged() const { refuse("{} is a damaged gzip file. Get a fresh copy.", name_); }
  [[noreturn]] void refuse_cut_off() const {
    refuse("{} is cut off: its gzip stream ends early. Get a complete copy.", name_);
  }

  bool has_input() {
    if (state_.avail_in == 0) {
      state_.avail_in = static_cast<std::uint32_t>(input_(compressed_));
      state_.next_in = reinterpret_cast<std::uint8_t*>(compressed_.data());
    }
    return state_.avail_in > 0;
  }

  unsigned next_byte() {
    if (!has_input()) refuse_cut_off();
    --state_.avail_in;
    return *state_.next_in++;
  }

  void skip(unsigned bytes) {
    while (bytes-- > 0) next_byte();
  }

  void skip_text() {
    while (next_byte() != 0) {
    }
  }

  /// By RFC 1952. ISA-L would do this itself, but fails on a header that it is given in two pieces.
  void skip_header() {
    enum Flag : std::uint8_t { has_checksum = 2, has_extra = 4, has_name = 8, has_comment = 16 };
    for (const unsigned expected : {0x1f, 0x8b, 0x08}) {
      if (next_byte() != expected) refuse_damaged();
    }
    const unsigned flags = next_byte();
    skip(6);  // The time, the level and the system.
    if ((flags & has_extra) != 0) {
      const unsigned low_byte = next_byte();
      skip(low_byte + 256 * next_byte());
    }
    if ((flags & has_name) != 0) skip_text();
    if ((flags & has_comment) != 0) skip_text();
    if ((flags & has_checksum) != 0) skip(2);
  }

  /// False at the end of the file. Tapes and some archivers pad members with zeros.
  bool start_member() {
    while (has_input() && *state_.next_in == 0) next_byte();
    if (!has_input()) return false;
    skip_header();
    isal_inflate_reset(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;  // It still verifies the trailer.
    return true;
  }

  Source::Stream input_;
  std::string name_;
  inflate_state state_{};
  std::vector<char> compressed_ = std::vector<char>(input_bytes);
};

}  // namespace

Source::Stream inflated(Source::Stream input, std::string name) {
  return std::bind_front(&Inflater::read, std::make_shared<Inflater>(std::move(input), std::move(name)));
}

}  // namespace logsum
