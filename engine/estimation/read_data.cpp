// Reading the files that a model names.
#include "engine/estimate.hpp"
#include "engine/model/columns.hpp"
#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"
#include "engine/table/omx.hpp"

namespace logsum {

std::vector<ColumnRequest> columns_used(const Model& model) {
  std::vector<ColumnRequest> columns = columns_used(compile(model));
  // A simulation keeps these too, or the model would refuse it.
  for (const auto& codes : model.data.missing) {
    if (!codes.first.empty()) columns.push_back({codes.first});
  }
  return columns;
}

Table read_data(const Model& model, const std::vector<ColumnRequest>& columns, const Options& options) {
  if (model.data.file.empty()) refuse("{} names no data file. Set data.file, or give --data.", model.source);
  Table table = with_threads(
      options.threads, [&] { return read_table(model.data.file, columns, model.data.dialect, options.interrupt); });
  attach_tables(model, columns, table, options);
  return table;
}

Table read_data(const Model& model, const Options& options) { return read_data(model, columns_used(model), options); }

std::vector<ColumnRequest> columns_of(const Model::JoinedTable& table, const std::vector<ColumnRequest>& columns) {
  std::vector<ColumnRequest> own;
  own.reserve(table.on.size());
  for (const Model::Named& key : table.on) own.push_back({key.name, true});
  for (const ColumnRequest& request : columns) {
    const auto name = JoinedName::of(request.name);
    if (name && name->table == table.name) own.push_back({std::string(name->column), request.is_id});
  }
  return own;
}

void attach_tables(const Model& model, const std::vector<ColumnRequest>& columns, Table& table,
                   const Options& options) {
  for (const Model::JoinedTable& joined : model.tables) {
    if (table.attached(joined.name) != nullptr) continue;
    if (joined.file.empty())
      refuse("{0} names no file for the table {1}. Set its `file`, or give --table-file {1}=FILE.", model.source,
             joined.name);
    const std::vector<ColumnRequest> own = columns_of(joined, columns);
    table.attach(joined.name, with_threads(options.threads, [&] {
                   return is_omx(joined.file) ? read_omx(joined.file, own, joined.lookup, options.interrupt)
                                              : read_table(joined.file, own, joined.dialect, options.interrupt);
                 }));
  }
}

}  // namespace logsum
