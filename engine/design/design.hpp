// A model and a table, made ready for the kernels.
#pragma once

#include <deque>

#include "engine/design/component.hpp"
#include "engine/model/members.hpp"

namespace logsum {

/// It points into the model and the table, which must outlive it.
class Design {
 public:
  enum class Use : std::uint8_t { estimation, prediction, simulation };

  /// An expression of parameters that the results report.
  using Function = std::pair<std::string, NodeId>;

  /// The seed is that of a sample of zones.
  Design(const Model& model, Formulas formulas, const Table& table, Use use = Use::estimation, std::uint64_t seed = 1);
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;
  ~Design() = default;

  [[nodiscard]] const Model& model() const { return model_; }
  /// Its parts are as they were written, with subscripts. The blueprints have them expanded.
  [[nodiscard]] const Formulas& formulas() const { return formulas_; }
  [[nodiscard]] const JoinedData& data() const { return data_; }
  [[nodiscard]] const Binding& binding() const { return binding_; }
  [[nodiscard]] const Observations& observations() const { return observations_; }
  [[nodiscard]] const Members& members() const { return members_; }
  /// With each family's members in its place.
  [[nodiscard]] const std::vector<Model::Parameter>& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<Function>& derived() const { return derived_; }
  /// The definitions that are the same in every row.
  [[nodiscard]] const std::vector<Function>& coefficients() const { return coefficients_; }
  [[nodiscard]] const Coordinates& coordinates() const { return terms_.coordinates; }
  [[nodiscard]] const std::optional<Coordinates>& relaxed_coordinates() const { return terms_.relaxed; }
  [[nodiscard]] const std::deque<Component>& components() const { return components_; }
  /// Null without classes.
  [[nodiscard]] const Component* membership() const { return membership_.get(); }
  /// 1 in a model without any.
  [[nodiscard]] std::size_t classes() const { return std::max<std::size_t>(1, model_.classes.count); }
  [[nodiscard]] bool has_draws() const { return has_draws_; }
  /// Whether a person's likelihood is an average, over draws or classes.
  [[nodiscard]] bool is_mixed() const { return has_draws_ || formulas_.membership; }
  [[nodiscard]] Use use() const { return use_; }
  /// Whether its passes are those that `Packing` counts the work of.
  [[nodiscard]] bool is_one_logit() const {
    return !is_mixed() && components_.size() == 1 && !components_[0].situations().zones &&
           components_[0].situations().observed == Situations::Observed::pick;
  }
  /// The indices of all components, their nests' λ and shares, and the utility of membership.
  [[nodiscard]] std::vector<NodeId> likelihood_roots() const;

 private:
  void expand_families(const Reading& reading);
  void move_starts(const Specification::Starts& starts);

  const Model& model_;
  Formulas formulas_;
  Use use_;
  bool has_draws_;
  JoinedData data_;
  Binding binding_;
  Observations observations_;
  std::vector<Blueprint> blueprints_;  ///< That of the membership is the last.
  Members members_;
  std::vector<Model::Parameter> parameters_;
  std::vector<Function> derived_;
  std::vector<Function> coefficients_;
  ModelTerms terms_;
  std::deque<Component> components_;
  std::unique_ptr<Component> membership_;
};

}  // namespace logsum
