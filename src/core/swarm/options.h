#pragma once

#include <cstddef>
#include <cstdint>

namespace pdabc {

enum class Moves : std::uint8_t { kArcs, kOrders, kNearbyOrders };

// colony_control() in R documents these.
struct SwarmOptions {
  Moves moves = Moves::kArcs;
  std::size_t colonies = 1;
  std::size_t bees = 1;
  std::size_t iterations = 0;
  bool stop_when_settled = false;  // For colonies that share one score.
  std::size_t limit = 1;
  double alpha = 0.0;
  double beta = 0.0;
  double rho = 0.0;
  double q0 = 0.0;
};

}  // namespace pdabc
