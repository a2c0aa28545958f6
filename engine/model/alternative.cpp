#include "engine/model/alternative.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "engine/model/joins.hpp"
#include "engine/model/members.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using Part = Formulas::Part;

class AlternativeResolver {
 public:
  AlternativeResolver(const Model& model, const Table* table, Formulas& formulas)
      : model_(model), table_(table), formulas_(formulas), graph_(formulas.graph), ids_(formulas.alternative) {
    if (model.data.alternatives) ids_ = formulas.parts[0].choice.value().zone;
  }

  void resolve() {
    const bool has_families = std::ranges::any_of(formulas_.index_counts, [](std::size_t count) { return count > 0; });
    const bool has_column = !model_.data.alternatives && table_ != nullptr && table_->find("alternative") != nullptr;
    const bool is_column = has_column && !has_families;
    if (ids_ && !is_column) read_column(keys(), *ids_);
    for (Part& part : formulas_.parts) {
      if (is_column || !part.choice) continue;
      for (Formulas::Alternative& alternative : part.choice->alternatives) resolve_in(alternative);
    }
    // Rows of long data know their alternative.
    const bool reads_ids = ids_ && (model_.data.alternatives || (table_ != nullptr && !has_column));
    read_column(other_places(), reads_ids ? *ids_ : graph_.column("alternative"));
  }

 private:
  std::vector<NodeId*> keys() {
    std::vector<NodeId*> places;
    for (Formulas::Join& join : formulas_.joins) {
      for (NodeId& key : join.keys) places.push_back(&key);
    }
    return places;
  }

  std::vector<NodeId*> other_places() {
    std::vector<NodeId*> places =
        formulas_.select({&Part::indices, &Part::conditions, &Part::observations, &Part::constants, &Part::measures});
    for (std::optional<NodeId>* root : {&formulas_.keep, &formulas_.weight, &formulas_.frequency, &formulas_.segment}) {
      if (*root) places.push_back(&**root);
    }
    for (Part& part : formulas_.parts) {
      if (part.choice && part.choice->nest_by) places.push_back(&*part.choice->nest_by);
    }
    for (NodeId& extra : formulas_.extras) places.push_back(&extra);
    std::ranges::copy(keys(), std::back_inserter(places));
    return places;
  }

  void read_column(std::span<NodeId* const> places, NodeId column) {
    const std::size_t index = graph_[column].index;
    graph_.rewrite(places, [&](NodeId id) -> std::optional<NodeId> {
      if (graph_[id].kind != Kind::alternative) return std::nullopt;
      return graph_.leaf(graph_[id].index == as_number ? Kind::column : Kind::label, index);
    });
  }

  void resolve_in(Formulas::Alternative& alternative) {
    std::vector<NodeId*> places{&alternative.utility, &alternative.available, &alternative.mark};
    for (NodeId& measure : alternative.measures) places.push_back(&measure);
    for (auto& key : alternative.keys) places.push_back(&key.second);
    if (alternative.name.empty()) {
      if (ids_) read_column(places, *ids_);
      return;
    }
    const NodeId name = graph_.leaf(Kind::name, formulas_.names.size());
    formulas_.names.push_back(alternative.name);
    rewrite_with_keys(formulas_, places, alternative.name, [&](NodeId id) -> std::optional<NodeId> {
      if (graph_[id].kind != Kind::alternative) return std::nullopt;
      if (graph_[id].index == as_number && graph_[alternative.id].is_text && table_ != nullptr) {
        refuse_at(model_, formulas_.column_spots.at("alternative"),
                  fmt::format("`alternative` is used as a number, but the id of {} is text.", quote(alternative.name)));
      }
      return graph_[id].index == as_name ? name : alternative.id;
    });
  }

  const Model& model_;
  const Table* table_;
  Formulas& formulas_;
  Graph& graph_;
  std::optional<NodeId> ids_;  ///< The column that has them, in long data or among zones.
};

}  // namespace

std::shared_ptr<const Model::Choice> name_goods(const Model& model, const Table& table) {
  constexpr std::size_t most_goods = 1000;
  if (!model.choice.has_amounts() || model.choice.is_labelled() || !model.data.alternative) return nullptr;
  const Table::Column* column = table.find(without_backquotes(model.data.alternative->text));
  if (column == nullptr) return nullptr;
  std::unordered_set<std::uint64_t> seen;
  std::map<std::wstring, Level> ids;
  for (const double cell : std::span(column->cells, table.rows())) {
    if (!seen.insert(std::bit_cast<std::uint64_t>(cell)).second || table.text(cell).empty()) continue;
    if (seen.size() > most_goods) return nullptr;
    const Level level = level_of(Graph(), table.text(cell));
    ids.emplace(fold(level.text), level);
  }
  for (const Model::Alternative& outside : model.choice.alternatives) ids.erase(fold(outside.id.text));
  std::set<Level> in_order;
  for (const auto& id : ids) in_order.insert(id.second);
  auto choice = std::make_shared<Model::Choice>(model.choice);
  for (const Level& id : in_order) choice->alternatives.push_back({id.text, {id.text, "data.alternative", 0}});
  return choice;
}

void resolve_alternative(const Model& model, const Table* table, Formulas& formulas) {
  AlternativeResolver(model, table, formulas).resolve();
}

}  // namespace logsum
