// Evaluating expressions on rows, with errors that name the first offending row and count the others.
#pragma once

#include <cmath>
#include <string_view>

#include "engine/expression/bind.hpp"
#include "engine/support/text.hpp"
#include "kernels/parallel.hpp"

namespace logsum {

struct Offenders {
  std::size_t count = 0;
  std::size_t first = 0;

  explicit operator bool() const { return count > 0; }

  Offenders& operator+=(const Offenders& later) {
    if (count == 0) first = later.first;
    count += later.count;
    return *this;
  }
};

/// The indices below `count` that pass `offends`.
template <class Test>
Offenders find_offenders(std::size_t count, const Test& offends, std::size_t grain = kernels::light_grain) {
  return kernels::reduce(
      count, kernels::chunk_count(count, grain), [] { return Offenders{}; },
      [&](std::size_t begin, std::size_t end, Offenders& found) {
        for (std::size_t index = begin; index < end; ++index) {
          if (offends(index)) [[unlikely]]
            found += {1, index};
        }
      });
}

/// The text with a capital first letter.
std::string capitalised(std::string text);

/// Refuses the `offenders` among `rows`, where `root` is missing. `purpose` is what needs it.
[[noreturn]] void refuse_missing(const Binding& binding, NodeId root, Rows rows, Offenders offenders,
                                 std::string_view purpose);

/// Refuses the rows where the expression is missing, if there are any.
void require_finite(const Binding& binding, NodeId root, Rows rows, std::string_view purpose);

/// The expression in each row, all finite.
kernels::Buffer<double> evaluate_finite(const Binding& binding, NodeId root, Rows rows, std::string_view purpose);

/// Numbers that are equal where the expression is the same, or missing in both rows.
kernels::Buffer<std::uint64_t> comparable_values(const Binding& binding, NodeId root, Rows rows);

/// The largest parts of some expressions that are data alone, and not the same in every row.
std::vector<NodeId> data_parts(const Graph& graph, std::span<const NodeId> roots);

/// The positions among `rows` where the expression, which must be finite, is not 0.
kernels::Buffer<std::uint32_t> where_true(const Binding& binding, NodeId root, Rows rows, std::string_view purpose);

}  // namespace logsum
