#pragma once

#include <atomic>
#include <chrono>
#include <exception>

namespace pdabc {

// Unwinds a job whose result is no longer awaited.
class Cancelled : public std::exception {
 public:
  const char* what() const noexcept override { return "cancelled"; }
};

// Stops a job early, for either of two reasons. After cancel(), every poll throws Cancelled. After
// the timeout, should_stop() is true, so that a search returns its best solution; work that does
// not call should_stop() runs to completion. All members are thread-safe.
class CancellationToken {
 public:
  void cancel() { is_cancelled_ = true; }

  // `seconds` count from this call, and may be infinite.
  void set_timeout(double seconds) {
    constexpr double kMaxSeconds = 1e9;  // Larger values could overflow Clock::duration.
    const std::chrono::duration<double> timeout(seconds);
    deadline_ = seconds < kMaxSeconds
                    ? Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout)
                    : Clock::time_point::max();
  }

  void throw_if_cancelled() const {
    if (is_cancelled_.load(std::memory_order_relaxed)) throw Cancelled();
  }

  bool should_stop() const {
    throw_if_cancelled();
    const Clock::time_point deadline = deadline_.load(std::memory_order_relaxed);
    if (deadline != Clock::time_point::max() && Clock::now() >= deadline) timed_out_ = true;
    return timed_out_;
  }

  // Whether should_stop() has returned true, which means that some work was skipped.
  bool timed_out() const { return timed_out_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::atomic<bool> is_cancelled_{false};
  std::atomic<Clock::time_point> deadline_{Clock::time_point::max()};
  mutable std::atomic<bool> timed_out_{false};
};

}  // namespace pdabc
