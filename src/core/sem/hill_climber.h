#pragma once

#include <limits>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/runtime/cancellation.h"
#include "core/sem/edge_state_costs.h"
#include "core/sem/objective.h"

namespace pdabc {

// The cost of each graph that was evaluated, by a hash of its edges.
using ScoreCache = std::unordered_map<std::uint64_t, double>;

// Edges to remove, and then edges to add. The values of the added edges are estimated.
struct Move {
  std::vector<Edge> removed;
  std::vector<Edge> added;
};

// Steps of Fisher scoring from a new graph, after a move, and in the neighbourhood of a move.
enum StepCount : std::size_t { kInitialStepCount = 30, kRefitStepCount = 8, kLocalStepCount = 3 };

// Greedy search over the graphs of a subproblem. Not thread-safe.
class SemHillClimber {
 public:
  // `shared_cache` holds what earlier climbers evaluated.
  SemHillClimber(SemObjective& objective, const ScoreCache& shared_cache,
                 const CancellationToken& token);

  // Fits all parameters. Returns false if the model has no steady state.
  bool fit_and_record(LatentSem& model, std::size_t step_count);
  // Applies the move whatever it costs, and climbs with its removed edges tabu. Returns false if
  // the move is not allowed.
  bool perturb_and_climb(LatentSem& model, const Move& move);
  // Applies improving moves, starting with the pairs that have a dirty marker, until none is left.
  void climb(LatentSem& model, NodeMask is_dirty);

  const EdgeStateCosts& get_state_costs() const { return state_costs_; }
  const ScoreCache& get_cache() const { return cache_; }

 private:
  std::vector<Move> list_moves(const LatentSem& model, Node a, Node b) const;
  void list_triangle_moves(const LatentSem& model, Node a, Node b, std::vector<Move>& moves) const;
  bool is_promising(const LatentSem& model, const Move& move);
  bool is_allowed(const LatentSem& model, const Move& move) const;
  std::optional<LatentSem> try_move(const LatentSem& model, const Move& move);
  void apply_move(LatentSem& model, const Move& move) const;
  void regress_on_parents(LatentSem& model, Node marker) const;
  void record(const LatentSem& model);

  SemObjective& objective_;
  const Subproblem& subproblem_;
  const SemOptions& options_;
  const ScoreCache& shared_cache_;
  const CancellationToken& token_;
  std::size_t marker_count_;
  EdgeStateCosts state_costs_;
  ScoreCache cache_;
  std::vector<Edge> tabu_edges_;
  std::size_t max_edge_count_ = std::numeric_limits<std::size_t>::max();
  QuadraticApproximation approximation_;  // At the current model.
};

NodeMask mark_endpoints(const Move& move, std::size_t marker_count);
NodeMask add_adjacent_markers(const NodeMask& mask, const LatentSem& model);

// The number of markers that are a parent of exactly one end of `edge`. The reverse edge fits as
// well only with that many further edges.
std::size_t count_unshared_parents(const LatentSem& model, const Edge& edge);

}  // namespace pdabc
