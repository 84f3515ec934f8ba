#pragma once

#include <array>
#include <utility>
#include <vector>

#include "core/sem/edge_penalties.h"
#include "core/sem/fisher_scoring.h"
#include "core/sem/response_likelihood.h"

namespace pdabc {

// Markers that are searched together: a panel, or a block of it. Models, statistics and penalties
// use indices into `markers`.
struct Subproblem {
  std::vector<Node> markers;  // Ascending, as the responses number them.
  NodeMask is_active;         // Only edges that touch an active marker may change.
  SufficientStatistics statistics;
  EdgePenalties penalties;
  // Per marker, its parents outside a block, as the responses number them.
  std::vector<std::vector<Input>> external_inputs;
  const ResponseLikelihood* responses = nullptr;
  const SemOptions* options = nullptr;
};

// The objective: the tempered covariance likelihood, the parameters' prior, the likelihood of the
// responses, and the penalties of edges, factors and cancelling paths. Not thread-safe.
class SemObjective {
 public:
  explicit SemObjective(const Subproblem& subproblem);

  const Subproblem& get_subproblem() const { return subproblem_; }
  FisherScoring& get_scoring() { return scoring_; }

  // Fits the parameters to the covariance, and sets `model.cost`. See FisherScoring::minimize().
  void fit(LatentSem& model, std::size_t step_count, const NodeMask& is_free = {},
           double goal = kInfinity);
  double compute_response_cost(const LatentSem& model, Node marker, const Edge* added = nullptr);
  double get_penalty(const Edge& edge) const {
    const EdgePenalties& penalties = subproblem_.penalties;
    return (edge.is_bidirected ? penalties.bidirected : penalties.directed)(edge.from, edge.to);
  }

 private:
  double compute_structure_cost(const LatentSem& model);
  double measure_cancellation(const LatentSem& model) const;

  const Subproblem& subproblem_;
  FisherScoring scoring_;
  std::vector<Arc> independent_causes_;
  std::vector<Input> inputs_;
  // A direct-mapped cache of response costs, by a hash of the marker and its inputs.
  std::array<std::pair<std::uint64_t, double>, 512> response_cache_{};
};

}  // namespace pdabc
