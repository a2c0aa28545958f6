// An outcome's keys and data, for its family to specify it from.
#pragma once

#include "engine/design/situations.hpp"

namespace logsum {

class OutcomeReader : public OutcomeSource {
 public:
  /// Reading levels fills in `levels`, and what the situations have observed.
  OutcomeReader(const Reading& reading, const Formulas::Part& part, Graph& graph, Situations& situations,
                Levels& levels);

  Graph& graph() override { return graph_; }
  [[nodiscard]] const std::string& name() const override { return outcome_.name; }
  [[nodiscard]] std::span<const NodeId> expressions(const std::string& key) const override;
  NodeId default_member(std::size_t number) override;
  Levels read_levels(std::optional<std::size_t> expected) override;
  [[nodiscard]] double observed_deviation() const override { return deviation_; }
  [[noreturn]] void refuse_key(const std::string& key, std::string_view problem) const override;

 private:
  [[nodiscard]] std::string observed_key() const { return outcome_.keys.at("observed")[0].key; }
  [[nodiscard]] std::vector<double> level_codes(std::optional<std::size_t> expected) const;
  [[nodiscard]] std::vector<double> levels_in_data() const;
  void measure_observed();

  const Reading& reading_;
  const Formulas::Part& part_;
  const Model::Outcome& outcome_;
  Graph& graph_;
  Situations& situations_;
  Levels& levels_;
  double deviation_ = NAN;
};

}  // namespace logsum
