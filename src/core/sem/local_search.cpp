#include "core/sem/local_search.h"

#include <algorithm>
#include <cmath>

namespace pdabc {
namespace {

bool has_edge(const LatentSem& model, const Edge& edge) {
  const Edge* found = model.find(edge.from, edge.to);
  return found != nullptr && found->is_bidirected == edge.is_bidirected &&
         (edge.is_bidirected || found->from == edge.from);
}

bool is_applicable(const Move& move, LatentSem model) {
  for (const Edge& edge : move.removed) {
    if (!has_edge(model, edge)) return false;
    model.erase(edge.from, edge.to);
  }
  return std::none_of(move.added.begin(), move.added.end(),
                      [&](const Edge& edge) { return model.find(edge.from, edge.to) != nullptr; });
}

// A marker can stand in for its own parent. This reverses the edge, and gives the new parent the
// inputs of the old one.
Move reverse_with_parents(const LatentSem& model, const Edge& reversed) {
  LatentSem result = model;
  result.set({reversed.to, reversed.from});
  for (const Edge& edge : model.edges) {
    if (edge.to != reversed.from && !(edge.is_bidirected && edge.from == reversed.from)) continue;
    const Node source = edge.to == reversed.from ? edge.from : edge.to;
    result.erase(source, reversed.from);
    if (result.find(source, reversed.to) == nullptr)
      result.set({source, reversed.to, edge.is_bidirected});
  }
  return compute_graph_difference(model, result);
}

}  // namespace

Move compute_graph_difference(const LatentSem& from, const LatentSem& to) {
  Move move;
  for (const Edge& edge : from.edges) {
    if (!has_edge(to, edge)) move.removed.push_back(edge);
  }
  for (const Edge& edge : to.edges) {
    if (!has_edge(from, edge)) move.added.push_back(edge);
  }
  return move;
}

template <typename Climb>
void SemLocalSearch::run_climbers(std::size_t count, const Climb& climb) {
  std::vector<std::optional<SemHillClimber>> climbers(count);
  runtime_.parallel_for(count, [&](std::size_t i, std::size_t worker) {
    if (!objectives_[worker]) objectives_[worker] = std::make_unique<SemObjective>(subproblem_);
    climb(climbers[i].emplace(*objectives_[worker], cache_, runtime_.token()), i);
  });
  for (const std::optional<SemHillClimber>& climber : climbers) {
    state_costs_.merge(climber->get_state_costs());
    for (const auto& [hash, cost] : climber->get_cache()) {
      double& minimum = cache_.try_emplace(hash, cost).first->second;
      minimum = std::min(minimum, cost);
    }
  }
}

SemLocalSearch::SemLocalSearch(const Subproblem& subproblem, std::vector<LatentSem> initial_models,
                               Runtime& runtime)
    : subproblem_(subproblem),
      runtime_(runtime),
      objectives_(runtime.threads()),
      state_costs_(subproblem.markers.size()) {
  run_climbers(initial_models.size(), [&](SemHillClimber& climber, std::size_t i) {
    if (climber.fit_and_record(initial_models[i], kInitialStepCount))
      climber.climb(initial_models[i], subproblem.is_active);
  });
  best_ = *std::min_element(initial_models.begin(), initial_models.end(), has_lower_cost);
}

void SemLocalSearch::list_perturbations(const Edge& edge, std::vector<Move>& moves) const {
  const SemOptions& options = *subproblem_.options;
  // Single-edge moves cannot rebuild a dense family, so perturbing one only costs time.
  const std::size_t parent_count =
      count_unshared_parents(best_, edge) + subproblem_.external_inputs[edge.to].size();
  if (static_cast<double>(parent_count) > options.max_sparse_in_degree + 1.0) return;
  moves.push_back({{edge}, {}});
  moves.push_back({{edge}, {{edge.to, edge.from}}});
  if (edge.is_bidirected) {
    moves.push_back({{edge}, {{edge.from, edge.to}}});
  } else if (std::abs(edge.value) > options.weak_coefficient) {
    Move move = reverse_with_parents(best_, edge);
    if (move.removed.size() > 1) moves.push_back(std::move(move));
  }
}

// Applies to the best result the changes of the other improving ones, where they still help.
LatentSem SemLocalSearch::merge_improvements(const std::vector<LatentSem>& sorted_results) {
  LatentSem merged = best_;
  run_climbers(1, [&](SemHillClimber& climber, std::size_t /*index*/) {
    for (const LatentSem& result : sorted_results) {
      if (result.cost > best_.cost - subproblem_.options->min_improvement) break;
      const Move move = compute_graph_difference(best_, result);
      const bool is_first = &result == sorted_results.data();
      LatentSem next = is_first ? result : merged;
      if (!is_first && !(is_applicable(move, merged) && climber.perturb_and_climb(next, move)))
        continue;
      climber.climb(next, mark_endpoints(move, subproblem_.markers.size()));
      if (next.cost < merged.cost) merged = std::move(next);
    }
  });
  return merged;
}

// Weak edges come first, since they are the likeliest to be wrong.
void SemLocalSearch::enqueue_edges(const NodeMask& is_dirty, std::deque<Edge>& queue) const {
  std::vector<Edge> edges = best_.edges;
  std::stable_sort(edges.begin(), edges.end(),
                   [](auto& a, auto& b) { return std::abs(a.value) < std::abs(b.value); });
  for (const Edge& edge : edges) {
    const auto is_same_pair = [&](const Edge& other) { return other.joins(edge.from, edge.to); };
    if ((is_dirty[edge.from] != 0 || is_dirty[edge.to] != 0) &&
        std::none_of(queue.begin(), queue.end(), is_same_pair))
      queue.push_back(edge);
  }
}

void SemLocalSearch::run_perturbations(const NodeMask& is_dirty) {
  // Climbs that run in parallel. Fixed, so that the number of threads changes nothing.
  constexpr std::size_t kBatchSize = 6;
  const SemOptions& options = *subproblem_.options;
  std::deque<Edge> queue;
  enqueue_edges(is_dirty, queue);
  std::size_t edge_count = 0;
  while (!queue.empty() && edge_count < options.max_perturbation_count * is_dirty.size() &&
         best_.cost != kInfinity && !runtime_.token().should_stop()) {
    std::vector<Move> moves;
    for (; !queue.empty() && moves.size() < kBatchSize; queue.pop_front()) {
      const Edge* edge = best_.find(queue.front().from, queue.front().to);
      if (edge == nullptr) continue;
      list_perturbations(*edge, moves);
      ++edge_count;
    }
    std::vector<LatentSem> results(moves.size(), best_);
    run_climbers(moves.size(), [&](SemHillClimber& climber, std::size_t i) {
      climber.perturb_and_climb(results[i], moves[i]);
    });
    std::stable_sort(results.begin(), results.end(), has_lower_cost);
    if (results.empty() || results.front().cost > best_.cost - 2.0 * options.min_improvement)
      continue;
    const LatentSem previous = std::exchange(best_, merge_improvements(results));
    const NodeMask is_changed =
        mark_endpoints(compute_graph_difference(previous, best_), is_dirty.size());
    state_costs_.rebase(previous.cost, best_.cost, is_changed);
    enqueue_edges(is_changed, queue);
  }
}

EdgeStateCosts SemLocalSearch::get_state_costs() const {
  EdgeStateCosts margins = state_costs_;
  margins.rebase(best_.cost, 0.0, NodeMask(subproblem_.markers.size()));
  return margins;
}

}  // namespace pdabc
