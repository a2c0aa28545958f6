// Simulated observations, written into the columns that the model would read them from.
#include "engine/estimation/problem.hpp"

#include <algorithm>
#include "engine/predict.hpp"
#include "engine/prediction/applying.hpp"
#include "engine/prediction/dependence.hpp"
#include "engine/prediction/sampling.hpp"
#include "engine/prediction/tables.hpp"
#include "engine/support/hash.hpp"
#include "engine/support/threads.hpp"

namespace logsum {
namespace {

class Writer {
 public:
  Writer(const Design& design, const Table& data)
      : graph_(design.formulas().graph),
        binding_(design.binding()),
        data_(data),
        order_(data_order(design)),
        table_(0) {
    std::vector<const Table::Column*> columns;
    for (const Table::Column& column : data.columns()) columns.push_back(&column);
    table_ = data.select(order_.rows, columns);
  }

  void write(const PartForecast& drawn) {
    const Component& component = *drawn.components[0];
    const Formulas::Part& part = component.part();
    const std::string fallback = "simulated_" + (part.outcome != nullptr ? part.name() : "choice");
    if (component.family().traits().predicts == Family::Predicts::mean) {
      const auto values = draw_values(drawn);
      return write_numbers(column_for(part.keys.at("observed").nodes[0], fallback), drawn,
                           [&](std::size_t own, std::size_t /*at*/) { return values[own]; });
    }
    if (const Zones* zones = drawn.situations().zones.get())
      return write_zones(column_for(part.choice.value().picks[0], fallback), drawn, *zones);
    if (component.family().traits().predicts == Family::Predicts::amounts)
      return write_marks(part.choice.value(), "simulated_amount", drawn, drawn.forecasts[0].cells);
    const auto marks = draw_marks(drawn);
    if (!part.choice)
      return write_pick(column_for(part.keys.at("observed").nodes[0], fallback), drawn, marks, 1,
                        component.blueprint().levels.names);

    const Formulas::Choice& choice = *part.choice;
    std::vector<std::string> ids;
    for (const Model::Alternative& alternative : choice.written->alternatives) ids.push_back(alternative.id.text);
    for (std::size_t stage = 1; stage <= choice.picks.size(); ++stage)
      write_pick(column_for(choice.picks[stage - 1], stage == 1 ? fallback : fmt::format("{}_{}", fallback, stage)),
                 drawn, marks, static_cast<double>(stage), ids);
    if (choice.worst)
      write_pick(column_for(*choice.worst, fallback + "_worst"), drawn, marks, kernels::worst_mark, ids);
    if (choice.picks.empty())
      write_marks(choice,
                  part.outcome != nullptr ? fallback
                  : choice.has_counts()   ? "simulated_count"
                                          : "simulated_rank",
                  drawn, marks);
  }

  Table take() { return std::move(table_); }

 private:
  [[nodiscard]] std::string column_for(NodeId observed, std::string fallback) const {
    if (!graph_[observed].reads_cell()) return fallback;
    const std::string& name = graph_.columns()[graph_[observed].index];
    return data_.find(name) != nullptr ? data_.find(name)->name : name;
  }

  /// `value(situation, position)`. Rows that the part does not have keep their cells.
  template <class Value>
  void write_numbers(const std::string& name, const PartForecast& drawn, const Value& value) {
    const Table::Column* before = table_.find(name);
    table_.replace(name, kernels::tabulate(table_.rows(), [&](std::size_t at) -> double {
                     const std::uint32_t own = drawn.situations().situation_of(order_.observations[at]);
                     if (own != Situations::none) return value(own, at);
                     return before != nullptr ? before->cells[at] : NAN;
                   }));
  }

  void write_pick(const std::string& name, const PartForecast& drawn, std::span<const double> marks, double mark,
                  const std::vector<std::string>& ids) {
    const Situations& all = drawn.situations();
    const std::vector<double> cells = table_.cells_for(all.is_long() ? std::vector<std::string>{"0", "1"} : ids);
    write_numbers(name, drawn, [&](std::size_t own, std::size_t at) {
      if (all.is_long()) return cells[marks[order_.entries[at]] == mark ? 1 : 0];
      for (std::size_t which = 0; which < ids.size(); ++which) {
        if (marks[all.cell(own, which)] == mark) return cells[which];
      }
      return double{NAN};
    });
  }

  void write_zones(const std::string& name, const PartForecast& drawn, const Zones& zones) {
    std::vector<std::string> ids;
    for (const double id : zones.ids()) ids.push_back(binding_.text(id));
    const std::vector<double> cells = table_.cells_for(ids);
    write_numbers(name, drawn, [&](std::size_t own, std::size_t /*at*/) { return cells[drawn.zones[own]]; });
  }

  void write_marks(const Formulas::Choice& choice, const std::string& fallback, const PartForecast& drawn,
                   std::span<const double> marks) {
    const Situations& all = drawn.situations();
    const auto shown = [&](std::size_t cell) { return marks[cell] > 0 || !choice.has_ranks() ? marks[cell] : NAN; };
    for (std::size_t which = 0; which < choice.alternatives.size(); ++which) {
      const Formulas::Alternative& alternative = choice.alternatives[which];
      const bool is_outside =
          which < choice.written->alternatives.size() && choice.written->alternatives[which].is_outside;
      if (is_outside ? graph_[alternative.mark].kind == Kind::constant : all.is_long()) continue;
      write_numbers(column_for(alternative.mark, fallback + "_" + alternative.name), drawn,
                    [&](std::size_t own, std::size_t /*at*/) { return shown(all.cell(own, which)); });
    }
    if (!all.is_long()) return;
    const NodeId shared = choice.alternatives[choice.outside == 0U ? 1 : 0].mark;
    write_numbers(column_for(shared, fallback), drawn,
                  [&](std::size_t /*own*/, std::size_t at) { return shown(order_.entries[at]); });
  }

  const Graph& graph_;
  const Binding& binding_;
  const Table& data_;
  DataOrder order_;
  Table table_;
};

/// Draws every part, given the table as it is.
Table draw_parts(const Model& model, const Table& table, const Options& options) {
  std::vector<std::string> notes;
  Formulas formulas = compile(model, &table);
  choose_observed(formulas, table, Observing::levels, notes);
  for (const Model::Outcome& outcome : model.outcomes) {
    if (std::ranges::count(formulas.parts, &outcome, &Formulas::Part::outcome) > 0) continue;
    refuse("{}: the outcome {} has only a log likelihood, which does not say how to simulate it.",
           model.place(outcome.family.line), quote(outcome.name));
  }
  const Design design(model, std::move(formulas), table, Design::Use::simulation);

  // One draw a person is that person's taste. Its seed is its own, so that no estimation is handed the truth.
  const std::uint64_t seed = mix(options.seed, "simulate");
  const Setting setting{design, {1, seed, {}}, options.interrupt};
  Writer writer(design, table);
  for (const Formulas::Part& part : design.formulas().parts) {
    PartForecast drawn{{}, {}, mix(seed, part.name())};
    for (std::size_t index = 0; index < design.components().size(); ++index) {
      if (&design.components()[index].part() != &part) continue;
      const Component& component = *drawn.components.emplace_back(&design.components()[index]);
      Query query{.keeps_rows = true, .errors = 1};
      if (component.situations().zones) query.on_zones = zone_drawer(drawn);
      drawn.forecasts.push_back(forecast(setting, index, ShareNames(design, component), start_of(design), query));
    }
    writer.write(drawn);
  }
  return writer.take();
}

/// The length of the longest chain of parts in which each reads the one before.
std::size_t longest_chain(const Model& model, Formulas formulas) {
  const std::vector<Reliance> reliances = find_reliances(formulas);
  std::vector<std::size_t> lengths(formulas.parts.size(), 1);
  for (std::size_t round = 0; round < lengths.size(); ++round) {
    for (const auto& [reader, writer, column] : reliances) {
      lengths[reader] = std::max(lengths[reader], lengths[writer] + 1);
      const std::string fact = fmt::format("{} reads {}, which {} explains", title_of(formulas.parts[reader]),
                                           quote(column), title_of(formulas.parts[writer]));
      if (lengths[reader] > lengths.size())
        refuse("{}: {}, and the parts lead back to each other. So none can be simulated first.", model.source, fact);
      if (formulas.is_mixed() && formulas.panel.empty() && formulas.situation.empty())
        refuse("{}: {}. To simulate both with the same draws, give each row an id in data.panel.", model.source, fact);
    }
  }
  return std::ranges::max(lengths);
}

/// A part that reads another is drawn again from what that one drew. The same seed leaves the others as they are.
Table run(const Model& written, const Table& table, const Options& options) {
  std::vector<std::string> notes;
  Model model = fit_to(written, table, notes);
  const std::size_t rounds = longest_chain(model, compile(model, &table));
  Table simulated = draw_parts(model, table, options);
  model.data.keep.reset();
  // The first round numbered the rows as they were before `keep`, so it settles nothing.
  for (std::size_t round = 0; rounds > 1 && round < rounds; ++round) simulated = draw_parts(model, simulated, options);
  return simulated;
}

}  // namespace

Table simulate(const Model& model, const Table& table, const Options& options) {
  return with_threads(options.threads, [&] { return run(model, table, options); });
}

}  // namespace logsum
