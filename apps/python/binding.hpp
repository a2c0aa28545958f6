// The extension `logsum._engine`: the public API under its own names. logsum/_engine.pyi gives its types.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "engine/estimation/saved.hpp"
#include "engine/logsum.hpp"

namespace logsum::python {

namespace py = pybind11;

inline std::vector<std::string> files_of(const Results::Source& source) {
  std::vector<std::string> files = source.table_files;
  files.insert(files.end(), {source.file, source.data_file});
  return files;
}

void bind_inputs(py::module_& module);
void bind_table(py::module_& module);
void bind_outputs(py::module_& module);
void bind_checking(py::module_& module);
void bind_formula(py::module_& module);

}  // namespace logsum::python
