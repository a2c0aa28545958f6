// Long work that leaves R free to answer an interrupt and to run callbacks, which only its own thread may do.
#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <mutex>

#include "binding.hpp"

namespace logsum::r {

struct Watcher {
  cpp11::sexp on_progress;  ///< R functions, or NULL.
  cpp11::sexp on_status;
  /// An interrupt stops the work and is then forgotten, so that what has been done comes back.
  bool keeps_partial_work = false;
};

/// The engine's threads leave their news here for R's.
class Mailbox {
 public:
  Mailbox(const Watcher& watcher, Options& options) {
    if (watcher.on_progress != R_NilValue) {
      options.on_progress = [&](const optimize::Iteration& now) {
        post([&watcher, now] { tell(watcher.on_progress, as_list(members_of(now))); });
      };
    }
    if (watcher.on_status != R_NilValue) {
      options.on_status = [&](const std::string& status) {
        post([&watcher, status] { tell(watcher.on_status, as_r(status)); });
      };
    }
  }

  void deliver() {
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> calls = std::exchange(calls_, {});
    lock.unlock();
    for (const auto& call : calls) call();
  }

 private:
  static void tell(SEXP callback, const cpp11::sexp& news) {
    const cpp11::function call(callback);
    call(news);
  }

  static Members members_of(const optimize::Iteration& now) {
    const auto number = [](double value) { return cpp11::sexp(cpp11::as_sexp(value)); };
    return {{"number", number(now.number)},   {"epochs", number(now.epochs)}, {"passes", number(now.passes)},
            {"seconds", number(now.seconds)}, {"share", number(now.share)},   {"loss", number(now.loss)}};
  }

  void post(std::function<void()> call) {
    const std::lock_guard lock(mutex_);
    calls_.push_back(std::move(call));
  }

  std::mutex mutex_;
  std::vector<std::function<void()>> calls_;
};

/// Runs `work(options)` on a thread of its own, so it must not touch R. If R is interrupted or a callback fails, the
/// work is stopped and that condition goes on. The wait ends as soon as the work does.
template <class Work>
auto interruptible(Options options, const Watcher& watcher, const Work& work) {
  constexpr std::chrono::milliseconds between_checks(50);
  std::atomic<bool> stop = false;
  options.interrupt = &stop;
  Mailbox mailbox(watcher, options);

  auto outcome = std::async(std::launch::async, [&] { return work(options); });
  try {
    while (outcome.wait_for(between_checks) != std::future_status::ready) {
      if (!watcher.keeps_partial_work) cpp11::check_user_interrupt();
      if (watcher.keeps_partial_work && R_ToplevelExec([](void*) { R_CheckUserInterrupt(); }, nullptr) == FALSE)
        stop = true;
      mailbox.deliver();
    }
    mailbox.deliver();
  } catch (...) {
    stop = true;
    outcome.wait();
    throw;
  }
  return outcome.get();
}

}  // namespace logsum::r
