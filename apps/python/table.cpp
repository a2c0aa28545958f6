// Tables, filled from NumPy arrays and read back as them, without copying numbers.
#include <unordered_map>

#include "apps/python/binding.hpp"

namespace logsum::python {
namespace {

template <class Value>
using Array = py::array_t<Value, py::array::c_style>;

template <class Value>
std::span<const Value> span_of(const Array<Value>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

/// A code for each key, counting from 0 in order of appearance, and the position where each code first appears.
template <class Key>
std::pair<Array<std::int64_t>, std::vector<std::size_t>> enumerate_distinct(std::size_t count, const Key& key_at) {
  Array<std::int64_t> codes(static_cast<py::ssize_t>(count));
  std::int64_t* code = codes.mutable_data();
  std::vector<std::size_t> firsts;
  std::unordered_map<decltype(key_at(0)), std::int64_t> known;
  for (std::size_t position = 0; position < count; ++position) {
    const auto [entry, is_new] = known.try_emplace(key_at(position), std::ssize(firsts));
    if (is_new) firsts.push_back(position);
    code[position] = entry->second;
  }
  return {std::move(codes), std::move(firsts)};
}

/// A column of texts mostly repeats a few objects, and their addresses are much quicker to tell apart than their
/// values.
auto distinct_objects(const Array<PyObject*>& objects) {
  const auto cells = span_of(objects);
  return enumerate_distinct(cells.size(), [&](std::size_t row) { return cells[row]; });
}

/// A view of a column's numbers, which keeps the table alive, or else its codes and their texts.
py::object column_at(const py::object& owner, std::size_t position) {
  const auto& table = owner.cast<const Table&>();
  const Table::Column& column = table.columns().at(position);
  if (!column.has_labels) return Array<double>(static_cast<py::ssize_t>(table.rows()), column.cells, owner);
  const auto [codes, firsts] = enumerate_distinct(
      table.rows(), [&](std::size_t row) { return std::bit_cast<std::uint64_t>(column.cells[row]); });
  py::list texts;
  for (const std::size_t row : firsts) texts.append(table.text(column.cells[row]));
  return py::make_tuple(codes, texts);
}

std::optional<std::pair<std::vector<double>, std::vector<double>>> axes_of(const Table& table) {
  if (table.axes() == nullptr) return std::nullopt;
  return std::pair(table.axes()->origins, table.axes()->destinations);
}

std::vector<std::string> held_names(const Table& table) {
  std::vector<std::string> names;
  names.reserve(table.columns().size());
  for (const Table::Column& column : table.columns()) names.push_back(column.name);
  return names;
}

/// The positions among `names` of those columns that are wanted and present.
std::vector<std::size_t> match_columns(const std::vector<ColumnRequest>& wanted,
                                       const std::vector<std::string>& names) {
  std::vector<std::size_t> positions;
  for (const ColumnRequest& request : wanted) {
    if (const auto position = match_column(request.name, names, "the data")) positions.push_back(*position);
  }
  return positions;
}

}  // namespace

void bind_table(py::module_& module) {
  py::class_<ColumnRequest>(module, "ColumnRequest")
      .def(py::init<std::string, bool>(), py::arg("name"), py::arg("is_id"))
      .def_readonly("name", &ColumnRequest::name)
      .def_readonly("is_id", &ColumnRequest::is_id);

  py::class_<Table>(module, "Table")
      .def(py::init<std::size_t, std::string>())
      .def(py::init([](std::vector<double> origins, std::vector<double> destinations, std::string source) {
        return Table({std::move(origins), std::move(destinations)}, std::move(source));
      }))
      // A converted copy would not be the array that is kept alive.
      .def(
          "borrow",
          [](Table& table, std::string name, const Array<double>& numbers) {
            table.borrow(std::move(name), span_of(numbers));
          },
          py::arg("name"), py::arg("numbers").noconvert(), py::keep_alive<1, 3>())
      .def("add", [](Table& table, const std::string& name, const Array<std::int64_t>& codes,
                     const std::vector<std::string>& texts) { table.add(name, span_of(codes), texts); })
      .def("mention", &Table::mention)
      .def("attach", &Table::attach, py::keep_alive<1, 3>())
      .def_property_readonly("axes", &axes_of)
      .def("column_at", &column_at)
      .def_property_readonly("rows", &Table::rows)
      .def_property_readonly("names", &Table::names)
      .def_property_readonly("held_names", &held_names);

  module.def("write_table", [](const Table& table, const std::filesystem::path& file) {
    is_omx(file) ? write_omx(table, file) : write_csv(table, file);
  });
  module.def("match_columns", &match_columns);
  module.def("distinct_objects", &distinct_objects);
}

}  // namespace logsum::python
