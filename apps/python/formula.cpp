// Formulas like mlogit's.
#include <string>
#include <utility>
#include <vector>

#include "apps/python/binding.hpp"

namespace logsum::python {

void bind_formula(py::module_& module) {
  py::class_<MlogitFormula>(module, "Formula")
      .def(py::init([](std::string text) { return MlogitFormula{std::move(text)}; }))
      .def_readwrite("situation", &MlogitFormula::situation)
      .def_readwrite("alternative", &MlogitFormula::alternative)
      .def_readwrite("panel", &MlogitFormula::panel)
      .def_readwrite("cluster", &MlogitFormula::cluster)
      .def_readwrite("weight", &MlogitFormula::weight)
      .def_readwrite("available", &MlogitFormula::available)
      .def_readwrite("alternatives", &MlogitFormula::alternatives)
      .def_readwrite("reference", &MlogitFormula::reference)
      .def_readwrite("nests", &MlogitFormula::nests)
      .def_readwrite("random", &MlogitFormula::random)
      .def_readwrite("correlated", &MlogitFormula::is_correlated)
      .def_readwrite("classes", &MlogitFormula::classes)
      .def_readwrite("membership", &MlogitFormula::membership)
      .def("columns", [](const MlogitFormula& formula,
                         const std::vector<std::string>& names) { return columns_to_expand(formula, names); })
      .def("expand", [](const MlogitFormula& formula, const Table& table) { return to_toml(expand(formula, table)); });
}

}  // namespace logsum::python
