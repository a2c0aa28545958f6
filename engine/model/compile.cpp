// From a model's texts to its formulas.
#include <algorithm>
#include <map>

#include "engine/families/goods.hpp"
#include "engine/families/registry.hpp"
#include "engine/model/alternative.hpp"
#include "engine/model/classes.hpp"
#include "engine/model/columns.hpp"
#include "engine/model/joins.hpp"
#include "engine/model/nests.hpp"
#include "engine/model/uses.hpp"
#include "engine/support/text.hpp"
#include "engine/table/cells.hpp"

namespace logsum {
namespace {

using Part = Formulas::Part;

constexpr int on_anything = on_data | on_parameters | on_draws | on_levels | on_class;

kernels::Distribution distribution_of(const Model& model, const Formula& formula) {
  const std::wstring name = fold(formula.text);
  if (name == L"normal") return kernels::Distribution::normal;
  if (name == L"uniform") return kernels::Distribution::uniform;
  if (name == L"triangular") return kernels::Distribution::triangular;
  refuse_at(model, {&formula, 0},
            "a draw is 'normal', 'uniform' or 'triangular'. Write others from these, such as "
            "exp(mean + sd * z) for a lognormal.");
}

class Compiler {
 public:
  Compiler(const Model& model, const Table* table, Formulas& formulas)
      : model_(model),
        table_(table),
        formulas_(formulas),
        graph_(formulas.graph),
        scope_(model, graph_, formulas.column_spots) {}

  void compile(const Additions& additions) {
    compile_data();
    if (model_.choice.exists()) {
      if (table_ != nullptr) formulas_.named_goods = name_goods(model_, *table_);
      formulas_.parts.push_back(
          {.choice = compile_choice(formulas_.named_goods ? *formulas_.named_goods : model_.choice, model_.is_long())});
    }
    compile_tables();
    for (const Model::Outcome& outcome : model_.outcomes) formulas_.parts.push_back(compile_outcome(outcome));
    if (model_.classes.count > 0) compile_membership();
    for (const Model::Named& definition : model_.definitions)
      formulas_.definitions.push_back(scope_.meaning(definition.name));
    compile_additions(additions);
    for (const Model::Draw& draw : model_.draws) formulas_.draws.push_back(distribution_of(model_, draw.distribution));
    for (const Model::Named& derived : model_.derived) {
      formulas_.derived.push_back(compile_derived(derived.formula));
      scope_.define(derived.name, derived.formula.line, formulas_.derived.back());
    }
    formulas_.index_counts = scope_.index_counts();
    if (formulas_.column_spots.contains("alternative")) resolve_alternative(model_, table_, formulas_);
    settle_joins(model_, formulas_);
    if (model_.choice.has_amounts()) keep_base(formulas_.parts[0].choice.value());
    if (!formulas_.is_mixed()) return;
    formulas_.attributes = columns_below(graph_, formulas_.roots({&Part::indices, &Part::conditions}));
    formulas_.responses = columns_below(graph_, formulas_.roots({&Part::observations}));
  }

 private:
  std::optional<NodeId> of_data(const std::optional<Formula>& formula) {
    return formula ? std::optional(scope_.parse(*formula, on_data)) : std::nullopt;
  }
  NodeId label(const Formula& formula) { return graph_.as_label(scope_.parse(formula, on_data, true)); }

  NodeId literal(const Formula& formula) {
    const std::optional<double> number = exact_number(trim(formula.text));
    return number ? graph_.constant(*number) : graph_.text(formula.text);
  }

  NodeId id_column(const Formula& formula) {
    const std::string name(without_backquotes(formula.text));
    if (scope_.is_declared(name)) refuse_at(model_, {&formula, 0}, "this must be a column of the data.");
    formulas_.column_spots.emplace(name, Spot{&formula, 0});
    return graph_.as_label(graph_.column(name));
  }

  void compile_data() {
    const Model::Data& data = model_.data;
    formulas_.keep = of_data(data.keep);
    formulas_.weight = of_data(data.weight);
    formulas_.frequency = of_data(data.frequency);
    for (const Formula& column : data.situation) formulas_.situation.push_back(id_column(column));
    for (const Formula& column : data.panel) formulas_.panel.push_back(id_column(column));
    for (const Formula& column : data.cluster) formulas_.cluster.push_back(id_column(column));
    if (data.alternative) formulas_.alternative = id_column(*data.alternative);
  }

  void compile_tables() {
    for (const Model::JoinedTable& table : model_.tables) {
      Formulas::Join& join = formulas_.joins.emplace_back(Formulas::Join{table.name, formulas_.joins.size()});
      if (model_.data.alternatives && model_.data.alternatives->text == table.name) {
        join.side = Formulas::zones;
        const std::string id = table.name + "." + table.on[0].name;
        formulas_.column_spots.emplace(id, Spot{&table.on[0].formula, 0});
        formulas_.parts[0].choice.value().zone = graph_.as_label(graph_.column(id));
        continue;
      }
      for (const Model::Named& key : table.on) join.keys.push_back(label(key.formula));
    }
  }

  void compile_additions(const Additions& additions) {
    for (const Model::Named& extra : additions.extras)
      formulas_.extras.push_back(scope_.parse(extra.formula, on_data, true));
    if (additions.segment != nullptr) formulas_.segment = label(*additions.segment);
    for (const Formula& measure : additions.measures) {
      if (!model_.choice.exists())
        refuse_at(model_, {&measure, 0}, "totals are by alternative, and the model has none.");
      const NodeId root = scope_.parse(measure, on_data);
      for (Formulas::Alternative& each : formulas_.parts[0].choice.value().alternatives) each.measures.push_back(root);
    }
  }

  void compile_keys(const std::map<std::string, Formula>& written, std::span<const GoodsEntry::Key> keys,
                    Formulas::Alternative& good) {
    for (const auto& [name, is_data] : keys) {
      if (written.contains(name)) good.keys[name] = scope_.parse(written.at(name), is_data ? on_data : on_anything);
    }
  }

  static void keep_base(Formulas::Choice& choice) {
    for (Formulas::Alternative& good : choice.alternatives) {
      good.base = good.keys;
      good.base.insert({{"utility", good.utility}, {"available", good.available}});
    }
  }

  /// Adds the alternative's own keys to those of `shared`.
  Formulas::Alternative compile_alternative(const Model::Alternative& written, Formulas::Alternative shared,
                                            int allowed) {
    shared.name = written.name;
    if (written.available) {
      const NodeId own = scope_.parse(*written.available, on_data | (allowed & on_class));
      shared.available = shared.available == Graph::one ? own : graph_.apply(Operation::both, shared.available, own);
    }
    if (written.utility)
      shared.utility = graph_.apply(Operation::add, shared.utility, scope_.parse(*written.utility, allowed));
    if (written.count) shared.mark = scope_.parse(*written.count, on_data);
    if (written.rank) shared.mark = scope_.parse(*written.rank, on_data);
    if (written.keys.contains("amount")) shared.mark = scope_.parse(written.keys.at("amount"), on_data);
    compile_keys(written.keys, goods_family().of_good, shared);
    return shared;
  }

  Formulas::Choice compile_choice(const Model::Choice& written, bool is_long) {
    Formulas::Choice choice{&written, is_long};
    const auto pick = [&](const Formula& formula) { return is_long ? scope_.parse(formula, on_data) : label(formula); };
    for (const Formula& formula : written.picks) choice.picks.push_back(pick(formula));
    if (written.worst) choice.worst = pick(*written.worst);

    const int allowed = on_anything | (written.is_ranking() ? on_stage : 0);
    const Formulas::Alternative every = compile_alternative(written.every, {}, allowed);
    const Formulas::Alternative unranked{.mark = written.has(&Model::Alternative::rank) ? graph_.constant(NAN)
                                                                                        : Graph::zero};
    std::map<NodeId, const std::string*> owners;
    for (const Model::Alternative& alternative : written.alternatives) {
      if (alternative.is_outside && is_long) choice.outside = choice.alternatives.size();
      choice.alternatives.push_back(
          compile_alternative(alternative, alternative.is_outside ? unranked : every, allowed));
      const auto [owner, is_new] =
          owners.emplace(choice.alternatives.back().id = literal(alternative.id), &alternative.name);
      if (!is_new)
        refuse_at(model_, {&alternative.id, 0}, fmt::format("this is already the id of {}.", quote(*owner->second)));
      if (alternative.name.empty()) refuse_at(model_, {&alternative.id, 0}, "an alternative needs a name.");
    }
    if (!written.is_labelled()) choice.alternatives.push_back(every);
    for (Formulas::Alternative& alternative : choice.alternatives) {
      compile_keys(written.keys, goods_family().of_choice, alternative);
      if ((graph_[alternative.available].depends & on_class) == 0) continue;
      if (written.worst)
        refuse_at(model_, {&*written.worst, 0}, "a worst pick does not go with availability by class.");
      close_by_class(graph_, model_.classes.count, alternative);
    }
    if (!written.nests.empty() && written.nests[0].by) {
      choice.nest_by = label(*written.nests[0].by);
      choice.nests = {{}, {0, scope_.parse(written.nests[0].lambda, on_parameters | on_class | on_levels)}};
    } else {
      choice.nests = compile_nests(model_, written, scope_);
    }
    return choice;
  }

  NodeId compile_key(const Formula& formula, FamilyEntry::Key::Type type) {
    using Type = FamilyEntry::Key::Type;
    if (type == Type::levels) return literal(formula);
    if (type == Type::observed_level) return label(formula);
    return scope_.parse(formula, type == Type::observed_number ? on_data : on_anything);
  }

  Part compile_outcome(const Model::Outcome& outcome) {
    Part part{&outcome, of_data(outcome.when).value_or(Graph::one)};
    if (outcome.choice.exists()) {
      part.choice = compile_choice(outcome.choice, false);
      return part;
    }
    const FamilyEntry* family = find_family(outcome.family.text);
    if (family == nullptr) refuse_at(model_, {&outcome.family, 0}, "this is not a family.");
    for (const FamilyEntry::Key& key : family->keys) {
      if (const auto given = outcome.keys.find(key.name); given != outcome.keys.end()) {
        Formulas::Key& compiled = part.keys[key.name] = {key.type, {}};
        for (const Formula& formula : given->second) compiled.nodes.push_back(compile_key(formula, key.type));
      } else if (!key.default_suffix.empty()) {
        part.default_family = graph_[scope_.meaning(outcome.name + "_" + key.default_suffix)].index;
        scope_.use(*part.default_family, 1, {&outcome.family, 0});
      }
    }
    return part;
  }

  void compile_membership() {
    const Formula& written = model_.classes.membership;
    const NodeId utility = scope_.parse(written, on_anything & ~on_draws);
    if ((graph_[utility].depends & on_class) == 0)
      refuse_at(model_, {&written, 0}, "this must differ by class, as in constant[class] + g_age[class] * age.");
    formulas_.written_membership = std::make_shared<Model::Outcome>(
        Model::Outcome{.name = "membership", .family = written, .is_per_person = !model_.data.panel.empty()});
    formulas_.membership = Part{.outcome = formulas_.written_membership.get(),
                                .keys = {{"index", {FamilyEntry::Key::Type::index, {utility}}}}};
  }

  NodeId compile_derived(const Formula& formula) {
    const NodeId root = spell_out_classes(graph_, model_.classes.count,
                                          scope_.parse(formula, (on_anything & ~on_data) | on_statistics));
    if ((graph_[root].depends & on_draws) != 0)
      refuse_at(model_, {&formula, 0}, "this varies with a draw. Take its mean(...), sd(...) or quantile(..., 0.5).");
    return root;
  }

  const Model& model_;
  const Table* table_;
  Formulas& formulas_;
  Graph& graph_;
  Scope scope_;
};

}  // namespace

Formulas compile(const Model& model, const Table* table, const Additions& additions) {
  Formulas formulas;
  Compiler(model, table, formulas).compile(additions);
  check_uses(model, formulas);
  return formulas;
}

std::vector<std::string> unused_parameters(const Model& model) {
  Formulas formulas;
  Compiler(model, nullptr, formulas).compile({});
  std::vector<std::string> names;
  for (std::size_t k = 0; const bool is_used : parameters_used(model, formulas)) {
    if (!is_used) names.push_back(model.parameters[k].name);
    ++k;
  }
  return names;
}

}  // namespace logsum
