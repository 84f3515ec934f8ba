#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/sem/hill_climber.h"

namespace pdabc {

// Iterated local search over the graphs of one subproblem. The climbs of a batch run in parallel
// and share their results only afterwards, so the number of threads changes nothing.
class SemLocalSearch {
 public:
  // Climbs from each of the initial models.
  SemLocalSearch(const Subproblem& subproblem, std::vector<LatentSem> initial_models,
                 Runtime& runtime);

  // Perturbs each edge with a dirty marker and climbs, merges the improvements, and repeats around
  // whatever changed. The climbs that fail give the margins of the edges.
  void run_perturbations(const NodeMask& is_dirty);

  const LatentSem& get_best() const { return best_; }
  // As margins over the best model.
  EdgeStateCosts get_state_costs() const;

 private:
  template <typename Climb>
  void run_climbers(std::size_t count, const Climb& climb);
  void list_perturbations(const Edge& edge, std::vector<Move>& moves) const;
  void enqueue_edges(const NodeMask& is_dirty, std::deque<Edge>& queue) const;
  LatentSem merge_improvements(const std::vector<LatentSem>& sorted_results);

  const Subproblem& subproblem_;
  Runtime& runtime_;
  std::vector<std::unique_ptr<SemObjective>> objectives_;  // One per thread.
  LatentSem best_;
  EdgeStateCosts state_costs_;
  ScoreCache cache_;
};

// The move that turns the graph of `from` into that of `to`.
Move compute_graph_difference(const LatentSem& from, const LatentSem& to);

inline bool has_lower_cost(const LatentSem& a, const LatentSem& b) { return a.cost < b.cost; }

}  // namespace pdabc
