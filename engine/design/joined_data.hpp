// A table with the columns that a model reads from its other tables.
#pragma once

#include <deque>

#include "engine/expression/bind.hpp"
#include "engine/model/formulas.hpp"
#include "engine/table/key_index.hpp"

namespace logsum {

/// Columns that go by the data's row are copied beside its own, and those that go by zone beside the zones'. Those that
/// go by both, as skims do, stay where they are. A cell whose key finds no row is empty. It points into its arguments.
class JoinedData {
 public:
  /// A table with a row for a trip and a zone.
  struct Pairs {
    Table table;
    const KeyIndex* index;
    kernels::Buffer<KeyIndex::Code> by_trip;  ///< The two parts of a row's code, by the data's row
    kernels::Buffer<KeyIndex::Code> by_zone;  ///< and by the zones'.
  };

  JoinedData(const Model& model, const Formulas& formulas, const Table& table);
  JoinedData(const JoinedData&) = delete;
  JoinedData& operator=(const JoinedData&) = delete;
  ~JoinedData() = default;

  [[nodiscard]] const Table& rows() const { return rows_ ? *rows_ : table_; }
  [[nodiscard]] const Table& zones() const { return zones_.value(); }
  [[nodiscard]] const std::deque<Pairs>& pairs() const { return pairs_; }

  /// As `Binding` takes them.
  [[nodiscard]] Binding bind(std::span<const NodeId> roots, std::span<const NodeId> ids = {}) const;

  /// The binding with a single row, which stands for one of the data's and one of the zones'.
  [[nodiscard]] Binding focus(const Binding& binding, std::uint32_t row, std::uint32_t zone) const;

 private:
  void add(std::size_t position, std::span<const std::string> columns);
  const KeyIndex& index_of(std::size_t table);
  /// The part of a code that the keys on one side give, in each of its rows.
  kernels::Buffer<KeyIndex::Code> codes(const Formulas::Join& join, Formulas::Side side);
  [[nodiscard]] std::optional<Explanation> explain(const Binding& binding, const Node& leaf, std::uint32_t row) const;

  const Model& model_;
  const Formulas& formulas_;
  const Table& table_;
  std::optional<Table> rows_;
  std::optional<Table> zones_;
  std::deque<Pairs> pairs_;
  std::map<std::size_t, KeyIndex> indices_;  ///< By the model's table.
  std::vector<const Table*> homes_;          ///< As in `Joined`.
};

}  // namespace logsum
