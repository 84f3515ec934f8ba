#pragma once

#include <vector>

#include "core/inference/response_arcs.h"
#include "core/sem/search.h"
#include "core/swarm/fusion.h"

namespace pdabc {

// What one independent search found, over all markers.
struct SearchResult {
  SemOptimum optimum;
  ResponseArcs response_arcs;
};

// What the support of edges is judged by, beside the searches.
struct SupportContext {
  const ArcRules& rules;
  const Interventions& interventions;
  const InterventionTests& tests;
  const std::vector<PairDependence>& dependences;
  const Eigen::MatrixXd& correlations;
  double sample_size;  // Effective.
  double base_penalty;
  bool has_factors;
  bool timed_out;  // If so, an edge without a margin may not have been searched.
  const SemOptions& options;
};

// Links between two markers that were both perturbed effectively.
struct LinkTests {
  std::size_t tested_count = 0;
  std::size_t confirmed_count = 0;  // One end moved the other.
};

LinkTests count_link_tests(const LatentSem& model, const InterventionTests& tests);

// The probability that a repeat selects a term whose gain exceeded its `penalty` by `margin`.
double compute_selection_probability(double margin, double penalty);

// The network of the first search, which must be the best, with each link's strength over all. An
// edge is selected if its strength is at least 0.5, or if it lies on the path to a response.
Fusion compute_edge_support(const std::vector<SearchResult>& searches,
                            const SupportContext& context);

// Marks one arc of each cycle.
void mark_feedback(Fusion& fusion, const Dag& required);

}  // namespace pdabc
