#include "engine/support/pages.hpp"

#include <sys/mman.h>

#include "kernels/memory.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace logsum {

void kernels::prefer_huge_pages(void* memory, std::size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) == nullptr) return;
#ifdef MADV_HUGEPAGE
  madvise(memory, bytes / huge_page * huge_page, MADV_HUGEPAGE);
#endif
}

void keep_freed_memory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

}  // namespace logsum
