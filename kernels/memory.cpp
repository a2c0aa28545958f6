#include "kernels/memory.hpp"

#include <sys/mman.h>

#include <new>

namespace logsum::kernels {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;
constexpr std::size_t largest_slab = 16 * huge_page;

}  // namespace

void* allocate_aligned(std::size_t bytes) {
  const bool huge = bytes >= huge_page / 2;
  const std::size_t alignment = huge ? huge_page : cache_line;
  const std::size_t size = round_up(std::max<std::size_t>(bytes, 1), alignment);
  void* memory = std::aligned_alloc(alignment, size);
  if (memory == nullptr) throw std::bad_alloc();
  if (huge) madvise(memory, size, MADV_HUGEPAGE);
  return memory;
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
