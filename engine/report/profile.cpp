// What the report of a thread-scaling profile says.
#include "engine/report/document.hpp"
#include "engine/report/json.hpp"
#include "engine/report/plot.hpp"
#include "engine/report/report.hpp"
#include "engine/support/text.hpp"

namespace logsum {
namespace {

using namespace report;

Plot speedup_plot(const Profile& profile) {
  const auto most = static_cast<double>(profile.stages[0].timings.back().threads);
  Plot plot{"Speedup over one thread",
            {"threads"},
            {"speedup"},
            {{"ideal", Series::Style::line, {{1, 1}, {most, most}}, 6, true}}};
  for (const Profile::Stage& stage : profile.stages) {
    Series series{stage.name, Series::Style::line_and_dots, {}, plot.series.size() - 1};
    for (const Profile::Timing& timing : stage.timings)
      series.points.push_back({static_cast<double>(timing.threads), timing.speedup});
    plot.series.push_back(std::move(series));
  }
  return plot;
}

Document document_of(const Profile& profile) {
  Document document{"Profile of " + profile.model, {}};
  document.add(Paragraph{fmt::format(
      "{} observations and {} parameters, with {} processors available and {} kernels. Medians of {} runs. The serial "
      "fraction is the share of the work that would have to be serial to explain the speedup; memory bandwidth and "
      "shared cores "
      "count towards it.",
      grouped(profile.observations), grouped(profile.parameters), profile.available_threads, profile.simd,
      profile.stages[0].timings[0].seconds.values.size())});
  if (!profile.converged) document.add(Paragraph{"The estimation does not end at an identified optimum.", true});
  document.add(Figures{{as_svg(speedup_plot(profile))}});
  Grid grid{{"Stage", "Threads", "Time", "Speedup", "Efficiency", "Serial", "M rows/s", "GB/s", "GFLOP/s"}, {}};
  for (const Profile::Stage& stage : profile.stages) {
    for (const Profile::Timing& timing : stage.timings) {
      const double seconds = timing.seconds.median();
      grid.rows.push_back({timing.threads == 1 ? stage.name : "", grouped(timing.threads), duration(seconds),
                           fixed(timing.speedup, 2), percent(timing.efficiency()), percent(timing.serial_fraction()),
                           fixed(stage.rows / seconds / 1e6, 2), fixed(stage.bytes / seconds / 1e9, 2),
                           fixed(stage.flops / seconds / 1e9, 1)});
    }
  }
  document.add(std::move(grid));
  return document;
}

}  // namespace

std::string to_text(const Profile& profile) { return as_text(document_of(profile)); }
std::string to_html(const Profile& profile) { return as_html(document_of(profile)); }

std::string to_json(const Profile& profile) {
  Json stages = Json::object();
  for (const Profile::Stage& stage : profile.stages) {
    for (const Profile::Timing& timing : stage.timings) {
      const double seconds = timing.seconds.median();
      stages[stage.name].push_back({{"threads", timing.threads},
                                    {"seconds", seconds},
                                    {"runs", timing.seconds.values},
                                    {"speedup", timing.speedup},
                                    {"efficiency", timing.efficiency()},
                                    {"serial_fraction", timing.serial_fraction()},
                                    {"rows_per_second", stage.rows / seconds},
                                    {"bytes_per_second", stage.bytes / seconds},
                                    {"flops_per_second", stage.flops / seconds}});
    }
  }
  return dump({{"model", profile.model},
               {"observations", profile.observations},
               {"parameters", profile.parameters},
               {"available_threads", profile.available_threads},
               {"simd", profile.simd},
               {"converged", profile.converged},
               {"stages", stages}});
}

}  // namespace logsum
