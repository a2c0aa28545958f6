#include <array>
#include <cstdlib>
#include <exception>
#include <mutex>

#include "apps/command/command.hpp"
#include "engine/support/pages.hpp"
#include "engine/support/part_file.hpp"
#include "engine/support/text.hpp"
#include "kernels/targets.hpp"

namespace logsum::command {
namespace {

struct Subcommand {
  const char* name;
  const char* operands;
  const char* job;
  ExitCode (*run)(Invocation&);
};

constexpr std::array subcommands{
    Subcommand{"estimate", "MODEL", "Estimate a model and print the report.", run_estimate},
    Subcommand{"predict", "RESULTS",
               "Apply results, or a model's given values: shares, scenarios, surplus and elasticities.", run_predict},
    Subcommand{"calibrate", "RESULTS", "Move some parameters until the shares meet targets.", run_calibrate},
    Subcommand{"simulate", "RESULTS --out FILE", "Draw choices from results, or from a model at its starting values.",
               run_simulate},
    Subcommand{"compare", "RESULTS...", "Put models side by side, and test each pair.", run_compare},
    Subcommand{"search", "MODEL --out FILE", "Find the optional terms and segments that earn their place.", run_search},
    Subcommand{"validate", "MODEL", "Measure the fit out of sample, by cross-validation.", run_validate},
    Subcommand{"test", "RESULTS EQUATION...", "Test equations among the parameters, such as 'a = b'.", run_test},
    Subcommand{"example", "NAME DIR", "Write a ready model and simulated data for it.", run_example},
    Subcommand{"study", "MODEL", "Compare optimisers and batch schedules over repeated runs.", run_study},
    Subcommand{"profile", "MODEL", "Measure how each stage scales with threads.", run_profile},
};

std::string overview() {
  std::string text = "logsum estimates discrete choice models.\n\n";
  for (const Subcommand& each : subcommands)
    text += fmt::format("  logsum {:<9} {:<19} {}\n", each.name, each.operands, each.job);
  return text +
         "\n`logsum COMMAND --help` lists a command's options. To try it:\n\n  logsum example london demo && logsum "
         "estimate demo/london.toml\n";
}

ExitCode run(std::vector<std::string> arguments) {
  if (arguments.empty()) refuse("a command is missing.\n\n{}", trim(overview()));
  const std::string name = arguments[0];
  arguments.erase(arguments.begin());
  if (name == "--help" || name == "-h" || name == "help" || name == "--version") {
    write_file(
        "-", name == "--version" ? fmt::format("logsum {} ({})\n", version(), kernels::simd_targets()[0]) : overview());
    return usable;
  }
  std::vector<std::string> known;
  for (const Subcommand& each : subcommands) {
    if (known.emplace_back(each.name) != name) continue;
    Invocation invocation(std::move(arguments),
                          fmt::format("logsum {} {} [options]\n{}", each.name, each.operands, each.job));
    return each.run(invocation);
  }
  refuse("{} is not a command.{} There are {}.", quote(name), suggestion(name, known), list_of(known));
}

ExitCode report(ExitCode code, const char* message) {
  static_cast<void>(std::fprintf(stderr, "logsum: %s\n", message));
  return code;
}

/// oneTBB's threads start each other, and nothing can catch the exception of one that fails to.
[[noreturn]] void end_on_uncaught_exception() {
  static std::mutex only_one;
  only_one.lock();
  PartFile::remove_all();
  try {
    if (const std::exception_ptr thrown = std::current_exception()) std::rethrow_exception(thrown);
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "logsum: a thread failed (%s). Try fewer --threads.\n", error.what()));
    std::_Exit(machine_failed);
  }
  std::abort();
}

}  // namespace
}  // namespace logsum::command

int main(int count, char** arguments) {
  logsum::keep_freed_memory();
  using namespace logsum::command;
  std::set_terminate(end_on_uncaught_exception);
  try {
    return run({arguments + 1, arguments + count});
  } catch (const HelpShown&) {
    return usable;
  } catch (const logsum::InputError& error) {
    return report(bad_input, error.what());
  } catch (const logsum::Interrupted&) {
    return report(interrupted, "interrupted before there was anything to save.");
  } catch (const std::bad_alloc&) {
    return report(machine_failed, "out of memory.");
  } catch (const std::exception& error) {
    return report(machine_failed, error.what());
  }
}
