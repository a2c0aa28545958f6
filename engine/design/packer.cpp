#include "engine/design/packer.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "engine/design/block_builder.hpp"
#include "kernels/parallel.hpp"
#include "kernels/products.hpp"

namespace logsum {
namespace {

/// Collects a program's outputs, each once.
class Outputs {
 public:
  std::size_t add(NodeId node) {
    const auto [entry, is_new] = positions_.emplace(node, nodes_.size());
    if (is_new) nodes_.push_back(node);
    return entry->second;
  }

  std::vector<std::size_t> add(std::span<const NodeId> nodes) {
    std::vector<std::size_t> positions(nodes.size());
    std::ranges::transform(nodes, positions.begin(), [&](NodeId node) { return add(node); });
    return positions;
  }

  [[nodiscard]] std::span<const NodeId> nodes() const { return nodes_; }

 private:
  std::vector<NodeId> nodes_;
  std::map<NodeId, std::size_t> positions_;
};

/// While the block is still in cache.
void take_stock(const PackedBlock& block, Packing& packing) {
  const auto rows = static_cast<double>(block.rows);
  packing.bytes += static_cast<double>(block.bytes);
  packing.cells += rows * static_cast<double>(2 + (block.offset != nullptr ? block.slots : 0) +
                                              (block.marks != nullptr ? block.slots : 0));
  packing.products += rows * block.products;
  for (const kernels::Group& group : block.groups) {
    packing.cells += rows * static_cast<double>(group.slots * group.columns.size());
    for (const kernels::Column& column : group.columns) ++packing.appearances[column.coordinate];
  }
  kernels::add_squares(block, packing.squares.data());
}

}  // namespace

Packing& Packing::operator+=(const Packing& later) {
  blocks.insert(blocks.end(), later.blocks.begin(), later.blocks.end());
  cells += later.cells;
  bytes += later.bytes;
  products += later.products;
  std::ranges::transform(appearances, later.appearances, appearances.begin(), std::plus<>());
  std::ranges::transform(squares, later.squares, squares.begin(), std::plus<>());
  return *this;
}

Packer::Packer(const Situations& situations, const Terms& terms, const Binding& binding, BlockStyle style)
    : situations_(situations), terms_(terms), binding_(binding), arranger_(situations, terms, style) {
  Outputs outputs;
  for (const Terms::IndexTerms& alternative : terms.indices) {
    Recipe& recipe =
        recipes_.emplace_back(Recipe{outputs.add(alternative.available), outputs.add(alternative.remainder_at_start)});
    recipe.inputs = outputs.add(alternative.inputs);
    if (!style.keeps_levels) recipe.generic.resize(terms.generic.size());
    for (const Terms::Term& term : alternative.terms) {
      const auto generic = std::ranges::lower_bound(terms.generic, term.coordinate);
      recipe.is_generic.push_back(!style.keeps_levels && generic != terms.generic.end() && *generic == term.coordinate);
      if (recipe.is_generic.back()) {
        recipe.generic[generic - terms.generic.begin()] = recipe.factors.size();
      }
      recipe.factors.push_back(outputs.add(term.factors));
    }
    if (situations.is_long() || recipes_.size() == terms.indices.size()) {
      programs_.emplace_back(binding.graph(), std::exchange(outputs, {}).nodes());
    }
  }
}

void Packer::pack(std::span<const std::uint32_t> situations, std::span<const double> weights, kernels::Arena& storage,
                  std::vector<PackedBlock>& blocks) const {
  kernels::Arena& scratch = scratch_.local();
  for (std::size_t start = 0; start < situations.size();) {
    const std::size_t count = arranger_.cut(situations.subspan(start));
    scratch.clear();
    blocks.push_back(Builder(*this, situations.subspan(start, count), scratch, storage)
                         .build(weights.empty() ? weights : weights.subspan(start, count)));
    start += count;
  }
}

Packing Packer::pack(kernels::Buffer<std::uint32_t> situations, std::span<const double> weights) const {
  // A guess at what each thread will store, so that large packings start on huge pages and small ones do not.
  const double bytes =
      std::clamp(2 * arranger_.cells_per_situation() * static_cast<double>(situations.size()), 0x1p14, 0x1p21);
  auto storage = std::make_unique<tbb::enumerable_thread_specific<kernels::Arena>>(static_cast<std::size_t>(bytes));
  const std::span<const std::uint32_t> all = situations;
  const std::size_t rows = arranger_.block_rows();
  const std::size_t count = kernels::chunk_count(all.size(), rows);
  const auto add_blocks = [&](std::size_t begin, std::size_t end, Packing& part) {
    for (std::size_t first = begin * rows; first < end * rows; first += rows) {
      const std::size_t size = std::min(rows, all.size() - first);
      const std::size_t done = part.blocks.size();
      pack(all.subspan(first, size), weights.empty() ? weights : weights.subspan(first, size), storage->local(),
           part.blocks);
      for (PackedBlock& block : std::span(part.blocks).subspan(done)) {
        block.position = static_cast<std::size_t>(block.situations.data() - all.data());
        take_stock(block, part);
      }
    }
  };
  const auto nothing = [&] {
    return Packing{.appearances = std::vector<double>(terms_.coordinates),
                   .squares = std::vector<double>(terms_.coordinates)};
  };
  Packing packing = kernels::reduce(count, std::min<std::size_t>(count / 3, 1024), nothing, add_blocks);
  packing.situations = std::move(situations);
  packing.storage = std::move(storage);
  return packing;
}

}  // namespace logsum
