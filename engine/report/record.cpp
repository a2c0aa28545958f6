#include "engine/report/record.hpp"

#include "engine/estimate.hpp"
#include "engine/report/estimates.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum::report {

void add_record(const Results& results, Document& document) {
  const Model model = model_of(results);
  const auto file_or_memory = [](const std::filesystem::path& file) {
    return file.empty() ? "not from a file" : file.string();
  };
  Grid grid{{}, {{"Model", results.model.file}, {"Data", file_or_memory(model.data.file)}}, true};
  for (const Model::JoinedTable& table : model.tables)
    grid.rows.push_back({"Table " + table.name, file_or_memory(table.file)});
  grid.rows.push_back({"Rows kept", model.data.keep ? model.data.keep->text : "all"});
  grid.rows.push_back({"Seed", std::to_string(results.options.seed)});
  grid.rows.push_back({"logsum", version()});
  document.add(Heading{"Data and model"});
  document.add(std::move(grid));
  document.add(Listing{results.model.text});
}

Document describe_calibration(const Results& results) {
  constexpr std::size_t most_rows = 40;
  Document document{results.model.name, {}};
  document.add(Paragraph{
      "CALIBRATED: some parameters were moved to meet these shares. The estimation's fit and errors no longer apply.",
      true});
  Grid targets{{"Alternative", "Share before %", "Target %"}, {}};
  for (const auto& [alternative, share, before] : results.calibration)
    targets.rows.push_back({alternative, fixed(100 * before, 3), fixed(100 * share, 3)});
  Grid values{{"Parameter", "Value", ""}, {}, true};
  for (const Estimate& e : results.parameters) values.rows.push_back({e.name, significant(e.value, 5), remark(e)});
  for (Grid* grid : {&targets, &values}) {
    const std::size_t rows = grid->rows.size();
    if (rows > 3 * most_rows) grid->rows.resize(most_rows);
    document.add(*grid);
    if (grid->rows.size() < rows)
      document.add(Paragraph{fmt::format("These are the first of {}. The results file has all.", grouped(rows))});
  }
  for (const std::string& note : results.notes) document.add(Paragraph{"Note: " + note});
  return document;
}

}  // namespace logsum::report
