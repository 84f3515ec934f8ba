#pragma once

#include "core/swarm/swarm.h"

namespace pdabc {

// Guesses that weigh all pairs take cubic time, but find what no screen does in a dense network.
constexpr std::size_t kMostGuessed = 400;

// As roam(), but a wide score without candidates is searched among each node's likeliest parents.
// These are screened again given the graphs found so far, so one that was missed can still enter.
std::vector<Harvest> roam_screened(const Score& score, const SwarmOptions& options,
                                   const Random& random, const CancellationToken& token,
                                   Runtime& runtime);

}  // namespace pdabc
