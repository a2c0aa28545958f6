// A choice of amounts, for its family to specify it from.
#pragma once

#include "engine/design/situations.hpp"
#include "engine/families/goods.hpp"

namespace logsum {

class GoodsReader : public GoodsSource {
 public:
  /// The binding and the graph are those of the reading.
  GoodsReader(const Reading& reading, const Formulas::Part& part, Needs needs, Graph& graph, Binding& binding,
              Situations& situations);

  Graph& graph() override { return graph_; }
  [[nodiscard]] std::span<const Good> goods() const override { return goods_; }
  [[nodiscard]] Needs needs() const override { return needs_; }
  NodeId sum(std::span<const NodeId> by_good, const std::string& name) override;
  [[nodiscard]] std::size_t count(std::size_t good, NodeId test) const override;
  void require(std::size_t good, NodeId test, NodeId shown, std::string_view problem) const override;
  void require_constant(NodeId expression, std::string_view key) const override;
  void observe(std::span<const NodeId> amounts, std::span<const NodeId> marks) override;
  [[nodiscard]] std::vector<NodeId> free_parameters(NodeId expression) const override;
  [[noreturn]] void refuse_model(std::string_view problem) const override;

 private:
  const Reading& reading_;
  Needs needs_;
  Graph& graph_;
  Binding& binding_;
  Situations& all_;
  std::vector<Good> goods_;
  std::vector<Situations::Presence> presence_;
};

}  // namespace logsum
