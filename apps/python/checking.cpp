// The search, validation and Wald tests. Python takes their figures from their JSON, so what it holds can be pickled.
#include "apps/python/binding.hpp"
#include "apps/python/interruptible.hpp"

namespace logsum::python {
namespace {

/// Ctrl-C does not raise here. The search then comes back as it stands, and says that it was interrupted.
Search search_until_interrupted(const Model& model, const Table& table, const SearchPlan& plan, const Options& given) {
  std::optional<Search> found;
  try {
    interruptible(given, [&](const Options& options) { found = search(model, table, plan, options); });
  } catch (const py::error_already_set& error) {
    if (!found || !error.matches(PyExc_KeyboardInterrupt)) throw;
    found->is_interrupted = true;
  }
  return std::move(found.value());
}

void bind_search(py::module_& module) {
  py::class_<Search>(module, "Search")
      .def_readonly("results", &Search::results)
      .def_readonly("is_interrupted", &Search::is_interrupted)
      .def_property_readonly("input_files", [](const Search& found) { return files_of(source_of(found.model)); })
      .def("to_toml", [](const Search& found) { return to_toml(found, {}); })
      .def("to_text", py::overload_cast<const Search&>(&to_text))
      .def("to_html", py::overload_cast<const Search&>(&to_html))
      .def("to_json", py::overload_cast<const Search&>(&to_json));
  module.def("columns_to_search", &columns_to_search);
  module.def("search", [](const Model& model, const Table& table, std::string criterion,
                          std::optional<std::size_t> most_parameters, double holdout, const Options& given) {
    return search_until_interrupted(model, table, {std::move(criterion), most_parameters, holdout}, given);
  });
}

}  // namespace

void bind_checking(py::module_& module) {
  bind_search(module);
  py::class_<Validation>(module, "Validation")
      .def_readonly("results", &Validation::results)
      .def("to_text", py::overload_cast<const Validation&>(&to_text))
      .def("to_json", py::overload_cast<const Validation&>(&to_json));
  module.def("validate", [](const Model& model, const Table& table, std::size_t folds, const Options& given) {
    return interruptible(given, [&](const Options& options) { return validate(model, table, folds, options); });
  });
  py::class_<WaldTest>(module, "WaldTest")
      .def("to_text", py::overload_cast<const WaldTest&>(&to_text))
      .def("to_json", py::overload_cast<const WaldTest&>(&to_json));
  module.def("wald_test", &wald_test);
}

}  // namespace logsum::python
