#pragma once

#include "core/estimators/estimators.h"
#include "core/swarm/swarm.h"

namespace pdabc {

// A link is selected if more than this fraction of the colonies hold it.
constexpr double kSelectionThreshold = 0.66;

// The cells from which subsamples are drawn, in canonical order.
Rows draw_pool(const Cells& cells, Random random, Runtime& runtime);

// Dense linear graphs take a long search, which a few colonies run on all the cells.
std::vector<Harvest> find_initial_solutions(const Score& score, const FitContext& context);

// The colonies that finished.
struct ColonyVotes {
  std::vector<Vote> votes;
  std::vector<std::vector<double>> traces;
  bool is_complete = false;
};

// Each colony searches its own subsample of `pool`. With `allows_warm_starts` and the Gaussian
// score, it starts from a result of find_initial_solutions().
ColonyVotes collect_votes(const FitContext& context, const Rows& pool, bool allows_warm_starts);

}  // namespace pdabc
