#include "engine/design/packer.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "engine/design/block_builder.hpp"
#include "engine/model/joins.hpp"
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
  for (const Terms::IndexTerms& index : terms.indices) {
    Recipe& recipe = recipes_.emplace_back(Recipe{outputs.add(index.available), outputs.add(index.remainder_at_start)});
    recipe.inputs = outputs.add(index.inputs);
    for (const Term& term : index.terms) {
      if (!term.is_looked_up) recipe.factors.emplace_back(recipe.is_generic.size(), outputs.add(term.factors));
      recipe.is_generic.push_back(!style.keeps_levels && std::ranges::binary_search(terms.generic, term.coordinate));
    }
    for (const Lookup& lookup : index.lookups)
      recipe.lookups.push_back({outputs.add(lookup.index()), outputs.add(lookup.factors())});
    if (situations.zones) {
      const auto parts = parts_by_side(situations.zones->formulas(), binding.graph(), index.inputs);
      has_zonal_remainder_ = parts[Formulas::pairs].empty() && !situations.zones->is_sampled();
      trip_inputs_ = outputs.add(parts[Formulas::trips]);
      zone_program_.emplace(*situations.zones, binding, outputs.nodes());
    } else if (situations.is_long() || recipes_.size() == terms.indices.size()) {
      programs_.emplace_back(binding.graph(), std::exchange(outputs, {}).nodes());
    }
  }
}

/// While the block is still in cache.
static void take_stock(const PackedBlock& block, Packing& packing) {
  const auto rows = static_cast<double>(block.rows);
  packing.bytes += static_cast<double>(block.bytes);
  packing.cells += rows * static_cast<double>(2 + (block.offset != nullptr ? block.slots : 0) +
                                              (block.marks != nullptr ? block.slots : 0));
  packing.products += rows * block.products;
  if (block.is_stub()) packing.cells += static_cast<double>(block.bytes) / sizeof(double);
  for (const kernels::Group& group : block.groups) {
    packing.cells += rows * static_cast<double>(group.slots * (group.columns.size() + group.indexed.size()));
    for (const kernels::Column& column : group.columns) ++packing.appearances[column.coordinate];
  }
  kernels::add_squares(block, packing.squares.data());
}

const double* Packer::weigh(std::span<const std::uint32_t> situations, std::span<const double> weights,
                            kernels::Arena& storage) const {
  double* weight = storage.filled(kernels::round_up(situations.size()), 0.0);
  for (std::size_t row = 0; row < situations.size(); ++row)
    weight[row] = situations_.weight_of(situations[row]) * (weights.empty() ? 1 : weights[row]);
  return weight;
}

/// Its bytes and products are an estimate of the whole block's.
PackedBlock Packer::make_stub(std::span<const std::uint32_t> situations, std::span<const double> weights,
                              kernels::Arena& storage) const {
  const Zones& zones = *situations_.zones;
  std::size_t sets = 1;
  for (std::size_t row = 1; row < situations.size(); ++row)
    sets += zones.share_a_set(situations[row - 1], situations[row]) ? 0 : 1;
  const Terms::IndexTerms& index = terms_.indices[0];
  const std::size_t width = index.width() + index.remainder.slopes().size() + 1;
  PackedBlock stub;
  stub.rows = kernels::round_up(situations.size());
  stub.slots = zones.width();
  stub.situations = situations;
  stub.weight = weigh(situations, weights, storage);
  stub.bytes = sets * zones.width() * width * sizeof(double);
  const std::size_t squares = zones.width() * width * width + index.terms.size() * index.terms.size();
  stub.products = static_cast<double>(sets * squares) / static_cast<double>(2 * stub.rows);
  return stub;
}

PackedBlock Packer::fill(const PackedBlock& stub, kernels::Arena& arena) const {
  PackedBlock block = Builder(*this, stub.situations, arena, arena).build({});
  block.weight = stub.weight;
  return block;
}

void Packer::survey(Packing& packing) const {
  const auto add_squares = [&](std::size_t begin, std::size_t end, kernels::Sums& sums) {
    for (kernels::Arena& arena = scratch_.local(); begin < end; ++begin) {
      arena.clear();
      kernels::add_squares(fill(packing.blocks[begin], arena), sums.gradient.data());
    }
  };
  const auto nothing = [&] { return kernels::Sums(terms_.coordinates, kernels::Order::gradient); };
  packing.squares = kernels::reduce(packing.blocks.size(), 256, nothing, add_squares).gradient;
}

void Packer::pack(std::span<const std::uint32_t> situations, std::span<const double> weights, kernels::Arena& storage,
                  std::vector<PackedBlock>& blocks) const {
  kernels::Arena& scratch = scratch_.local();
  for (std::size_t start = 0; start < situations.size();) {
    const std::span own = situations.subspan(start, arranger_.cut(situations.subspan(start)));
    const std::span own_weights = weights.empty() ? weights : weights.subspan(start, own.size());
    scratch.clear();
    if (situations_.zones) {
      blocks.push_back(make_stub(own, own_weights, storage));
    } else {
      blocks.push_back(Builder(*this, own, scratch, storage).build(own_weights));
    }
    start += own.size();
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
