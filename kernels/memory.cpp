// Touching memory for the first time costs over ten times as much in small pages as in huge ones, and as much as a pass
// over the data. So large arrays get huge pages of their own, middling ones share one, and a few are kept for reuse.
#include "kernels/memory.hpp"

#include <hwy/base.h>

#include <array>
#include <cstdint>
#include <mutex>
#include <new>
#include <utility>

namespace logsum::kernels {
namespace {

constexpr std::size_t least_shared = HWY_IS_ASAN ? SIZE_MAX : 8192;  // The sanitizer must see each array alone.
constexpr std::size_t least_alone = huge_page / 2;
constexpr std::size_t largest_slab = 16 * huge_page;

void* allocate_fresh(std::size_t alignment, std::size_t size) {
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  prefer_huge_pages(memory, size);
  return memory;
}

class HugePages {
 public:
  void* allocate(std::size_t bytes) {
    const std::scoped_lock lock(mutex_);
    if (bytes >= least_alone) return take(round_up(bytes, huge_page));
    if (shared_ == nullptr || shared_->used + bytes > huge_page) shared_ = new (take(huge_page)) SharedPage;
    ++shared_->arrays;
    return reinterpret_cast<std::byte*>(shared_) + std::exchange(shared_->used, shared_->used + bytes);
  }

  void free(void* memory, std::size_t bytes) {
    if (bytes >= largest_slab) return std::free(memory);
    const std::scoped_lock lock(mutex_);
    if (bytes >= least_alone) return keep({memory, round_up(bytes, huge_page)});
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(memory) % huge_page;
    auto* page = reinterpret_cast<SharedPage*>(static_cast<std::byte*>(memory) - offset);
    if (offset + bytes == page->used) page->used = offset;
    if (--page->arrays > 0) return;
    if (page == shared_) shared_ = nullptr;
    keep({page, huge_page});
  }

  void release_large_spares() {
    const std::scoped_lock lock(mutex_);
    for (Piece& piece : spares_) {
      if (piece.size > huge_page) std::free(std::exchange(piece, {}).memory);
    }
  }

 private:
  struct Piece {
    void* memory = nullptr;
    std::size_t size = 0;
  };

  /// It heads a page, which is handed out from front to back and is free again when all its arrays are.
  struct SharedPage {
    std::size_t arrays = 0;
    std::size_t used = cache_line;
  };

  void* take(std::size_t size) {
    const auto spare = std::ranges::find(spares_, size, &Piece::size);
    return spare != spares_.end() ? std::exchange(*spare, {}).memory : allocate_fresh(huge_page, size);
  }

  void keep(Piece piece) {
    const auto vacant = std::ranges::find(spares_, nullptr, &Piece::memory);
    std::free(std::exchange(vacant != spares_.end() ? *vacant : spares_[turn_++ % spares_.size()], piece).memory);
  }

  std::mutex mutex_;
  SharedPage* shared_ = nullptr;
  std::array<Piece, 8> spares_{};
  std::size_t turn_ = 0;
};

constinit HugePages huge_pages;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  bytes = round_up(bytes, cache_line);
  return bytes < least_shared ? allocate_fresh(cache_line, bytes) : huge_pages.allocate(bytes);
}

void Free::operator()(void* memory) const {
  const std::size_t size = round_up(bytes, cache_line);
  return size < least_shared ? std::free(memory) : huge_pages.free(memory, size);
}

void release_spare_memory() { huge_pages.release_large_spares(); }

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
