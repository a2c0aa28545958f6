#include "engine/design/goods_reader.hpp"

#include <algorithm>

#include "engine/expression/explain.hpp"

namespace logsum {

GoodsReader::GoodsReader(const Reading& reading, const Formulas::Part& part, Needs needs, Graph& graph,
                         Binding& binding, Situations& situations)
    : reading_(reading), needs_(needs), graph_(graph), binding_(binding), all_(situations) {
  const Formulas::Choice& choice = part.choice.value();
  for (const Formulas::Alternative& own : choice.alternatives) {
    const std::vector<Model::Alternative>& listed = choice.written->alternatives;
    const Model::Alternative& written = goods_.size() < listed.size() ? listed[goods_.size()] : choice.written->every;
    Good& good = goods_.emplace_back(
        Good{own.name.empty() ? "a good" : quote(own.name), written.is_outside, own.keys, own.base});
    good.keys.insert({{"utility", own.utility}, {"available", own.available}});
    if ((part.is_observed || part.has_totals) && (!written.is_outside || written.keys.contains("amount")))
      good.base["amount"] = own.mark;
  }
  presence_ = all_.presence(goods_.size());
}

NodeId GoodsReader::sum(std::span<const NodeId> by_good, const std::string& name) {
  const auto values = all_.by_cell(binding_, by_good);
  auto cells = kernels::tabulate(binding_.table().rows(), [](std::size_t /*row*/) -> double { return NAN; });
  kernels::for_each_index(all_.count, [&](std::size_t own) {
    double total = 0;
    all_.for_each_alternative(own, goods_.size(),
                              [&](std::size_t /*good*/, std::size_t cell) { total += values[cell]; });
    for (std::size_t entry = 0; entry < all_.entries(own); ++entry) cells[all_.rows_of(own)[entry]] = total;
  });
  const NodeId column = graph_.column("(" + name + ")");
  binding_.provide(graph_[column], std::move(cells));
  return column;
}

std::size_t GoodsReader::count(std::size_t good, NodeId test) const {
  return std::ranges::count_if(binding_.evaluate(test, presence_[good].rows),
                               [](double value) { return std::abs(value) > 0; });
}

void GoodsReader::require(std::size_t good, NodeId test, NodeId shown, std::string_view problem) const {
  const Rows rows = presence_[good].rows;
  const auto values = evaluate_finite(binding_, test, rows, goods_[good].name);
  const auto failing = find_offenders(rows.size(), [&](std::size_t at) { return values[at] == 0; });
  if (!failing) return;
  refuse("{}: {}, with {}{}. Mend such rows, or drop them with data.keep.", binding_.table().place(rows[failing.first]),
         problem, describe_cells(binding_, shown, rows[failing.first]), such(failing.count));
}

void GoodsReader::require_constant(NodeId expression, std::string_view key) const {
  reading_.require_constant(all_, data_parts(graph_, {&expression, 1}), key);
}

void GoodsReader::observe(std::span<const NodeId> amounts, std::span<const NodeId> marks) {
  all_.observed = Situations::Observed::amounts;
  all_.amounts = all_.by_cell(binding_, amounts);
  all_.marks = all_.by_cell(binding_, marks);
  all_.chosen = kernels::tabulate(all_.count, [&](std::size_t own) {
    std::uint32_t last = 0;
    all_.for_each_alternative(own, goods_.size(),
                              [&](std::size_t good, std::size_t cell) { last = all_.marks[cell] > 0 ? good : last; });
    return last;
  });
}

std::vector<NodeId> GoodsReader::free_parameters(NodeId expression) const {
  const auto is_whole = [&](NodeId id) { return graph_[id].kind == Kind::member; };
  std::vector<NodeId> found = graph_.reachable({&expression, 1}, is_whole);
  std::erase_if(found, [&](NodeId id) {
    const auto subscript = graph_.subscript(id);
    if (!subscript && graph_[id].kind != Kind::parameter) return true;
    return reading_.model.parameters[subscript ? subscript->family : graph_[id].index].fixed;
  });
  return found;
}

void GoodsReader::refuse_model(std::string_view problem) const { refuse("{}: {}", reading_.model.source, problem); }

}  // namespace logsum
