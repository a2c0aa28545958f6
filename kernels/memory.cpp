#include "kernels/memory.hpp"

#include <sys/mman.h>

#include <array>
#include <mutex>
#include <new>
#include <utility>

namespace logsum::kernels {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t largest_slab = 16 * huge_page;

bool is_huge(std::size_t bytes) { return bytes >= huge_page / 2; }

/// The last few large pieces that were freed.
class Spares {
 public:
  void* take(std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto found = std::ranges::find(pieces_, size, &Piece::size);
    return found == pieces_.end() ? nullptr : std::exchange(*found, {}).memory;
  }

  /// Returns the piece that has made way for it, if any.
  void* keep(void* memory, std::size_t size) {
    const std::scoped_lock lock(mutex_);
    const auto vacant = std::ranges::find(pieces_, nullptr, &Piece::memory);
    return std::exchange(vacant != pieces_.end() ? *vacant : pieces_[next_++ % pieces_.size()], {memory, size}).memory;
  }

  void release() {
    const std::scoped_lock lock(mutex_);
    for (Piece& piece : pieces_) std::free(std::exchange(piece, {}).memory);
  }

 private:
  struct Piece {
    void* memory = nullptr;
    std::size_t size = 0;
  };

  std::mutex mutex_;
  std::array<Piece, 8> pieces_{};
  std::size_t next_ = 0;
};

constinit Spares spares;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  const std::size_t alignment = is_huge(bytes) ? huge_page : cache_line;
  const std::size_t size = round_up(bytes, alignment);
  if (void* spare = is_huge(bytes) ? spares.take(size) : nullptr) return spare;
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  prefer_huge_pages(memory, size);
  return memory;
}

void Free::operator()(void* memory) const {
  std::free(is_huge(bytes) && bytes < largest_slab ? spares.keep(memory, round_up(bytes, huge_page)) : memory);
}

void release_spare_memory() { spares.release(); }

void prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
}

void Arena::open_slab(std::size_t bytes) {
  if (open_slabs_ == slabs_.size()) slabs_.emplace_back();
  Buffer<std::byte>& slab = slabs_[open_slabs_++];
  if (slab.size() < bytes) {
    slab = Buffer<std::byte>(std::max(bytes, next_slab_bytes_));
    next_slab_bytes_ = std::min(2 * slab.size(), largest_slab);
  }
  next_ = slab.begin();
  end_ = slab.end();
}

}  // namespace logsum::kernels
