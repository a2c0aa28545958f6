// The module, its errors, and the functions that do the work.
#include <system_error>

#include "apps/examples/example.hpp"
#include "apps/python/binding.hpp"
#include "apps/python/interruptible.hpp"
#include "engine/support/threads.hpp"

namespace logsum::python {
namespace {

void bind_errors(py::module_& module) {
  const py::handle input_error = py::register_exception<InputError>(module, "InputError", PyExc_ValueError);
  input_error.attr("__module__") = "logsum";
  input_error.doc() = "The options, the model or the data is wrong. The message says where, and how to mend it.";
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(std::move(thrown));
    } catch (const std::system_error& error) {
      py::set_error(PyExc_OSError, py::make_tuple(error.code().value(), error.what()));
    }
  });
}

void bind_work(py::module_& module) {
  module.def("read_data", [](Model model, const std::vector<ColumnRequest>& columns, const Options& given) {
    model.tables.clear();  // The caller may have some as frames.
    return interruptible(given, [&](const Options& options) { return read_data(model, columns, options); });
  });
  module.def("attach_tables",
             [](const Model& model, const std::vector<ColumnRequest>& columns, Table& table, const Options& given) {
               if (model.tables.empty()) return;
               table = interruptible(given, [&](const Options& options) {
                 Table joined = table;
                 attach_tables(model, columns, joined, options);
                 return joined;
               });
             });
  module.def("estimate", [](const Model& model, const Table& table, const Options& given) {
    return interruptible(given, [&](const Options& options) { return estimate(model, table, options); });
  });
  module.def("predict", [](const Results& results, const Table& table, const Question& question, const Options& given) {
    return interruptible(given, [&](const Options& options) { return predict(results, table, question, options); });
  });
  module.def("predict", [](const Model& model, const Table& table, const Question& question, const Options& given) {
    return interruptible(given, [&](const Options& options) { return predict(model, table, question, options); });
  });
  module.def("calibrate", [](const Results& results, const Table& table, const Targets& targets, const Options& given) {
    return interruptible(given, [&](const Options& options) { return calibrate(results, table, targets, options); });
  });
  module.def("simulate", [](const Model& model, const Table& table, const Options& given) {
    return interruptible(given, [&](const Options& options) { return simulate(model, table, options); });
  });
  module.def("example", [](const std::string& name, const std::filesystem::path& folder,
                           std::optional<std::size_t> rows, const Options& given) {
    const examples::Example example = examples::make(name);
    return interruptible(given, [&](const Options& options) {
      return write(example, folder, rows.value_or(example.situations), options);
    });
  });
  module.def("compare", &compare);
}

}  // namespace
}  // namespace logsum::python

PYBIND11_MODULE(_engine, module) {
  using namespace logsum::python;
  module.def("version", &logsum::version);
  Py_AtExit(stop_work_at_exit);
  logsum::renew_threads_at_forks();
  bind_errors(module);
  bind_table(module);
  bind_outputs(module);
  bind_inputs(module);
  bind_work(module);
  bind_checking(module);
  bind_formula(module);
}
