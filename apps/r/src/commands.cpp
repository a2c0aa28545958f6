// The library's one entry point, and a function for each thing that R may ask of it.
#include <algorithm>
#include <exception>
#include <map>
#include <numeric>
#include <system_error>
#include <type_traits>

#include "apps/examples/example.hpp"
#include "engine/estimation/saved.hpp"
#include "engine/support/threads.hpp"

#include "data.hpp"
#include "interruptible.hpp"

#include <cpp11/declarations.hpp>

namespace logsum::r {
namespace {

using cpp11::sexp;
using Path = std::filesystem::path;
using SharedResults = std::shared_ptr<const Results>;

/// A column that goes through the engine with the data, to say which rows come back. R knows it by this name too.
const std::string position_column = "(row position)";

void add_positions(Table& table) {
  std::vector<double> positions(table.rows());
  std::iota(positions.begin(), positions.end(), 1.0);
  table.add(position_column, std::move(positions));
}

std::vector<std::string> files_of(const Results::Source& source) {
  std::vector<std::string> files = source.table_files;
  files.insert(files.end(), {source.file, source.data_file});
  return files;
}

Path apart_from(const std::vector<std::string>& inputs, const Path& file) {
  std::error_code ignored;
  const auto is_file = [&](const std::string& input) { return equivalent(file, Path(input), ignored); };
  if (is_regular_file(file, ignored) && std::ranges::any_of(inputs, is_file))
    refuse("{} is an input, and will not be overwritten. Choose another name.", file.string());
  return file;
}

sexp result_of(Results results) {
  Members members{{"converged", cpp11::as_sexp(results.converged)}};
  members.emplace_back("inputs", as_r(files_of(results.model)));
  members.emplace_back("held", hold(std::move(results)));
  return as_list(members);
}

template <class Report>
sexp report_of(const Report& report, Members members = {}) {
  const std::string json = to_json(report);
  members.emplace_back("json", as_r(json));
  members.emplace_back("text", as_r(to_text(report)));
  if constexpr (requires { to_html(report); }) members.emplace_back("html", as_r(to_html(report)));
  if constexpr (std::is_same_v<Report, Prediction>) {
    members.emplace_back("figures", figures_of(report));
  } else {
    members.emplace_back("figures", figures_of(json));
  }
  return as_list(members);
}

Members inputs_of(const Model& model) { return {{"inputs", as_r(files_of(source_of(model)))}}; }

Watcher read_watcher(Request& request) { return {request.get<sexp>("on_progress"), request.get<sexp>("on_status")}; }

sexp run_estimate(Request& request) {
  Model model = read_model(request);
  Data data(request);
  const Options given = read_estimation_options(request);
  const Watcher watcher = read_watcher(request);
  request.finish();
  const Table table = data.load(model, columns_used(model), given);
  return result_of(interruptible(given, watcher, [&](const Options& own) { return estimate(model, table, own); }));
}

/// A prediction takes its seed from the results.
SharedResults read_seeded_results(Request& request) {
  auto results = request.get<SharedResults>("results");
  const auto seed = request.get<std::optional<std::size_t>>("seed");
  if (!results || !seed) return results;
  const auto seeded = std::make_shared<Results>(*results);
  seeded->options.seed = *seed;
  return seeded;
}

sexp run_predict(Request& request) {
  const SharedResults results = read_seeded_results(request);
  Model model = read_model(request, results.get());
  Data data(request);
  Question question = read_question(request);
  const auto earlier_data = request.get<sexp>("given");
  const auto trips_file = request.get<std::optional<Path>>("trips_file");
  const Options given = read_options(request);
  request.finish();
  question.ids.insert(question.ids.begin(), position_column);
  question.wants_trips |= trips_file.has_value();

  const std::vector<ColumnRequest> wanted = columns_to_predict(model, question);
  Table table = data.load(model, wanted, given);
  add_positions(table);
  Model of_earlier = model;
  std::optional<Table> earlier;
  if (earlier_data != R_NilValue) question.given = &earlier.emplace(data.load(earlier_data, of_earlier, wanted, given));
  const Prediction prediction = interruptible(given, {}, [&](const Options& own) {
    return results ? predict(*results, table, question, own) : predict(model, table, question, own);
  });
  if (trips_file && prediction.trips) {
    const Path file = apart_from(files_of(source_of(model)), *trips_file);
    is_omx(file) ? write_omx(*prediction.trips, file) : write_csv(*prediction.trips, file);
  }
  Members tables;
  if (prediction.rows) tables.emplace_back("probabilities", as_frame(*prediction.rows));
  if (prediction.people) tables.emplace_back("individual", as_frame(*prediction.people));
  if (prediction.trips) tables.emplace_back("trips", as_frame(*prediction.trips));
  if (prediction.origins) tables.emplace_back("origins", as_frame(*prediction.origins));
  Members members = inputs_of(model);
  members.emplace_back("tables", as_list(tables));
  return report_of(prediction, members);
}

sexp run_calibrate(Request& request) {
  const SharedResults results = results_in(request.get<sexp>("results"));
  Model model = read_model(request, results.get());
  Data data(request);
  Targets targets;
  request.read("targets", targets.shares);
  request.read("adjust", targets.adjust);
  request.read("keep", targets.keep);
  request.read("where", targets.where);
  const Options given = read_options(request);
  request.finish();
  const Table table = data.load(model, columns_to_predict(model, {.where = targets.where}), given);
  return result_of(
      interruptible(given, {}, [&](const Options& own) { return calibrate(*results, table, targets, own); }));
}

sexp run_simulate(Request& request) {
  Model model = read_model(request, request.get<SharedResults>("results").get());
  Data data(request);
  const auto ids = request.get<std::vector<std::string>>("ids");
  const Options given = read_options(request);
  request.finish();
  std::vector<ColumnRequest> wanted = columns_used(model);
  for (const std::string& id : ids) wanted.push_back({id, true});
  Table table = data.load(model, wanted, given);
  for (const std::string& id : ids) table.require(id);
  add_positions(table);
  return as_frame(interruptible(given, {}, [&](const Options& own) { return simulate(model, table, own); }));
}

Comparison read_comparison(Request& request) {
  std::vector<Results> models;
  for (const SharedResults& each : request.get<std::vector<SharedResults>>("results")) models.push_back(*each);
  return compare(std::move(models), request.get<std::vector<std::string>>("names"));
}

sexp run_compare(Request& request) { return report_of(read_comparison(request)); }

sexp run_search(Request& request) {
  Model model = read_model(request);
  Data data(request);
  SearchPlan plan;
  request.read("criterion", plan.criterion);
  request.read("max_parameters", plan.max_parameters);
  request.read("holdout", plan.holdout);
  const Options given = read_options(request);
  const Watcher watcher{.on_status = request.get<sexp>("on_status"), .keeps_partial_work = true};
  request.finish();
  const Table table = data.load(model, columns_to_search(model), given);
  const Search found =
      interruptible(given, watcher, [&](const Options& own) { return search(model, table, plan, own); });
  Members members = inputs_of(model);
  members.emplace_back("model", model_list(to_toml(found, {})));
  if (!found.is_interrupted) members.emplace_back("result", result_of(found.results));
  return report_of(found, members);
}

sexp run_validate(Request& request) {
  Model model = read_model(request);
  Data data(request);
  const auto folds = request.get<std::size_t>("folds");
  const Options given = read_estimation_options(request);
  const Watcher watcher = read_watcher(request);
  request.finish();
  const Table table = data.load(model, columns_used(model), given);
  const Validation validation =
      interruptible(given, watcher, [&](const Options& own) { return validate(model, table, folds, own); });
  Members members = inputs_of(model);
  members.emplace_back("result", result_of(validation.results));
  return report_of(validation, members);
}

sexp run_test(Request& request) {
  const SharedResults results = results_in(request.get<sexp>("results"));
  const WaldTest test = wald_test(*results, request.get<std::vector<std::string>>("equations"));
  return report_of(test, {{"inputs", as_r(files_of(results->model))}});
}

sexp run_example(Request& request) {
  const examples::Example example = examples::make(request.get<std::string>("name"));
  const auto folder = request.get<Path>("folder");
  const auto rows = request.get<std::size_t>("rows", example.situations);
  const Options given = read_options(request);
  request.finish();
  if (rows == 0) refuse("An example needs at least one row.");
  return as_r(interruptible(given, {}, [&](const Options& own) { return write(example, folder, rows, own); }).string());
}

sexp run_study(Request& request) {
  Model model = read_model(request);
  Data data(request);
  StudyPlan plan;
  request.read("method", plan.methods);
  request.read("batch", plan.batches);
  request.read("seeds", plan.seeds);
  request.read("sweep", plan.sweeps);
  request.read("trials", plan.search_trials);
  Options given = read_options(request);
  read_batch_options(request, given);
  const Watcher watcher{.on_status = request.get<sexp>("on_status")};
  request.finish();
  const Table table = data.load(model, columns_used(model), given);
  const Study measured = interruptible(given, watcher, [&](Options own) {
    plan.on_progress = std::exchange(own.on_status, nullptr);
    return study(model, table, plan, own);
  });
  return report_of(measured, inputs_of(model));
}

sexp run_profile(Request& request) {
  Model model = read_model(request);
  request.read("data", model.data.file);
  for (const auto& [name, file] : request.get<std::vector<std::pair<std::string, Path>>>("tables"))
    model.table_called(name).file = file;
  ProfilePlan plan;
  request.read("thread_counts", plan.threads);
  request.read("repeats", plan.repeats);
  const Options given = read_estimation_options(request);
  const Watcher watcher{.on_status = request.get<sexp>("on_status")};
  request.finish();
  const Profile measured = interruptible(given, watcher, [&](Options own) {
    plan.on_progress = std::exchange(own.on_status, nullptr);
    return profile(model, plan, own);
  });
  return report_of(measured, inputs_of(model));
}

sexp expand_formula(Request& request) {
  const MlogitFormula formula = read_formula(request);
  Data data(request);
  request.finish();
  if (TYPEOF(data.main()) != VECSXP) refuse("A formula needs its data as a data frame.");
  const Table table = data.from_memory(data.main(), columns_to_expand(formula, names_of(data.main())));
  return model_list(to_toml(expand(formula, table)));
}

sexp show_model(Request& request) {
  return model_list(to_toml(read_model(request, request.get<SharedResults>("results").get())));
}

sexp show_results(Request& request) {
  const SharedResults results = results_in(request.get<sexp>("results"));
  const auto form = request.get<std::string>("form");
  return form == "figures" ? figures_of(*results) : as_r(form == "html" ? to_html(*results) : to_text(*results));
}

sexp show_table(Request& request) {
  const auto file = request.get<Path>("file");
  const auto digits = request.get<std::optional<std::size_t>>("digits");
  const auto alone = request.get<SharedResults>("result");
  return as_r(alone ? to_table(*alone, file, digits) : to_table(read_comparison(request), file, digits));
}

sexp load_file(Request& request) { return result_of(load_results(request.get<Path>("file"))); }

sexp save_file(Request& request) {
  const Path file = apart_from(request.get<std::vector<std::string>>("inputs"), request.get<Path>("file"));
  write_file(file, request.get<std::string>("text"));
  return R_NilValue;
}

/// R raises it as a condition of that class.
sexp failure(const char* kind, const char* message) {
  sexp value = as_list({{"class", as_r(kind)}, {"message", as_r(message)}});
  value.attr("class") = "logsum_failure";
  return value;
}

sexp run(const std::string& command, SEXP arguments) {
  static const std::map<std::string, sexp (*)(Request&)> commands{
      {"estimate", run_estimate}, {"predict", run_predict},  {"calibrate", run_calibrate}, {"simulate", run_simulate},
      {"compare", run_compare},   {"search", run_search},    {"validate", run_validate},   {"test", run_test},
      {"example", run_example},   {"study", run_study},      {"profile", run_profile},     {"formula", expand_formula},
      {"model", show_model},      {"results", show_results}, {"table", show_table},        {"load", load_file},
      {"save", save_file}};
  try {
    Request request(arguments);
    return commands.at(command)(request);
  } catch (const cpp11::unwind_exception&) {
    throw;  // R's own condition is on its way.
  } catch (const InputError& error) {
    return failure("logsum_input_error", error.what());
  } catch (const Interrupted&) {
    return failure("logsum_interrupted", "Interrupted before there was anything to return.");
  } catch (const std::exception& error) {
    return failure("logsum_machine_error", error.what());
  }
}

SEXP entry(SEXP command, SEXP arguments) {
  BEGIN_CPP11
  return run(cpp11::as_cpp<std::string>(command), arguments);
  END_CPP11
}

}  // namespace
}  // namespace logsum::r

extern "C" __attribute__((visibility("default"))) void R_init_logsum(DllInfo* library) {
  // GCC lets a function be cast to any other kind by way of this one.
  const auto entry = reinterpret_cast<void (*)()>(&logsum::r::entry);
  static const R_CallMethodDef entries[] = {{"logsum_entry", reinterpret_cast<DL_FUNC>(entry), 2}, {}};
  R_registerRoutines(library, nullptr, entries, nullptr, nullptr);
  R_useDynamicSymbols(library, FALSE);
  logsum::r::register_held_results(library);
  logsum::renew_threads_at_forks();
}
