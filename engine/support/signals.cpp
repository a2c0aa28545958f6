#include "engine/support/signals.hpp"

#include <csignal>
#include <tuple>

#include "engine/support/part_file.hpp"

namespace logsum {
namespace {

std::atomic<bool> is_interrupted = false;

extern "C" void end_by_signal(int signal) {
  PartFile::remove_all();
  std::ignore = std::signal(signal, SIG_DFL);
  std::ignore = std::raise(signal);
}

extern "C" void note_interrupt(int signal) {
  if (is_interrupted.exchange(true)) end_by_signal(signal);
}

}  // namespace

const std::atomic<bool>& handle_signals() {
  std::ignore = std::signal(SIGINT, note_interrupt);
  std::ignore = std::signal(SIGXFSZ, SIG_IGN);
  for (const int signal : {SIGHUP, SIGTERM, SIGQUIT, SIGXCPU, SIGALRM, SIGUSR1, SIGUSR2, SIGPIPE}) {
    // One that is ignored, as under nohup, stays so.
    if (std::signal(signal, SIG_IGN) != SIG_IGN) std::ignore = std::signal(signal, end_by_signal);
  }
  return is_interrupted;
}

}  // namespace logsum
