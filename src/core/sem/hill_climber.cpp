#include "core/sem/hill_climber.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stats/linear_solvers.h"

namespace pdabc {
namespace {

std::uint64_t hash_edge(const Edge& edge) {
  const auto [low, high] = std::minmax(edge.from, edge.to);
  const std::uint64_t state = edge.is_bidirected ? 1 : (edge.from == low ? 2 : 3);
  return scramble((std::uint64_t{low} << 32U | high) << 2U | state);
}

std::uint64_t hash_edges(const std::vector<Edge>& edges) {
  std::uint64_t hash = 0;
  for (const Edge& edge : edges) hash ^= hash_edge(edge);
  return hash;
}

std::size_t count_edges_into(const std::vector<Edge>& edges, Node marker) {
  return static_cast<std::size_t>(std::count_if(edges.begin(), edges.end(), [=](const Edge& edge) {
    return edge.to == marker && !edge.is_bidirected;
  }));
}

}  // namespace

NodeMask mark_endpoints(const Move& move, std::size_t marker_count) {
  NodeMask mask(marker_count);
  for (const auto* edges : {&move.removed, &move.added}) {
    for (const Edge& edge : *edges) mask[edge.from] = mask[edge.to] = 1;
  }
  return mask;
}

NodeMask add_adjacent_markers(const NodeMask& mask, const LatentSem& model) {
  NodeMask result = mask;
  for (const Edge& edge : model.edges) {
    if (mask[edge.from] != 0 || mask[edge.to] != 0) result[edge.from] = result[edge.to] = 1;
  }
  return result;
}

std::size_t count_unshared_parents(const LatentSem& model, const Edge& edge) {
  Parents unshared;
  for (const Edge& other : model.edges) {
    if (!other.is_bidirected && !other.joins(edge.from, edge.to) &&
        (other.to == edge.from || other.to == edge.to))
      toggle_member(unshared, other.from);
  }
  return unshared.size();
}

SemHillClimber::SemHillClimber(SemObjective& objective, const ScoreCache& shared_cache,
                               const CancellationToken& token)
    : objective_(objective),
      subproblem_(objective.get_subproblem()),
      options_(*subproblem_.options),
      shared_cache_(shared_cache),
      token_(token),
      marker_count_(subproblem_.markers.size()),
      state_costs_(marker_count_) {}

void SemHillClimber::record(const LatentSem& model) {
  state_costs_.record(model);
  cache_[hash_edges(model.edges)] = model.cost;
}

bool SemHillClimber::fit_and_record(LatentSem& model, std::size_t step_count) {
  objective_.fit(model, step_count);
  record(model);
  return model.cost != kInfinity;
}

bool SemHillClimber::perturb_and_climb(LatentSem& model, const Move& move) {
  if (!is_allowed(model, move)) return false;
  // A climb that needs many more edges to make up for the move cannot end near the original cost.
  max_edge_count_ =
      model.edges.size() + static_cast<std::size_t>(options_.max_sparse_in_degree) - 1;
  approximation_ = objective_.get_scoring().approximate(model);
  apply_move(model, move);
  if (!fit_and_record(model, kRefitStepCount)) return false;
  tabu_edges_ = move.removed;
  climb(model, mark_endpoints(move, marker_count_));
  tabu_edges_.clear();
  max_edge_count_ = std::numeric_limits<std::size_t>::max();
  return true;
}

void SemHillClimber::climb(LatentSem& model, NodeMask is_dirty) {
  approximation_ = objective_.get_scoring().approximate(model);
  for (bool has_moved = true; has_moved;) {
    has_moved = false;
    const NodeMask was_dirty = std::exchange(is_dirty, NodeMask(marker_count_));
    for (Node b = 1; b < marker_count_; ++b) {
      for (Node a = 0; a < b; ++a) {
        if ((was_dirty[a] == 0 && was_dirty[b] == 0) || token_.should_stop()) continue;
        std::optional<LatentSem> best;
        NodeMask endpoints;
        for (const Move& move : list_moves(model, a, b)) {
          std::optional<LatentSem> next = try_move(model, move);
          if (!next || (best && best->cost <= next->cost)) continue;
          best = std::move(next);
          endpoints = mark_endpoints(move, marker_count_);
        }
        if (!best) continue;
        model = std::move(*best);
        if (model.edges.size() > max_edge_count_) return;
        approximation_ = objective_.get_scoring().approximate(model);
        for (Node marker = 0; marker < marker_count_; ++marker)
          is_dirty[marker] |= endpoints[marker];
        has_moved = true;
      }
    }
  }
}

// Replaces weak edges among three markers by one confounder of all three.
void SemHillClimber::list_triangle_moves(const LatentSem& model, Node a, Node b,
                                         std::vector<Move>& moves) const {
  const auto may_be_confounded = [&](const Edge* edge) {
    return edge != nullptr &&
           (edge->is_bidirected || std::abs(edge->value) < options_.weak_coefficient);
  };
  const Edge* present = model.find(a, b);
  if (present != nullptr && (present->is_bidirected || !may_be_confounded(present))) return;
  for (Node c = 0; c < marker_count_; ++c) {
    const Edge* first = model.find(a, c);
    const Edge* second = may_be_confounded(first) ? model.find(b, c) : nullptr;
    if (!may_be_confounded(second)) continue;
    Move move{{}, {{a, b, true}}};
    if (present != nullptr) move.removed.push_back(*present);
    for (const Edge* side : {first, second}) {
      if (side->is_bidirected) continue;
      move.removed.push_back(*side);
      move.added.push_back({side->from, side->to, true});
    }
    const auto is_exposed = [&](const Edge& edge) {
      return static_cast<double>(count_unshared_parents(model, edge)) <=
             options_.max_sparse_in_degree;
    };
    if (std::all_of(move.removed.begin(), move.removed.end(), is_exposed)) moves.push_back(move);
  }
}

std::vector<Move> SemHillClimber::list_moves(const LatentSem& model, Node a, Node b) const {
  std::vector<Move> moves;
  if (subproblem_.is_active[a] == 0 && subproblem_.is_active[b] == 0) return moves;
  const Edge* present = model.find(a, b);
  for (const Edge& edge : {Edge{a, b}, Edge{b, a}, Edge{a, b, true}}) {
    if (present == nullptr) {
      moves.push_back({{}, {edge}});
    } else if (hash_edge(edge) != hash_edge(*present)) {
      moves.push_back({{*present}, {edge}});
    }
  }
  list_triangle_moves(model, a, b, moves);
  if (present == nullptr) return moves;
  moves.push_back({{*present}, {}});
  // Measurement error lets a neighbour stand in for a parent.
  for (const Edge& other : model.edges) {
    if (&other == present || other.is_bidirected || present->is_bidirected) continue;
    for (const auto& [end, neighbor] : {Arc{other.from, other.to}, Arc{other.to, other.from}}) {
      if (end == present->from && model.find(neighbor, present->to) == nullptr)
        moves.push_back({{*present}, {{neighbor, present->to}}});
    }
  }
  return moves;
}

bool SemHillClimber::is_promising(const LatentSem& model, const Move& move) {
  if (move.added.size() > 1) return true;
  const Edge* removed = move.removed.empty() ? nullptr : move.removed.data();
  const Edge* added = move.added.empty() ? nullptr : move.added.data();
  const double penalty = (added != nullptr ? objective_.get_penalty(*added) : 0.0) -
                         (removed != nullptr ? objective_.get_penalty(*removed) : 0.0);
  if (removed != nullptr) {
    // The approximation is poor for a reversal, which changes the parameters of both ends.
    if (added != nullptr && !added->is_bidirected && added->joins(removed->from, removed->to) &&
        static_cast<double>(count_unshared_parents(model, *removed)) <=
            options_.max_sparse_in_degree)
      return true;
    return approximation_.estimate_swap_gain(model, removed, added).gain - penalty >
           -options_.pruning_margin;
  }
  const auto compute_response_gain = [&](double coefficient) {
    const Edge edge{added->from, added->to, false, coefficient};
    return added->is_bidirected ? 0.0
                                : objective_.compute_response_cost(model, edge.to) -
                                      objective_.compute_response_cost(model, edge.to, &edge);
  };
  // The score test is more accurate than the Wald test, so it needs less of a margin.
  const double threshold = penalty - 0.4 * options_.pruning_margin;
  const auto bound = approximation_.estimate_addition_gain(*added);
  if (options_.refit_gain_factor * bound.gain + compute_response_gain(bound.value) < threshold)
    return false;
  const auto estimate = approximation_.estimate_swap_gain(model, nullptr, added);
  return estimate.gain + compute_response_gain(estimate.value) > threshold;
}

bool SemHillClimber::is_allowed(const LatentSem& model, const Move& move) const {
  const auto is_fixed = [&](const Edge& edge) {
    return (subproblem_.is_active[edge.from] == 0 && subproblem_.is_active[edge.to] == 0) ||
           std::any_of(tabu_edges_.begin(), tabu_edges_.end(),
                       [&](const Edge& tabu) { return tabu.joins(edge.from, edge.to); });
  };
  const auto is_removable = [&](const Edge& edge) {
    return !is_fixed(edge) && !contains(subproblem_.penalties.required[edge.to], edge.from);
  };
  const auto is_addable = [&](const Edge& edge) {
    return !is_fixed(edge) && objective_.get_penalty(edge) != kInfinity &&
           count_edges_into(model.edges, edge.to) + count_edges_into(move.added, edge.to) +
                   subproblem_.external_inputs[edge.to].size() <=
               subproblem_.penalties.max_parents + count_edges_into(move.removed, edge.to);
  };
  return std::all_of(move.removed.begin(), move.removed.end(), is_removable) &&
         std::all_of(move.added.begin(), move.added.end(), is_addable);
}

// Initialises a marker with new parents from the activity covariance of the previous model.
void SemHillClimber::regress_on_parents(LatentSem& model, Node marker) const {
  const Eigen::MatrixXd& covariance = approximation_.get_activity_covariance();
  std::vector<Edge*> inputs;
  for (Edge& edge : model.edges) {
    if (edge.to == marker && !edge.is_bidirected) inputs.push_back(&edge);
  }
  Eigen::MatrixXd parent_covariance(inputs.size(), inputs.size());
  Eigen::VectorXd cross_covariance(inputs.size());
  for (Node i = 0; i < inputs.size(); ++i) {
    cross_covariance(i) = covariance(inputs[i]->from, marker);
    for (Node j = 0; j < inputs.size(); ++j)
      parent_covariance(i, j) = covariance(inputs[i]->from, inputs[j]->from);
  }
  const Eigen::VectorXd coefficients = solve_positive_definite(parent_covariance, cross_covariance);
  for (Node i = 0; i < inputs.size(); ++i) inputs[i]->value = coefficients(i);
  double variance = covariance(marker, marker) - coefficients.dot(cross_covariance);
  const Eigen::MatrixXd& external = subproblem_.statistics.external_disturbances;
  if (external.size() > 0)
    variance = std::max(variance - external(marker, marker), 0.25 * variance);
  model.log_disturbance_variances(marker) = std::log(std::max(variance, 1e-12));
}

void SemHillClimber::apply_move(LatentSem& model, const Move& move) const {
  for (const Edge& edge : move.removed) model.erase(edge.from, edge.to);
  for (const Edge& edge : move.added) model.set(edge);
  if (move.removed.empty() && move.added.size() == 1) {
    model.edges.back().value = approximation_.estimate_addition_gain(move.added.front()).value;
    return;
  }
  for (const auto* edges : {&move.removed, &move.added}) {
    for (const Edge& edge : *edges) {
      if (!edge.is_bidirected) regress_on_parents(model, edge.to);
    }
  }
  // A confounder starts from a shrunken correlation, so that three of them stay positive definite.
  const Eigen::MatrixXd& covariance = approximation_.get_activity_covariance();
  for (const auto& [from, to, is_bidirected, value] : move.added) {
    if (!is_bidirected) continue;
    const double scale = std::exp(
        0.5 * (model.log_disturbance_variances(from) + model.log_disturbance_variances(to)));
    const double correlation =
        covariance(from, to) / std::sqrt(covariance(from, from) * covariance(to, to));
    model.set({from, to, true, 0.6 * scale * correlation});
  }
}

// The changed model, if it is better. All parameters are refitted only if a fit of those near the
// move comes close.
std::optional<LatentSem> SemHillClimber::try_move(const LatentSem& model, const Move& move) {
  if (!is_allowed(model, move)) return {};
  const double goal = model.cost - options_.min_improvement;
  const std::uint64_t hash =
      hash_edges(model.edges) ^ hash_edges(move.removed) ^ hash_edges(move.added);
  for (const ScoreCache* cache : {&std::as_const(cache_), &shared_cache_}) {
    const auto found = cache->find(hash);
    if (found != cache->end() && found->second >= goal) return {};
  }
  if (!is_promising(model, move)) return {};
  LatentSem next = model;
  apply_move(next, move);
  objective_.fit(next, kLocalStepCount,
                 add_adjacent_markers(mark_endpoints(move, marker_count_), model), goal);
  if (next.cost < goal + options_.pruning_margin) objective_.fit(next, kRefitStepCount);
  record(next);
  if (next.cost >= goal) return {};
  return next;
}

}  // namespace pdabc
