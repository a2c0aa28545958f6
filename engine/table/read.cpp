// The reader is a pipeline. Its serial stages do only what depends on the text before: inflating, finding where
// records end, and numbering rows and labels.
#include "engine/table/read.hpp"

#include <tbb/concurrent_queue.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <cstring>
#include <deque>

#include "engine/support/stopwatch.hpp"
#include "engine/support/text.hpp"
#include "engine/table/builder.hpp"
#include "engine/table/records.hpp"
#include "engine/table/source.hpp"

namespace logsum {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 17;
constexpr std::size_t headroom = std::size_t{1} << 12;  // For the unfinished record of the chunk before.

struct Chunk {
  kernels::Arena arena{7 * chunk_bytes};
  char* buffer = nullptr;
  Source::Claim claim;
  double progress = 0;
  bool has_quotes = false;
  std::string_view text;
  ParsedChunk parsed;
  TableBuilder::Place place;
};

[[noreturn]] void refuse_long_line(const Source& source) {
  refuse("{} has a line longer than the limit of {} MiB, or a quote that never closes.", source.name(),
         max_line_bytes >> 20);
}

/// Enough of the file to hold the header and some rows, followed by `text_padding` bytes.
std::string read_opening(Source& source, bool& is_whole_file) {
  std::string opening;
  std::ptrdiff_t line_ends = 0;
  for (is_whole_file = false; !is_whole_file && line_ends < (opening.size() < 8 * chunk_bytes ? 200 : 2);) {
    if (opening.size() > max_line_bytes) refuse_long_line(source);
    const std::size_t start = opening.size();
    opening.resize(start + chunk_bytes / 2);
    const Source::Claim claim = source.claim(std::span(opening).subspan(start));
    source.fetch(claim, &opening[start]);
    is_whole_file = start + claim.size < opening.size();
    opening.resize(start + claim.size);
    if (start == 0) require_text(opening, source.name());
    line_ends +=
        std::ranges::count_if(std::string_view(opening).substr(start), [](char c) { return c == '\n' || c == '\r'; });
  }
  if (opening.starts_with("\xEF\xBB\xBF")) opening.erase(0, 3);
  return opening.append(text_padding, '\0');
}

class Reader {
 public:
  Reader(Source& source, const Layout& layout, std::string_view first_text, const std::atomic<bool>* interrupt)
      : source_(source),
        layout_(layout),
        builder_(layout, source.name()),
        unfinished_(first_text),
        interrupt_(interrupt) {}

  TableBuilder& run() {
    using Token = Chunk*;
    using tbb::filter_mode;
    const auto stage = [this](filter_mode mode, void (Reader::*work)(Chunk&)) {
      return tbb::make_filter<Token, Token>(mode, [this, work](Token chunk) {
        (this->*work)(*chunk);
        return chunk;
      });
    };
    std::deque<Chunk> chunks;  // Not the tokens' own, because a pipeline that throws never destroys those that wait.
    tbb::concurrent_queue<Token> spare;
    const auto first = [&](tbb::flow_control& control) {
      Token chunk = nullptr;
      if (is_exhausted_) {
        control.stop();
        return chunk;
      }
      if (!spare.try_pop(chunk)) chunk = &chunks.emplace_back();
      claim(*chunk);
      return chunk;
    };
    const auto last = [&](Token chunk) {
      builder_.fill(chunk->parsed, chunk->place);
      spare.push(chunk);
    };
    tbb::parallel_pipeline(
        2 * static_cast<std::size_t>(tbb::this_task_arena::max_concurrency()),
        tbb::make_filter<void, Token>(filter_mode::serial_in_order, first) &
            stage(filter_mode::parallel, &Reader::fetch) & stage(filter_mode::serial_in_order, &Reader::cut) &
            stage(filter_mode::parallel, &Reader::parse) & stage(filter_mode::serial_in_order, &Reader::reserve) &
            tbb::make_filter<Token, void>(filter_mode::parallel, last));
    return builder_;
  }

 private:
  void claim(Chunk& chunk) {
    check_interrupt(interrupt_);
    chunk.arena.clear();
    chunk.buffer = chunk.arena.allocate<char>(headroom + chunk_bytes + text_padding) + headroom;
    chunk.claim = source_.claim({chunk.buffer, chunk_bytes});
    chunk.progress = source_.progress();
    is_exhausted_ = chunk.claim.size < chunk_bytes;
  }

  void fetch(Chunk& chunk) {
    source_.fetch(chunk.claim, chunk.buffer);
    chunk.has_quotes = std::memchr(chunk.buffer, '"', chunk.claim.size) != nullptr;
  }

  /// Puts the unfinished record of the chunk before in front, and holds back this chunk's own.
  void cut(Chunk& chunk) {
    const std::size_t size = unfinished_.size() + chunk.claim.size;
    char* start = chunk.buffer - std::min(headroom, unfinished_.size());
    if (unfinished_.size() > headroom) {
      start = chunk.arena.allocate<char>(size + text_padding);
      std::copy_n(chunk.buffer, chunk.claim.size, start + unfinished_.size());
    }
    std::ranges::copy(unfinished_, start);
    const std::string_view text(start, size);
    const bool has_quotes = chunk.has_quotes || unfinished_.find('"') != std::string::npos;
    const bool is_last = chunk.claim.size < chunk_bytes;
    chunk.text = is_last ? text : text.substr(0, whole_records(text, layout_.separator, has_quotes));
    unfinished_ = text.substr(chunk.text.size());
    if (unfinished_.size() > max_line_bytes) refuse_long_line(source_);
  }

  void parse(Chunk& chunk) { chunk.parsed = parse_chunk(chunk.text, layout_, chunk.arena); }

  void reserve(Chunk& chunk) { chunk.place = builder_.reserve(chunk.parsed, chunk.progress); }

  Source& source_;
  const Layout& layout_;
  TableBuilder builder_;
  std::string unfinished_;
  const std::atomic<bool>* interrupt_;
  bool is_exhausted_ = false;
};

}  // namespace

Table read_table(const std::filesystem::path& file, const std::vector<ColumnRequest>& wanted, const Dialect& dialect,
                 const std::atomic<bool>* interrupt) {
  const Stopwatch stopwatch;
  Source source(file, dialect.encoding);
  bool is_whole_file = false;
  const std::string padded = read_opening(source, is_whole_file);
  const std::string_view opening(padded.data(), padded.size() - text_padding);
  const std::string_view lines = is_whole_file ? opening : opening.substr(0, whole_records(opening, ',', false));
  const Layout layout = find_layout(lines, wanted, dialect, source.name());
  Reader reader(source, layout, opening.substr(layout.header_bytes), interrupt);
  TableBuilder& builder = reader.run();
  return builder.finish(stopwatch.seconds());
}

}  // namespace logsum
