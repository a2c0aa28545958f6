#include "apps/command/command.hpp"

#include <fmt/ranges.h>
#include <tbb/global_control.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <sstream>
#include <utility>

#include "engine/optimize/step_rule.hpp"
#include "engine/support/descriptors.hpp"
#include "engine/support/input_file.hpp"
#include "engine/support/signals.hpp"
#include "engine/support/text.hpp"
#include "engine/support/threads.hpp"
#include "engine/table/cells.hpp"

namespace logsum::command {
namespace {

namespace po = boost::program_options;
namespace fs = std::filesystem;
using Clock = std::chrono::steady_clock;

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code ignored;
  if (exists(a, ignored) && !is_regular_file(a, ignored)) return false;
  return a != "-" && (equivalent(a, b, ignored) ||
                      absolute(a, ignored).lexically_normal() == absolute(b, ignored).lexically_normal());
}

/// A negative number or an expression such as "-x > 0" does not.
bool looks_like_option(std::string_view word) {
  const auto is_of_name = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_'; };
  return word == "-h" || (word.starts_with("--") && std::ranges::all_of(word.substr(0, word.find('=')), is_of_name));
}

/// The parser takes whatever follows an option as its value.
void require_values(const po::parsed_options& parsed) {
  for (const po::option& option : parsed.options) {
    const std::vector<std::string>& words = option.original_tokens;
    if (words.size() < 2 || !looks_like_option(words[1])) continue;
    refuse("{0} needs a value, but is followed by {1}. If that is the value, write {0}={1}.", words[0], words[1]);
  }
}

}  // namespace

Invocation::Invocation(std::vector<std::string> arguments, std::string usage)
    : arguments_(std::move(arguments)),
      usage_(std::move(usage)),
      next_progress_(Clock::now() + std::chrono::milliseconds(500)) {
  options.interrupt = &handle_signals();
}

Invocation::~Invocation() { clear_progress(); }

void Invocation::assign(std::string& target, const std::string& text, const char* /*name*/) { target = text; }
void Invocation::assign(std::vector<std::string>& target, const std::string& text, const char* /*name*/) {
  target.push_back(text);
}
void Invocation::assign(std::size_t& target, const std::string& text, const char* name) {
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, target);
  if (error != std::errc() || end != last) refuse("--{} needs a whole number, not {}.", name, quote(text));
}

void Invocation::assign(double& target, const std::string& text, const char* name) {
  const std::optional<double> number = parse_number_or_percentage(text);
  if (!number) refuse("--{} needs a number, not {}.", name, quote(text));
  target = *number;
}

void Invocation::declare(const char* name, const char* placeholder, const std::string& help, bool repeats,
                         const std::function<void(const std::string&)>& take) {
  const auto take_each = [take](const std::vector<std::string>& texts) { std::ranges::for_each(texts, take); };
  const po::value_semantic* value = nullptr;
  if (repeats) {
    value = po::value<std::vector<std::string>>()->value_name(placeholder)->notifier(take_each);
  } else {
    value = po::value<std::string>()->value_name(placeholder)->notifier(take);
  }
  described_.add_options()(name, value, help.c_str());
}

void Invocation::flag(const char* name, bool& target, const char* help) {
  described_.add_options()(name, po::bool_switch(&target), help);
}

void Invocation::data_options() {
  option("data", "FILE", data_, "the data, in place of the model's; - is standard input");
  option("table-file", "NAME=FILE", table_files_, "the file of one of the model's [tables]; may be repeated");
  option("keep", "EXPRESSION", keep_, "the rows to use, in place of the model's data.keep");
  option("draws", "R", options.draws, "draws for each person (default: as many as accuracy needs)");
  option("seed", "S", options.seed, "the seed of all random numbers");
}

void Invocation::threads_option() { option("threads", "N", options.threads, "threads to use (default: all)"); }

void Invocation::optimiser_options() {
  option("method", "NAME", options.method,
         fmt::format("{} (default: {})", fmt::join(optimize::method_names(), ", "), options.method));
  option("batch", "NAME", options.batch, "auto (the default), wma-abs, fixed or full");
  batch_options();
}

void Invocation::batch_options() {
  option("max-epochs", "E", options.max_epochs, "give up after this many (default: 10000, or 100 with fixed batches)");
  option("batch-size", "ROWS", options.batches.size,
         "of fixed batches, and the first of wma-abs (default: 10 a parameter, at least 100)");
  option("preset", "NAME", options.batches.preset, "wma-abs: simple, or complex (the default from 50 parameters)");
  option("window", "W", options.batches.window, "wma-abs: losses in the moving average (10)");
  option("threshold", "D", options.batches.threshold, "wma-abs: the least improvement, as 0.01 or 1%");
  option("count", "C", options.batches.count, "wma-abs: poor iterations in a row before the batch grows");
  option("factor", "T", options.batches.factor, "wma-abs: how much it grows (2)");
}

void Invocation::output(const char* name, std::optional<std::string>& target, const char* help) {
  option(name, "FILE", target, help);
  outputs_.push_back(&target);
}

std::vector<std::string> Invocation::parse(std::size_t least, std::size_t most) {
  flag("quiet", is_quiet_, "print no report and no progress");
  described_.add_options()("help,h", "show this");
  std::vector<std::string> operands;
  try {
    const auto parsed = po::command_line_parser(arguments_)
                            .options(described_)
                            .style(po::command_line_style::unix_style ^ po::command_line_style::allow_guessing)
                            .run();
    require_values(parsed);
    operands = po::collect_unrecognized(parsed.options, po::include_positional);
    po::store(parsed, values_);
    po::notify(values_);
  } catch (const po::unknown_option& error) {
    std::vector<std::string> known;
    for (const auto& described : described_.options()) known.push_back("--" + described->long_name());
    refuse("{} is not an option of this command.{} --help lists them.", quote(error.get_option_name()),
           suggestion(error.get_option_name(), known));
  } catch (const po::error& error) {
    refuse("{}.", error.what());
  }
  if (has("help")) {
    std::ostringstream help;
    help << "Usage: " << usage_ << "\n\n" << described_;
    write_file("-", help.str());
    throw HelpShown{};
  }
  if (operands.size() < least || operands.size() > most) refuse("Usage: {}\n--help lists the options.", usage_);
  const auto to_standard_output =
      std::ranges::count_if(outputs_, [](const auto* output) { return *output && is_standard_output(**output); });
  if (to_standard_output > 1) refuse("Only one output can go to standard output.");
  is_quiet_ |= to_standard_output > 0;
  if (options.threads > 0) allow_threads(options.threads);
  return operands;
}

void Invocation::allow_threads(std::size_t threads) {
  if (threads > max_threads) refuse("--threads has a limit of {}.", grouped(max_threads));
  thread_limit_ = std::make_shared<tbb::global_control>(tbb::global_control::max_allowed_parallelism, threads);
}

void Invocation::claim(const fs::path& input, std::string_view what) {
  protect(input);
  if (!is_standard_input(input)) return;
  if (!on_standard_input_.empty()) {
    refuse("Only one input can come from standard input, not both a {} and a {}. Give one of them as a file.",
           on_standard_input_, what);
  }
  on_standard_input_ = what;
}

std::string Invocation::read(const fs::path& file, std::string_view what) {
  claim(file, what);
  return read_text(file, what);
}

Results Invocation::read_results(const fs::path& file) {
  return parse_results(read(file, "results file"), input_name(file));
}

Model Invocation::read_model(const fs::path& file) { return adopt(model_from(read(file, "model file"), file)); }

Model Invocation::adopt(Model model) {
  protect(model.source);
  for (const std::string& base : model.bases) protect(base);
  protect(model.data.file);
  if (data_) model.data.file = *data_;
  claim(model.data.file, "data file");
  for (const Model::JoinedTable& table : model.tables) protect(table.file);
  for (const std::string& given : table_files_) {
    const auto [name, file] = split_pair(given, "--table-file", "NAME=FILE");
    model.table_called(name).file = file;
  }
  for (const Model::JoinedTable& table : model.tables) claim(table.file, "table");
  if (keep_) model.replace_keep(*keep_);
  return model;
}

void Invocation::protect(const fs::path& input) { inputs_.push_back(input == "-" ? "/dev/stdin" : input); }

void Invocation::check_outputs() const {
  std::vector<fs::path> taken = inputs_;
  for (const std::optional<std::string>* output : outputs_) {
    if (!*output) continue;
    for (std::size_t index = 0; index < taken.size(); ++index) {
      if (!is_same_file(**output, taken[index])) continue;
      refuse("{} is {}, and will not be overwritten. Choose another name.", **output,
             index < inputs_.size() ? "an input" : "named as two outputs");
    }
    taken.emplace_back(**output);
    if (std::error_code ignored; !fs::is_fifo(**output, ignored)) const OutputFile trial(**output);
  }
}

void Invocation::print(const std::string& report) const {
  if (!is_quiet_) write_file("-", report);
}

void Invocation::show_progress(const std::string& status) {
  if (is_quiet_ || Clock::now() < next_progress_ || !errors_go_to_terminal()) return;
  next_progress_ = Clock::now() + std::chrono::milliseconds(100);
  shows_progress_ = true;
  fmt::print(stderr, "\r{}\x1b[K", status);
}

void Invocation::clear_progress() {
  if (std::exchange(shows_progress_, false)) static_cast<void>(std::fputs("\r\x1b[K", stderr));
}

Model model_from(std::string text, const fs::path& file) {
  const bool has_folder = file != "-" && !names_stream(file);
  return parse_model(std::move(text), input_name(file), has_folder ? file.parent_path() : fs::path());
}

std::pair<std::string, std::string> split_pair(const std::string& text, const char* option, const char* form) {
  const std::size_t equals = text.find('=');
  if (equals == std::string::npos) refuse("{} needs {}, not {}.", option, form, quote(text));
  return {std::string(trim(text.substr(0, equals))), std::string(trim(text.substr(equals + 1)))};
}

std::vector<std::string> split_list(const std::string& text) {
  std::vector<std::string> items;
  std::istringstream stream(text);
  for (std::string item; std::getline(stream, item, ',');) items.emplace_back(trim(item));
  return items;
}

}  // namespace logsum::command
