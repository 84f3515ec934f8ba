#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

#include "core/runtime/cancellation.h"

namespace pdabc {

// The threads, progress and cancellation of one job.
class Runtime {
 public:
  using Task = std::function<void(std::size_t task, std::size_t worker)>;

  explicit Runtime(std::size_t threads) : threads_(threads) {}

  std::size_t threads() const { return threads_; }

  // Runs body for every task below n_tasks, and rethrows the lowest failed task's exception.
  // `worker` is below threads() and may index scratch space, but must never affect a result.
  // A nested call runs on the calling thread.
  void parallel_for(std::size_t n_tasks, const Task& body);

  // A task that can last longer than about 0.1 s calls this as it goes.
  void checkpoint() const { token_.throw_if_cancelled(); }

  CancellationToken& token() { return token_; }

  void plan(std::size_t steps) { planned_ += steps; }
  void advance(std::size_t steps = 1) { done_ += steps; }

  // Runs job on another thread while this one calls poll(share done) every 50 ms. If poll throws,
  // the job is cancelled and joined before the exception goes on. If no thread can start, the job
  // runs on this one, unpolled.
  void supervise(const std::function<void()>& job, const std::function<void(double)>& poll);

 private:
  std::size_t threads_;
  CancellationToken token_;
  std::atomic<std::size_t> planned_{0};
  std::atomic<std::size_t> done_{0};
};

}  // namespace pdabc
