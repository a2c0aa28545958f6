// A caller's data frames and files as the engine's tables.
#pragma once

#include "request.hpp"

namespace logsum::r {

/// The tables that it makes borrow their numbers, so they must not outlive it.
class Data {
 public:
  /// From the arguments `data` and `tables`.
  explicit Data(Request& request);

  /// The wanted columns of the data, or without any of the model's own file, with the model's other tables attached.
  /// The model records where they came from.
  Table load(Model& model, const std::vector<ColumnRequest>& wanted, const Options& options);
  /// The same with other data, for the same tables.
  Table load(SEXP data, Model& model, const std::vector<ColumnRequest>& wanted, const Options& options);

  /// A frame, or a list of matrices with their zones as the attributes `origin` and `destination`.
  Table from_memory(SEXP frame, const std::vector<ColumnRequest>& wanted, const std::string& source = "the data");

  [[nodiscard]] SEXP main() const { return data_; }

 private:
  void add_column(Table& table, const std::string& name, SEXP column);

  cpp11::sexp data_;
  Members tables_;
  std::vector<cpp11::sexp> converted_;
};

}  // namespace logsum::r
