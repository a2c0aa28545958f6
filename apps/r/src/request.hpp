// The arguments of one call from R, as the engine's values.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

#include "binding.hpp"

namespace logsum::r {

/// Each of these throws `InputError` if the value does not fit. `name` is the argument's.
void convert(SEXP value, const std::string& name, bool& target);
void convert(SEXP value, const std::string& name, double& target);
void convert(SEXP value, const std::string& name, std::size_t& target);
void convert(SEXP value, const std::string& name, std::string& target);
void convert(SEXP value, const std::string& name, std::filesystem::path& target);
void convert(SEXP value, const std::string& name, std::shared_ptr<const Results>& target);
inline void convert(SEXP value, const std::string& /*name*/, cpp11::sexp& target) { target = value; }

cpp11::sexp element_of(SEXP vector, const std::string& name, R_xlen_t index);

template <class Value>
void convert(SEXP value, const std::string& name, std::optional<Value>& target) {
  convert(value, name, target.emplace());
}

template <class Value>
void convert(SEXP value, const std::string& name, std::vector<Value>& target) {
  target.resize(Rf_xlength(value));
  for (R_xlen_t index = 0; Value & item : target) convert(element_of(value, name, index++), name, item);
}

/// From a named vector or list.
template <class Value>
void convert(SEXP value, const std::string& name, std::vector<std::pair<std::string, Value>>& target) {
  for (R_xlen_t index = 0; const std::string& key : names_of(value)) {
    if (key.empty()) refuse("Each element of `{}` needs a name.", name);
    convert(element_of(value, name, index++), name, target.emplace_back(key, Value()).second);
  }
}

class Request {
 public:
  explicit Request(SEXP arguments) : arguments_(arguments), names_(names_of(arguments)) {}

  /// An argument that is absent or NULL leaves the target as it is.
  template <class Value>
  void read(const std::string& name, Value& target) {
    if (SEXP value = find(name); value != R_NilValue) convert(value, name, target);
  }

  template <class Value>
  Value get(const std::string& name, Value otherwise = {}) {
    read(name, otherwise);
    return otherwise;
  }

  /// Refuses any argument that nothing has asked for.
  void finish() const;

 private:
  SEXP find(const std::string& name);

  SEXP arguments_;
  std::vector<std::string> names_;
  std::vector<std::string> known_;
};

/// From `model_file`, `model_text` or else the results, with any `keep`.
Model read_model(Request& request, const Results* results = nullptr);
/// The draws, the seed and the threads.
Options read_options(Request& request);
/// Those, and all that steers an estimation.
Options read_estimation_options(Request& request);
void read_batch_options(Request& request, Options& options);
Question read_question(Request& request);
MlogitFormula read_formula(Request& request);

}  // namespace logsum::r
