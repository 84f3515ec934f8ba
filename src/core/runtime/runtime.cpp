#include "core/runtime/runtime.h"

// TBB's pool does not survive a fork, and R users fork freely (mclapply, BiocParallel). The
// tinythread back end keeps no threads between loops, so it is the only one compiled in.
#include <RcppParallel/TinyThread.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <future>
#include <mutex>
#include <system_error>

namespace pdabc {
namespace {

constexpr std::chrono::milliseconds kPollInterval{50};

// The back end starts one thread fewer unless its range divides by the number of cores, so each
// worker stands for a span that every small count divides.
constexpr std::size_t kWorkerSpan = 720720;

struct Seat {
  bool in_loop = false;
  std::size_t worker = 0;
};
thread_local Seat seat;

// The back end splits a range statically and swallows exceptions. So its range is the workers,
// which draw tasks from one counter, and failures are kept here.
class TaskQueue : public RcppParallel::Worker {
 public:
  TaskQueue(const Runtime& runtime, std::size_t n_tasks, const Runtime::Task& body)
      : runtime_(runtime), n_tasks_(n_tasks), body_(body), failed_task_(n_tasks) {}

  void operator()(std::size_t begin, std::size_t /*end*/) override { drain(begin / kWorkerSpan); }

  void drain(std::size_t worker) {
    const Seat outer = seat;
    seat = {true, worker};
    for (std::size_t task = next_++; task < n_tasks_; task = next_++) {
      try {
        runtime_.checkpoint();
        body_(task, worker);
      } catch (...) {
        fail(task);
      }
    }
    seat = outer;
  }

  void rethrow() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void fail(std::size_t task) {
    next_ = n_tasks_;
    const std::lock_guard<std::mutex> lock(mutex_);
    if (task < failed_task_) {
      failed_task_ = task;
      failure_ = std::current_exception();
    }
  }

  const Runtime& runtime_;
  std::size_t n_tasks_;
  const Runtime::Task& body_;
  std::atomic<std::size_t> next_{0};
  std::mutex mutex_;
  std::size_t failed_task_;
  std::exception_ptr failure_;
};

}  // namespace

void Runtime::parallel_for(std::size_t n_tasks, const Task& body) {
  TaskQueue queue(*this, n_tasks, body);
  const std::size_t workers = std::min(threads_, n_tasks);
  if (!seat.in_loop && workers > 1) {
    RcppParallel::ttParallelFor(0, workers * kWorkerSpan, queue, kWorkerSpan);
  }
  // The back end passes over a thread that cannot start, so whatever is left is done here.
  queue.drain(seat.worker);
  queue.rethrow();
}

void Runtime::supervise(const std::function<void()>& job, const std::function<void(double)>& poll) {
  std::future<void> running;
  try {
    running = std::async(std::launch::async, job);
  } catch (const std::system_error&) {
    return job();
  }
  try {
    while (running.wait_for(kPollInterval) != std::future_status::ready) {
      const auto planned = static_cast<double>(std::max<std::size_t>(planned_, 1));
      poll(std::min(1.0, static_cast<double>(done_) / planned));
    }
  } catch (...) {
    token_.cancel();
    running.wait();
    throw;
  }
  running.get();
}

}  // namespace pdabc
