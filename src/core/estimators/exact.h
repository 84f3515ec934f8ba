#pragma once

#include "core/runtime/cancellation.h"
#include "core/runtime/runtime.h"
#include "core/swarm/solution.h"

namespace pdabc {

// The best graph of all, by dynamic programming over subsets of the nodes (Silander and Myllymaki).
// Time and memory double with each node. The score is minus infinity after a timeout.
Solution exact_optimum(const Score& score, const CancellationToken& token, Runtime& runtime);

}  // namespace pdabc
