// Times each shape of model at its full size and at a tenth, and sets a pass against this machine's measured limits.
#include <benchmark/benchmark.h>
#include <unistd.h>

#include "apps/examples/example.hpp"
#include "engine/estimation/problem.hpp"
#include "engine/support/stopwatch.hpp"
#include "engine/support/threads.hpp"
#include "kernels/parallel.hpp"
#include "kernels/products.hpp"
#include "kernels/targets.hpp"

namespace logsum {
namespace {

namespace fs = std::filesystem;
using Timer = std::function<void(benchmark::State&, const Model&)>;

/// The best rate of several runs, with every thread doing `work(thread)`, which returns the amount done.
template <class Work>
double best_rate(const Work& work) {
  const std::size_t threads = available_threads();
  double best = 0;
  for (int run = 0; run < 10; ++run) {
    const Stopwatch stopwatch;
    const double done = kernels::reduce(
        threads, 2 * threads, [] { return 0.0; },
        [&](std::size_t thread, std::size_t /*end*/, double& sum) { sum = work(thread); });
    best = std::max(best, done / stopwatch.seconds());
  }
  return best;
}

double peak_flops() {
  static const double rate = best_rate([](std::size_t /*thread*/) { return kernels::run_peak_arithmetic(20'000'000); });
  return rate;
}

double peak_bytes() {
  static const double rate = [] {
    constexpr std::size_t half = std::size_t{1} << 23;  // Doubles; a thread reads 128 MB.
    const auto values = kernels::tabulate(2 * half * available_threads(), [](std::size_t /*index*/) { return 1.0; });
    return best_rate([&](std::size_t thread) {
      return 2 * sizeof(double) * kernels::dot(&values[2 * half * thread], &values[2 * half * thread + half], half);
    });
  }();
  return rate;
}

/// "destination-5000" has that many zones.
examples::Example make_example(const std::string& name) {
  const std::string_view prefix = "destination-";
  return name.starts_with(prefix) ? examples::make_destination(std::stoul(name.substr(prefix.size())))
                                  : examples::make(name);
}

/// An example's files, which last until the next is asked for.
class Files {
 public:
  static const Model& model(const std::string& name, std::size_t situations) {
    static Files files;
    if (std::exchange(files.current_, {name, situations}) != std::pair(name, situations)) {
      remove_all(files.folder_);
      files.model_ = read_model(examples::write(make_example(name), files.folder_, situations));
    }
    return files.model_;
  }

  ~Files() {
    std::error_code ignored;
    remove_all(folder_, ignored);
  }

 private:
  fs::path folder_ = fs::temp_directory_path() / ("logsum-benchmark-" + std::to_string(getpid()));
  std::pair<std::string, std::size_t> current_;
  Model model_;
};

template <class Work>
void repeat(benchmark::State& state, const Work& work) {
  while (state.KeepRunning()) work();
}

void time_read(benchmark::State& state, const Model& model) {
  repeat(state, [&] { benchmark::DoNotOptimize(read_data(model)); });
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(file_size(model.data.file)));
}

void time_estimate(benchmark::State& state, const Model& model) {
  const Table table = read_data(model);
  repeat(state, [&] { state.counters["passes"] = estimate(model, table).passes; });
}

/// Of a ranking, on the same data, to set its cost against.
void time_first_choice(benchmark::State& state, const Model& model) {
  Model first = model;
  first.choice.picks = {{"rank == 1", "data.choice"}};
  first.choice.every.rank.reset();
  time_estimate(state, first);
}

void time_pass(benchmark::State& state, const Model& model) {
  const Table table = read_data(model);
  const Problem problem(model, table, {});
  const auto whole = problem.likelihood->whole();
  const Stopwatch stopwatch;
  repeat(state, [&] { benchmark::DoNotOptimize(whole->evaluate(problem.start, Order::hessian)); });
  if (!problem.design.is_one_logit()) return;
  const double per_second = static_cast<double>(state.iterations()) / stopwatch.seconds();
  const Packing& packing = problem.design.components()[0].packing();
  state.counters["fma_peak_%"] = 100 * packing.hessian_flops() * per_second / peak_flops();
  state.counters["memory_peak_%"] = 100 * packing.bytes * per_second / peak_bytes();
}

/// From the file to a file of probabilities, with the shares and their intervals.
void time_predict(benchmark::State& state, const Model& model) {
  const Results results = estimate(model);
  repeat(state, [&] {
    const Prediction prediction = predict(results, read_data(model), {.wants_rows = true});
    if (prediction.rows) write_csv(*prediction.rows, model.data.file.parent_path() / "predicted.csv");
  });
}

/// From columns in memory to the figures.
Timer time_question(const Question& question) {
  return [=](benchmark::State& state, const Model& model) {
    const Results results = estimate(model);
    const Table table = read_data(model, columns_to_predict(results, question));
    repeat(state, [&] { benchmark::DoNotOptimize(predict(results, table, question)); });
  };
}

void register_shape(const std::string& name, std::size_t situations) {
  std::vector<std::pair<const char*, Timer>> stages{
      {"read", time_read}, {"estimate", time_estimate}, {"pass", time_pass}, {"predict", time_predict}};
  stages.emplace_back("shares", time_question({}));
  if (name == "london") {
    stages.emplace_back("study", time_question({.set = {"cost_transit = 1.1 * cost_transit"},
                                                .elasticities = {"cost_transit", "dur_driving"},
                                                .by = "purpose",
                                                .surplus = "dur_driving"}));
  }
  if (name.starts_with("destination"))
    stages.emplace_back("elasticity", time_question({.elasticities = {"skims.minutes"}}));
  if (name == "ranking") stages.emplace_back("estimate-first-choice", time_first_choice);
  for (const auto& stage : stages) {
    const std::string title = name + "/" + std::to_string(situations) + "/" + stage.first;
    benchmark::RegisterBenchmark(title.c_str(),
                                 [=](benchmark::State& state) { stage.second(state, Files::model(name, situations)); })
        ->UseRealTime()
        ->Unit(benchmark::kMillisecond);
  }
}

}  // namespace
}  // namespace logsum

int main(int count, char** arguments) {
  using namespace logsum;
  benchmark::Initialize(&count, arguments);
  if (benchmark::ReportUnrecognizedArguments(count, arguments)) return 2;
  for (const examples::Entry& entry : examples::catalogue()) {
    const std::size_t situations = examples::make(entry.name).situations;
    register_shape(entry.name, situations / 10);
    register_shape(entry.name, situations);
    if (entry.name == "london") register_shape(entry.name, 1'000'000);
    if (entry.name.starts_with("ordered") || entry.name == "ranking") register_shape(entry.name, 200'000);
  }
  for (const char* name : {"destination-500", "destination-5000"}) {
    for (const std::size_t trips : {100'000, 1'000'000}) register_shape(name, trips);
  }
  benchmark::AddCustomContext("simd", kernels::simd_targets()[0]);
  benchmark::AddCustomContext("fma_peak_gflops", std::to_string(peak_flops() / 1e9));
  benchmark::AddCustomContext("memory_peak_gb_per_second", std::to_string(peak_bytes() / 1e9));
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
