#pragma once

#include <vector>

#include "core/data/preprocessing.h"
#include "core/graph/dag.h"
#include "core/sem/options.h"

namespace pdabc {

// Dependence of two markers that their pooled covariance does not show.
struct PairDependence {
  Arc pair;
  double gain;  // In nats. It is subtracted from the penalty of a directed edge.
  int sign;     // 0 if the dependence is not monotone.
};

// Pairs in which the magnitude of one marker correlates with the value of the other, and pairs that
// correlate in one condition only. Each pair is listed once, and has a gain above `base_penalty`.
// `linear` is the graph of the pooled covariance.
std::vector<PairDependence> find_pair_dependences(const PreprocessedData& data, const Dag& linear,
                                                  double base_penalty, const SemOptions& options,
                                                  Runtime& runtime);

}  // namespace pdabc
