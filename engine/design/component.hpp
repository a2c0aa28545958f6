// One factor of the likelihood, packed: the model's choice, an outcome, or one stage of a ranking.
#pragma once

#include "engine/design/order.hpp"
#include "engine/design/packer.hpp"

namespace logsum {

/// It knows nothing of mixing.
class Component {
 public:
  /// With `keeps_levels`, generic terms are stored as they are, so that logsums are right. Throws `Unpackable`.
  Component(const Blueprint& blueprint, const Terms& terms, const Binding& binding, bool keeps_levels);
  Component(const Component&) = delete;
  Component& operator=(const Component&) = delete;
  ~Component() = default;

  [[nodiscard]] const Blueprint& blueprint() const { return blueprint_; }
  [[nodiscard]] const Formulas::Part& part() const { return *blueprint_.part; }
  [[nodiscard]] const Family& family() const { return *blueprint_.specification.family; }
  [[nodiscard]] const Situations& situations() const { return *blueprint_.situations; }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Packer& packer() const { return packer_; }
  /// Whether a sample of the rows has shown a term that is often zero.
  [[nodiscard]] bool has_zeros() const { return pattern_.has_zeros; }
  /// All its situations.
  [[nodiscard]] const Packing& packing() const { return packing_; }

 private:
  const Blueprint& blueprint_;
  const Terms& terms_;
  Pattern pattern_;
  Packer packer_;
  Packing packing_;
};

}  // namespace logsum
