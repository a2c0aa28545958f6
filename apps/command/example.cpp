#include "apps/examples/example.hpp"
#include "apps/command/command.hpp"
#include "engine/support/text.hpp"

namespace logsum::command {

ExitCode run_example(Invocation& invocation) {
  std::optional<std::size_t> rows;
  invocation.option("rows", "N", rows, "choice situations to simulate");
  invocation.option("seed", "S", invocation.options.seed, "the seed of the simulation");
  invocation.threads_option();
  std::string names = "\nNAME is one of:";
  for (const examples::Entry& entry : examples::catalogue())
    names += fmt::format("\n  {:<18} {}", entry.name, entry.summary);
  invocation.extend_usage(names);
  const std::vector<std::string> operands = invocation.parse(2, 2);

  const examples::Example example = examples::make(operands[0]);
  const std::size_t situations = rows.value_or(example.situations);
  const std::filesystem::path model = examples::write(example, operands[1], situations, invocation.options);
  invocation.print(
      fmt::format("Wrote {0} and {1} simulated choices. The data is made up: it describes no real people.\nNext: "
                  "logsum estimate {0}\n",
                  model.string(), grouped(situations)));
  return usable;
}

}  // namespace logsum::command
