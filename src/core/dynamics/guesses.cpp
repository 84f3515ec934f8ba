#include "core/dynamics/guesses.h"

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace pdabc::dynamics {

Index count_lucky_guesses(const VectorIn& observed, const VectorIn& pool, double squares,
                          Index rounds, const Random& random, Runtime& runtime) {
  constexpr Index kBatch = 1024;
  const auto choices = static_cast<std::size_t>(pool.size());
  std::atomic<Index> lucky{0};
  for_each_index(runtime, (rounds + kBatch - 1) / kBatch, [&](Index batch) {
    Random draws = random.stream(static_cast<std::uint64_t>(batch));
    for (Index round = batch * kBatch; round < std::min(rounds, (batch + 1) * kBatch); ++round) {
      runtime.checkpoint();
      double sum = 0.0;
      for (Index k = 0; k < observed.size() && sum <= squares; ++k) {
        const double error = observed[k] - pool[static_cast<Index>(draws.below(choices))];
        sum += error * error;
      }
      if (sum <= squares) ++lucky;
    }
  });
  return lucky;
}

}  // namespace pdabc::dynamics
