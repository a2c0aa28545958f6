// A model and a table, made ready for the kernels.
#pragma once

#include "engine/design/order.hpp"
#include "engine/design/packer.hpp"

namespace logsum {

/// It points into the model and the table, which must outlive it.
class Design {
 public:
  enum class Use : std::uint8_t { estimation, prediction };

  Design(const Model& model, Formulas formulas, const Table& table, Use use = Use::estimation);
  Design(const Design&) = delete;
  Design& operator=(const Design&) = delete;
  ~Design() = default;

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Formulas& formulas() const { return formulas_; }
  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Binding& binding() const { return binding_; }
  [[nodiscard]] const Situations& situations() const { return situations_; }
  [[nodiscard]] const Packer& packer() const { return packer_; }
  /// Whether a sample of the rows has shown a term that is often zero.
  [[nodiscard]] bool has_zeros() const { return pattern_.has_zeros; }
  /// All situations.
  [[nodiscard]] const Packing& packing() const { return packing_; }

 private:
  [[noreturn]] void refuse_unpackable() const;

  const Model& model_;
  Formulas formulas_;
  Terms terms_;
  Binding binding_;
  Situations situations_;
  Pattern pattern_;
  Packer packer_;
  Packing packing_;
};

}  // namespace logsum
