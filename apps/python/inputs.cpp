// What a caller hands the engine besides data: a model, options and a question.
#include "apps/python/binding.hpp"
#include "apps/python/gil.hpp"

namespace logsum::python {
namespace {

void bind_model(py::module_& module) {
  py::class_<Model>(module, "Model")
      .def_property_readonly("has_data_file", [](const Model& model) { return !model.data.file.empty(); })
      .def_property_readonly("input_files", [](const Model& model) { return files_of(source_of(model)); })
      .def("replace_keep", &Model::replace_keep)
      .def("replace_table_file",
           [](Model& model, const std::string& name, const std::optional<std::filesystem::path>& file) {
             model.table_called(name).file = file.value_or("");
           })
      .def("columns_of",
           [](Model& model, const std::string& name, const std::vector<ColumnRequest>& wanted) {
             return columns_of(model.table_called(name), wanted);
           })
      .def("replace_data_file",
           [](Model& model, const std::optional<std::filesystem::path>& file) { model.data.file = file.value_or(""); });
  module.def("read_model", &read_model);
  module.def("parse_model", [](std::string text) { return parse_model(std::move(text)); });
  module.def("model_of", &model_of);
  module.def("columns_used", &columns_used);
}

/// The engine copies the callback without the lock, so the copies share one reference.
template <auto Member>
void report_to(Options& options, const py::function& callback) {
  options.*Member = [shared = std::make_shared<py::function>(callback)](const auto& news) {
    const WithGil may_run_python;
    const py::object argument = py::cast(news);
    PyObject* answer = unless_exiting([&] { return PyObject_CallOneArg(shared->ptr(), argument.ptr()); });
    if (answer == nullptr) throw py::error_already_set();
    Py_DECREF(answer);
  };
}

/// The batch settings lie flat among the others, as they do on the command line.
void bind_options(py::module_& module) {
  py::class_<Options> options(module, "Options");
  options.def(py::init())
      .def_readwrite("method", &Options::method)
      .def_readwrite("batch", &Options::batch)
      .def_readwrite("max_epochs", &Options::max_epochs)
      .def_readwrite("starts", &Options::starts)
      .def_readwrite("draws", &Options::draws)
      .def_readwrite("classes", &Options::classes)
      .def_readwrite("bootstrap", &Options::bootstrap)
      .def_readwrite("seed", &Options::seed)
      .def_readwrite("threads", &Options::threads)
      .def_property("on_progress", nullptr, &report_to<&Options::on_progress>)
      .def_property("on_status", nullptr, &report_to<&Options::on_status>)
      .def("start_from", [](Options& self, const Results& start) { self.start = std::make_shared<Results>(start); });

  const auto batch_setting = [&]<class Value>(const char* name, Value Options::Batches::*member) {
    options.def_property(
        name, [member](const Options& self) { return self.batches.*member; },
        [member](Options& self, const Value& value) { self.batches.*member = value; });
  };
  batch_setting("batch_size", &Options::Batches::size);
  batch_setting("preset", &Options::Batches::preset);
  batch_setting("window", &Options::Batches::window);
  batch_setting("threshold", &Options::Batches::threshold);
  batch_setting("count", &Options::Batches::count);
  batch_setting("factor", &Options::Batches::factor);
}

void bind_question(py::module_& module) {
  py::class_<Question>(module, "Question")
      .def(py::init())
      .def_readwrite("keep", &Question::keep)
      .def_readwrite("where", &Question::where)
      .def_readwrite("by", &Question::by)
      .def_readwrite("set", &Question::set)
      .def_readwrite("surplus", &Question::surplus)
      .def_readwrite("total", &Question::total)
      .def_readwrite("elasticities", &Question::elasticities)
      .def_readwrite("effects", &Question::effects)
      .def_readwrite("ids", &Question::ids)
      .def_readwrite("origin", &Question::origin)
      .def_readwrite("wants_rows", &Question::wants_rows)
      .def_readwrite("wants_people", &Question::wants_people)
      .def_readwrite("wants_trips", &Question::wants_trips)
      .def_readwrite("allows_new_labels", &Question::allows_new_labels)
      .def(
          "condition_on", [](Question& self, const Table& earlier) { self.given = &earlier; }, py::keep_alive<1, 2>());
  module.def("columns_to_predict", py::overload_cast<const Model&, const Question&>(&columns_to_predict));

  py::class_<Targets>(module, "Targets")
      .def(py::init<decltype(Targets::shares), std::vector<std::string>, std::optional<std::string>,
                    std::optional<std::string>>());
}

}  // namespace

void bind_inputs(py::module_& module) {
  bind_model(module);
  bind_options(module);
  bind_question(module);
}

}  // namespace logsum::python
