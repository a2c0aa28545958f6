// From a model's texts to its formulas.
#include <algorithm>

#include "engine/families/registry.hpp"
#include "engine/model/classes.hpp"
#include "engine/model/columns.hpp"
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

  void compile(std::span<const Model::Named> extras) {
    compile_data();
    if (model_.choice.exists()) formulas_.parts.push_back({.choice = compile_choice(model_.choice, model_.is_long())});
    for (const Model::Outcome& outcome : model_.outcomes) formulas_.parts.push_back(compile_outcome(outcome));
    if (model_.classes.count > 0) compile_membership();
    for (const Model::Named& definition : model_.definitions)
      formulas_.definitions.push_back(scope_.meaning(definition.name));
    for (const Model::Named& extra : extras) formulas_.extras.push_back(scope_.parse(extra.formula, on_data, true));
    for (const Model::Draw& draw : model_.draws) formulas_.draws.push_back(distribution_of(model_, draw.distribution));
    for (const Model::Named& derived : model_.derived) {
      formulas_.derived.push_back(compile_derived(derived.formula));
      scope_.define(derived.name, derived.formula.line, formulas_.derived.back());
    }
    formulas_.index_counts = scope_.index_counts();
    if (formulas_.column_spots.contains("alternative")) resolve_alternative();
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
      if (alternative.is_outside) choice.outside = choice.alternatives.size();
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
      if ((graph_[alternative.available].depends & on_class) == 0) continue;
      if (written.worst)
        refuse_at(model_, {&*written.worst, 0}, "a worst pick does not go with availability by class.");
      close_by_class(graph_, model_.classes.count, alternative);
    }
    choice.nests = compile_nests(model_, written, scope_);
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

  /// Gives the built-in name `alternative` its meaning in each alternative. Anywhere else it is a column, as it is
  /// everywhere if the data has one and the model has no families.
  void resolve_alternative() {
    const bool has_families = std::ranges::any_of(formulas_.index_counts, [](std::size_t count) { return count > 0; });
    const bool is_column = !has_families && table_ != nullptr && table_->find("alternative") != nullptr;
    for (Part& part : formulas_.parts) {
      if (is_column || !part.choice) continue;
      for (Formulas::Alternative& alternative : part.choice->alternatives) resolve_in(alternative);
    }
    std::vector<NodeId*> rest = formulas_.select({&Part::indices, &Part::conditions, &Part::observations});
    for (std::optional<NodeId>* root : {&formulas_.keep, &formulas_.weight, &formulas_.frequency}) {
      if (*root) rest.push_back(&**root);
    }
    for (NodeId& extra : formulas_.extras) rest.push_back(&extra);
    // Rows of long data know their alternative.
    const bool is_id_column = formulas_.alternative && table_ != nullptr && table_->find("alternative") == nullptr;
    replace_alternative(rest, [&](AlternativeAs use) {
      return read_column(
          is_id_column ? graph_.leaf(Kind::column, graph_[*formulas_.alternative].index) : graph_.column("alternative"),
          use);
    });
  }

  NodeId read_column(NodeId column, AlternativeAs use) { return use == as_number ? column : graph_.as_label(column); }

  void replace_alternative(std::span<NodeId* const> places, const std::function<NodeId(AlternativeAs)>& meaning) {
    graph_.rewrite(places, [&](NodeId id) {
      const Node node = graph_[id];
      return node.kind == Kind::alternative ? std::optional(meaning(static_cast<AlternativeAs>(node.index)))
                                            : std::nullopt;
    });
  }

  void resolve_in(Formulas::Alternative& alternative) {
    if (alternative.name.empty() && !formulas_.alternative) return;
    const NodeId name = graph_.leaf(Kind::name, formulas_.names.size());
    formulas_.names.push_back(alternative.name);
    replace_alternative(
        std::array{&alternative.utility, &alternative.available, &alternative.mark}, [&](AlternativeAs use) {
          if (alternative.name.empty())
            return read_column(graph_.leaf(Kind::column, graph_[*formulas_.alternative].index), use);
          if (use == as_number && graph_[alternative.id].is_text && table_ != nullptr) {
            refuse_at(
                model_, formulas_.column_spots.at("alternative"),
                fmt::format("`alternative` is used as a number, but the id of {} is text.", quote(alternative.name)));
          }
          return use == as_name ? name : alternative.id;
        });
  }

  const Model& model_;
  const Table* table_;
  Formulas& formulas_;
  Graph& graph_;
  Scope scope_;
};

}  // namespace

Formulas compile(const Model& model, const Table* table, std::span<const Model::Named> extras) {
  Formulas formulas;
  Compiler(model, table, formulas).compile(extras);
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
