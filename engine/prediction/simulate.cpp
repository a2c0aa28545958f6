#include "engine/estimation/problem.hpp"
#include "engine/predict.hpp"
#include "engine/prediction/scenario.hpp"
#include "engine/prediction/tables.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/threads.hpp"
#include "kernels/parallel.hpp"

namespace logsum {
namespace {

/// The position of each situation's choice among its entries or, in wide data, among the alternatives.
kernels::Buffer<std::uint32_t> draw_choices(const Design& design, const Options& options) {
  // One draw a person is that person's taste. Its seed is its own, so that no estimation is handed the truth.
  const std::uint64_t seed = mix(options.seed, "simulate");
  const Forecast chances = forecast(design, {1, seed, {}}, start_of(design.model()), Order::value, options.interrupt);
  const Situations& all = design.situations();
  return kernels::tabulate(all.count, [&](std::size_t situation) {
    const std::size_t count = all.is_long() ? all.entries(situation) : design.model().alternatives.size();
    double left = unit_fraction(mix(seed, all.first_row(situation)));
    std::uint32_t chosen = 0;
    for (std::uint32_t index = 0; index < count && left > 0; ++index) {
      const double chance =
          chances.probability[all.is_long() ? all.first[situation] + index : index * all.count + situation];
      if (chance > 0) chosen = index;
      left -= chance;
    }
    return chosen;
  });
}

std::string choice_column(const Model& model, const Table& table) {
  const Formulas formulas = compile(model);
  if (!formulas.choice || !formulas.graph[*formulas.choice].reads_cell()) return "simulated_choice";
  const std::string& name = formulas.graph.columns()[formulas.graph[*formulas.choice].index];
  return table.find(name) != nullptr ? table.find(name)->name : name;
}

Table run(const Model& written, const Table& table, const Options& options) {
  const Model model = fit_to(written, table, true);
  const Design design(model, compile(model), table, Design::Use::prediction);
  const auto chosen = draw_choices(design, options);
  const DataOrder order = data_order(design);
  const auto codes = kernels::tabulate(order.rows.size(), [&](std::size_t index) -> std::int64_t {
    const std::uint32_t entry = order.entries[index];
    const std::uint32_t situation = order.situations[entry];
    return model.is_long() ? static_cast<int>(design.situations().first[situation] + chosen[situation] == entry)
                           : chosen[situation];
  });
  std::vector<std::string> texts;
  for (const Model::Alternative& alternative : model.alternatives) texts.push_back(alternative.id.text);
  if (model.is_long()) texts = {"0", "1"};

  std::vector<const Table::Column*> columns;
  for (const Table::Column& column : table.columns()) columns.push_back(&column);
  Table simulated = table.select(order.rows, columns);
  simulated.replace(choice_column(written, table), codes, texts);
  return simulated;
}

}  // namespace

Table simulate(const Model& model, const Table& table, const Options& options) {
  return with_threads(options.threads, [&] { return run(model, table, options); });
}

}  // namespace logsum
