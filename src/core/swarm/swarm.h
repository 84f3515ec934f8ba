#pragma once

#include <vector>

#include "core/runtime/cancellation.h"
#include "core/runtime/runtime.h"
#include "core/swarm/options.h"
#include "core/swarm/solution.h"

namespace pdabc {

// What one colony searches, and any graphs that it starts from.
struct Territory {
  const Score* score;
  std::vector<Solution> starts;
};

struct Harvest {
  Solution best;
  std::vector<double> trace;  // The best score at the start and after each iteration.
};

// Runs one colony on each territory. After each iteration, colonies with arc moves take the mean of
// their pheromone, and any other shows its best graph to the onlookers of another. Progress
// advances by one for each colony at the start and in each iteration.
std::vector<Harvest> run_swarm(const std::vector<Territory>& territories,
                               const SwarmOptions& options, const Random& random,
                               const CancellationToken& token, Runtime& runtime);

// A score's first guesses, made to obey its rules.
std::vector<Solution> first_solutions(const Score& score, const Runtime& runtime);

// Runs all colonies on one score. The guesses are dealt out among them.
std::vector<Harvest> roam(const Score& score, const std::vector<Solution>& guesses,
                          const SwarmOptions& options, const Random& random,
                          const CancellationToken& token, Runtime& runtime);

const Harvest& best_of(const std::vector<Harvest>& harvests);

}  // namespace pdabc
