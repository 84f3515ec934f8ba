#pragma once

#include <optional>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/sem/edge_state_costs.h"
#include "core/sem/objective.h"

namespace pdabc {

// A local optimum, and the margin by which each other state of each pair is worse.
struct SemOptimum {
  LatentSem model;
  SparseEdgeStateCosts margins;
};

// Minimises the objective over the graphs of a panel, in one block or in many. Not thread-safe.
class SemSearch {
 public:
  SemSearch(const Subproblem& panel, Runtime& runtime);

  // Whether the whole model is evaluated. If not, models have no factors and no comparable cost.
  bool has_global_cost() const { return objective_.has_value(); }

  // A model with the graph `dag` and the given loadings, and parameters that are fitted to them.
  LatentSem initialize(const Dag& dag, const Eigen::MatrixXd& loadings);
  // Climbs from `dag` and from the empty graph, with a size factor if there is a global cost.
  LatentSem climb_with_size_factor(const Dag& dag);
  // Continues from the result of that with fewer or more factors, while they lower the cost.
  LatentSem select_factor_count(const Dag& dag, LatentSem best);
  LatentSem climb(std::vector<LatentSem> initial_models);
  // Perturbs the edges of the dirty markers. Other edges get no margins beyond those of one climb.
  SemOptimum perturb_and_climb(LatentSem model, const NodeMask& is_dirty);

  // The deviance per degree of freedom, or 0 if it cannot be estimated.
  double estimate_dispersion(const LatentSem& model);

  // Whether single-edge moves can be expected to find a graph like this one from another.
  bool is_sparse(const LatentSem& model) const;

  // Whether the first factor loads on four markers or more. On fewer it implies no tetrad
  // constraint, so the cells cannot tell it from edges.
  bool has_identified_size_factor(const LatentSem& model) const;

 private:
  bool is_single_block() const;
  void refit(LatentSem& model);
  void prune_unsupported_edges(LatentSem& model, SparseEdgeStateCosts* margins) const;
  Dag rank_candidate_edges(const LatentSem& model) const;
  void sweep_blocks(LatentSem& model, const NodeMask& is_dirty, SparseEdgeStateCosts* margins);
  LatentSem climb_with_empty(const LatentSem& model, const LatentSem& from_empty);
  LatentSem add_factor(LatentSem model);

  const Subproblem& panel_;
  const SemOptions& options_;
  Runtime& runtime_;
  std::optional<SemObjective> objective_;
};

}  // namespace pdabc
