#pragma once

#include <vector>

#include "core/data/preprocessing.h"
#include "core/score/score.h"
#include "core/sem/interventions.h"
#include "core/sem/latent_sem.h"
#include "core/sem/pair_dependence.h"

namespace pdabc {

// The negative log prior of each edge. Infinite if it is forbidden.
struct EdgePenalties {
  SparseArcTable<double> directed;
  SparseArcTable<double> bidirected;
  Dag required;
  std::size_t max_parents = 0;
  double base = 0.0;  // Of a directed edge about which nothing is known.
  double size_factor = 0.0;
  double null_correlation = 0.0;  // Below this, a correlation is within sampling error of 0.

  // The penalties among some ascending `markers`, by their indices.
  EdgePenalties select(const std::vector<Node>& markers) const;
};

// A gain that no pair of independent markers is expected to reach without tempering, in nats.
double compute_multiple_testing_threshold(const PreprocessedData& data, const SemOptions& options);

// At least `options.edge_penalty`, and more than chance gives any pair of independent markers.
double compute_base_penalty(const PreprocessedData& data, double effective_sample_size,
                            const SemOptions& options);

// The partial correlation at which an edge's gain equals `penalty`.
double compute_min_detectable_correlation(double penalty, double effective_sample_size);

// The Occam factor of the size loadings, which their prior at its mode leaves out. `linear` is a
// regression SEM of the markers.
double compute_size_factor_penalty(const LatentSem& linear, double effective_sample_size,
                                   const SemOptions& options);

// Combines the user's prior, missing values, the interventions' tests and the pairs whose
// dependence the covariance does not show. `spillover` pairs can only be bidirected.
EdgePenalties compute_edge_penalties(const ArcRules& rules, const PreprocessedData& data,
                                     const InterventionTests& tests,
                                     const std::vector<PairDependence>& dependences,
                                     const std::vector<Arc>& spillover, double base_penalty,
                                     const SemOptions& options);

}  // namespace pdabc
