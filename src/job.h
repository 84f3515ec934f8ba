#pragma once

#include <Rcpp/Lighter>
#include <functional>

#include "core/runtime/random.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// Runs work off R's thread, which meanwhile shows progress and answers interrupts. `job` comes
// from new_job() in R. The work must not touch R: take pointers and sizes out of R objects first.
void run_job(const Rcpp::List& job, const std::function<void(Runtime&)>& work);

// The same for work that returns something.
template <typename Work>
auto job_result(const Rcpp::List& job, const Work& work) {
  std::invoke_result_t<Work, Runtime&> result{};
  run_job(job, [&](Runtime& runtime) { result = work(runtime); });
  return result;
}

inline Random seeded(int seed) { return Random(static_cast<std::uint64_t>(seed)); }

}  // namespace pdabc
