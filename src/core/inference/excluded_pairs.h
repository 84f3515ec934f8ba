#pragma once

#include <cstdint>
#include <vector>

#include "core/data/preprocessing.h"
#include "core/sem/latent_sem.h"
#include "core/sem/options.h"
#include "core/swarm/fusion.h"

namespace pdabc {

// In the order of exclusion_reasons in R.
enum class ExclusionReason : std::uint8_t { kSize, kSpillover, kConfounder };

// A pair whose dependence is no link.
struct ExcludedPair {
  Arc pair;
  ExclusionReason reason;
};

// Pairs of neighbouring masses that correlate above `min_correlation`, with a slope so small that
// spillover from the first explains it.
std::vector<Arc> find_spillover_pairs(const Cells& cells, const PreprocessedData& data,
                                      double min_correlation, const SemOptions& options);

// The bidirected edges of `model`, and the edges of `linear` that its factors explain, unless
// `network` links the pair.
std::vector<ExcludedPair> list_excluded_pairs(const LatentSem& model, const Fusion& network,
                                              const Dag& linear, const std::vector<Arc>& spillover,
                                              const Eigen::MatrixXd& correlations,
                                              double min_correlation);

}  // namespace pdabc
