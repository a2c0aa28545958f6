#include "kernels/losses.hpp"

#include "kernels/combinations.hpp"
#include "kernels/products.hpp"

namespace logsum::kernels {

void add_index_products(const Block& block, const double* const* curvature, Arena& arena, HalfMatrix& hessian) {
  for (std::size_t j = 0; j < block.slots; ++j) {
    const Columns own = block.groups[j].columns;
    for (std::size_t k = 0; k <= j && !own.empty(); ++k) {
      const Columns other = block.groups[k].columns;
      const double* h = curvature[pair_of(j, k)];
      if (h == nullptr || other.empty()) continue;
      const double* weight = multiply(h, block.weight, block.rows, arena);
      if (j == k) {
        add_cross_product(own, weight, block.rows, hessian);
      } else {
        add_cross_product(own, other, weight, block.rows, hessian);
      }
    }
  }
}

}  // namespace logsum::kernels
