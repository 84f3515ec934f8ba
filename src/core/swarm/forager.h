#pragma once

#include <memory>

#include "core/runtime/cancellation.h"
#include "core/swarm/solution.h"

namespace pdabc {

// The moves that a colony's bees have. Each starts from `solution`, which is also on the workbench,
// and leaves in it a graph that scores no worse.
class Forager {
 public:
  virtual ~Forager() = default;

  // What a bee does with a graph that has just been built or handed to it.
  virtual void arrive(Solution& solution, Random& random) = 0;
  virtual void employed(Solution& solution, Random& random) = 0;
  // `guide` is another colony's best graph, or has no nodes.
  virtual void onlooker(Solution& solution, const Dag& guide, Random& random) = 0;
};

// The published moves, on single arcs.
std::unique_ptr<Forager> arc_forager(Workbench& bench);

// Moves over node orders. Unless it `ventures`, a bee only turns arcs round and follows its guide.
std::unique_ptr<Forager> order_forager(Workbench& bench, bool ventures,
                                       const CancellationToken& token);

}  // namespace pdabc
