#include "engine/design/design.hpp"

#include "engine/design/checks.hpp"

#include "engine/expression/explain.hpp"

namespace logsum {
namespace {

Binding bind(const Model& model, const Formulas& formulas, const Table& table) {
  check_columns(model, formulas, table);
  std::vector<NodeId> roots = formulas.data_roots();
  // These are only told apart, never compared with the model's texts.
  std::vector<NodeId> ids;
  for (const auto& id : {formulas.situation, formulas.panel, formulas.cluster,
                         model.is_labelled() ? std::nullopt : formulas.alternative}) {
    if (!id) continue;
    roots.erase(std::ranges::find(roots, *id));
    ids.push_back(*id);
  }
  for (const Formulas::Alternative& alternative : formulas.alternatives) ids.push_back(alternative.id);
  return {formulas.graph, roots, ids, table, model.data.missing};
}

}  // namespace

Design::Design(const Model& model, Formulas formulas, const Table& table, Use use)
    : model_(model),
      formulas_(std::move(formulas)),
      terms_(make_terms(formulas_, model.parameters)),
      binding_(bind(model, formulas_, table)),
      situations_(find_situations(model, formulas_, binding_)),
      pattern_(find_pattern(situations_, terms_, binding_)),
      packer_(situations_, terms_, binding_, use == Use::prediction, !pattern_.shares.empty()) {
  try {
    packing_ = packer_.pack(order_by(pattern_, situations_, terms_, binding_));
  } catch (const Unpackable&) {
    refuse_unpackable();
  }
}

/// Goes over the data again, slowly, to name the first faulty row and count the others.
void Design::refuse_unpackable() const {
  const Table& table = binding_.table();
  std::vector<std::vector<std::uint32_t>> rows(situations_.alternative.empty() ? 1 : terms_.alternatives.size());
  std::vector<std::uint32_t> situation_of(table.rows());
  for (std::uint32_t situation = 0; situation < situations_.count; ++situation) {
    for (std::size_t entry = situations_.first_entry(situation), left = situations_.entries(situation); left > 0;
         ++entry, --left) {
      rows[situations_.alternative.empty() ? 0 : situations_.alternative[entry]].push_back(situations_.rows[entry]);
      situation_of[situations_.rows[entry]] = situation;
    }
  }
  std::vector<bool> has_option(situations_.count);
  for (std::size_t index = 0; index < terms_.alternatives.size(); ++index) {
    const Terms::Alternative& alternative = terms_.alternatives[index];
    const std::string name = model_.is_labelled() ? quote(model_.alternatives[index].name) : "an alternative";
    std::vector<std::uint32_t>& present = rows[rows.size() == 1 ? 0 : index];
    std::ranges::sort(present);
    const auto available = evaluate_finite(binding_, alternative.available, present, "the availability of " + name);
    const auto is_impossible = [&](std::size_t at) {
      return available[at] == 0 && !situations_.chosen.empty() &&
             situations_.chosen[situation_of[present[at]]] == index;
    };
    if (const auto impossible = find_offenders(present.size(), is_impossible)) {
      const std::uint32_t row = present[impossible.first];
      refuse(
          "{}: the chosen alternative {} is unavailable: {}{}. Mend its `available` or the data, or drop such rows "
          "with data.keep.",
          table.place(row), name, describe_cells(binding_, alternative.available, row), such(impossible.count));
    }
    std::vector<std::uint32_t> open;
    for (std::size_t at = 0; at < present.size(); ++at) {
      if (available[at] != 0) has_option[situation_of[open.emplace_back(present[at])]] = true;
    }
    for (const Terms::Term& term : alternative.terms)
      require_finite(binding_, term.column, open, "the utility of " + name);
    require_finite(binding_, alternative.remainder_at_start, open, "the utility of " + name);
  }
  if (const auto stuck =
          find_offenders(situations_.count, [&](std::size_t situation) { return !has_option[situation]; })) {
    refuse("{}: no alternative is available{}.", table.place(situations_.first_row(stuck.first)),
           such(stuck.count, "situations"));
  }
  refuse("{}: a term of a utility is too large for a number. Rescale its columns.", table.source());
}

}  // namespace logsum
