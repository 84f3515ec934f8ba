#pragma once

#include <optional>
#include <vector>

#include "core/data/preprocessing.h"
#include "core/estimators/score_factory.h"
#include "core/inference/edge_support.h"
#include "core/inference/excluded_pairs.h"
#include "core/swarm/options.h"

namespace pdabc {

struct FitContext {
  const Problem& problem;
  SwarmOptions options;
  SwarmOptions gaussian_options;  // For colonies on the Gaussian score.
  Random random;
  const CancellationToken& token;
  Runtime& runtime;

  FitContext with_problem(const Problem& other) const {
    return {other, options, gaussian_options, random, token, runtime};
  }
};

// What only the SEM estimator finds.
struct SemFit {
  PreprocessedData data;
  Interventions interventions;
  SearchResult best;
  std::vector<ExcludedPair> excluded_pairs;
  LinkTests link_tests;
  std::size_t factor_count = 0;
  double effective_sample_size = 0.0;
  double min_detectable_correlation = 0.0;
};

struct FitResult {
  Fusion fusion;
  std::vector<std::vector<double>> traces;  // One per colony.
  std::size_t cells_used = 0;
  double score = 0.0;  // Of the graph that the pooled estimator returns.
  ScoreKind kind = ScoreKind::kK2;
  std::optional<SemFit> sem;
};

// The default for measurements. Colonies on the K2 and Gaussian scores give the initial graphs of
// independent searches under one objective: see SemObjective.
FitResult run_sem_estimator(const FitContext& context, const SemOptions& options);

// The default for discrete tables, and the search for time slices: stability selection, with one
// colony per subsample.
FitResult run_vote_estimator(const FitContext& context);

// All colonies on all cells, order moves, and the best graph.
FitResult run_pooled_estimator(const FitContext& context);

// One colony per condition, arc moves, and a vote on each arc.
FitResult run_published_estimator(const FitContext& context);

}  // namespace pdabc
