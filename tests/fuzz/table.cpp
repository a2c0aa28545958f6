// Any bytes are either refused as input, or give a table whose every cell and line can be read.
#include <fmt/format.h>
#include <sys/mman.h>
#include <tbb/global_control.h>
#include <unistd.h>

#include "engine/error.hpp"
#include "engine/table/read.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {  // NOLINT(readability-identifier-naming)
  using namespace logsum;
  static const tbb::global_control one_thread(tbb::global_control::max_allowed_parallelism, 1);
  static const int file = memfd_create("table", 0);
  if (ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  try {
    const Table table = read_table(fmt::format("/proc/self/fd/{}", file), {{"a"}, {"b"}, {"id", true}},
                                   {.encoding = size % 8 == 0 ? "windows-1252" : ""});
    for (std::size_t row = 0; row < table.rows(); ++row) {
      if (row > 0 && table.line(row) <= table.line(row - 1)) std::abort();
      for (const Table::Column& column : table.columns()) static_cast<void>(table.text(column.cells[row]));
    }
  } catch (const InputError&) {
    return 0;
  }
  return 0;
}
