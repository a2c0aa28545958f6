// What the subcommands share: reading the command line, and guarding the files.
#pragma once

#include <boost/program_options.hpp>
#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <vector>

#include "engine/logsum.hpp"

namespace logsum::command {

enum ExitCode : int { usable = 0, machine_failed = 1, bad_input = 2, not_at_optimum = 3, interrupted = 130 };

/// Thrown once `--help` has been answered.
struct HelpShown {};

class Invocation {
 public:
  Invocation(std::vector<std::string> arguments, std::string usage);
  Invocation(const Invocation&) = delete;
  Invocation& operator=(const Invocation&) = delete;
  ~Invocation();

  /// Declares an option whose value goes to `target`: a string, a number, a list of strings, or an optional one.
  template <class Target>
  void option(const char* name, const char* placeholder, Target& target, const std::string& help) {
    declare(name, placeholder, help, std::is_same_v<Target, std::vector<std::string>>,
            [&target, name](const std::string& text) { assign(target, text, name); });
  }
  void flag(const char* name, bool& target, const char* help);

  /// --data, --table-file, --keep, --draws and --seed.
  void data_options();
  void threads_option();
  /// --method, --batch and the like, or only those that shape batches.
  void optimiser_options();
  void batch_options();
  /// Declares an option that names a file to write.
  void output(const char* name, std::optional<std::string>& target, const char* help);

  void extend_usage(const std::string& text) { usage_ += text; }
  /// Reads the command line, and returns the arguments that are not options.
  std::vector<std::string> parse(std::size_t least, std::size_t most);

  /// These protect the file that they read. It may be a pipe or, for one input alone, standard input.
  std::string read(const std::filesystem::path& file, std::string_view what);
  Results read_results(const std::filesystem::path& file);
  /// It adopts the model too.
  Model read_model(const std::filesystem::path& file);

  /// Applies --data, --table-file and --keep, and protects the model's files.
  Model adopt(Model model);
  void protect(const std::filesystem::path& input);
  /// Refuses, before any work is done, outputs that cannot be written or would overwrite an input or each other.
  void check_outputs() const;
  /// Lets oneTBB start this many threads, even on fewer processors.
  void allow_threads(std::size_t threads);

  [[nodiscard]] bool has(const char* name) const { return values_.count(name) > 0; }
  /// To standard output, unless --quiet.
  void print(const std::string& report) const;
  /// A line on a terminal, once the run has lasted long enough to need one.
  void show_progress(const std::string& status);
  void clear_progress();

  Options options;

  static void assign(std::string& target, const std::string& text, const char* name);
  static void assign(std::vector<std::string>& target, const std::string& text, const char* name);
  static void assign(double& target, const std::string& text, const char* name);
  static void assign(std::size_t& target, const std::string& text, const char* name);
  template <class Value>
  static void assign(std::optional<Value>& target, const std::string& text, const char* name) {
    assign(target.emplace(), text, name);
  }

 private:
  void declare(const char* name, const char* placeholder, const std::string& help, bool repeats,
               const std::function<void(const std::string&)>& take);
  /// Protects an input that will be read, and refuses a second one from standard input.
  void claim(const std::filesystem::path& input, std::string_view what);

  std::vector<std::string> arguments_;
  std::string usage_;
  boost::program_options::options_description described_{"Options", 110, 50};
  boost::program_options::variables_map values_;
  std::optional<std::string> data_, keep_;
  std::vector<std::string> table_files_;
  bool is_quiet_ = false;
  std::vector<const std::optional<std::string>*> outputs_;
  std::vector<std::filesystem::path> inputs_;
  std::string on_standard_input_;
  std::shared_ptr<void> thread_limit_;
  std::chrono::steady_clock::time_point next_progress_;
  bool shows_progress_ = false;
};

/// The model in a file's text. A stream has no folder, so its `data.file` is relative to the working directory.
Model model_from(std::string text, const std::filesystem::path& file);

/// Splits "a=b" at its first equals sign. The rest is for the message if it has none.
std::pair<std::string, std::string> split_pair(const std::string& text, const char* option, const char* form);

/// Splits "a,b" at its commas.
std::vector<std::string> split_list(const std::string& text);

ExitCode run_estimate(Invocation& invocation);
ExitCode run_example(Invocation& invocation);
ExitCode run_predict(Invocation& invocation);
ExitCode run_calibrate(Invocation& invocation);
ExitCode run_simulate(Invocation& invocation);
ExitCode run_compare(Invocation& invocation);
ExitCode run_search(Invocation& invocation);
ExitCode run_validate(Invocation& invocation);
ExitCode run_test(Invocation& invocation);
ExitCode run_study(Invocation& invocation);
ExitCode run_profile(Invocation& invocation);

}  // namespace logsum::command
