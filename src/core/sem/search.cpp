#include "core/sem/search.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/sem/blocks.h"
#include "core/sem/family_fit.h"
#include "core/sem/initial_graphs.h"
#include "core/sem/local_search.h"
#include "core/sem/moment_fit.h"
#include "core/sem/residual_correlations.h"

namespace pdabc {

SemSearch::SemSearch(const Subproblem& panel, Runtime& runtime)
    : panel_(panel), options_(*panel.options), runtime_(runtime) {
  if (panel.markers.size() <= options_.max_dense_size) objective_.emplace(panel);
}

bool SemSearch::is_single_block() const {
  return panel_.markers.size() <= options_.max_single_block_size;
}

bool SemSearch::is_sparse(const LatentSem& model) const {
  return static_cast<double>(model.edges.size()) <=
         options_.max_sparse_in_degree * static_cast<double>(model.marker_count());
}

double SemSearch::estimate_dispersion(const LatentSem& model) {
  const Eigen::Index size = model.marker_count();
  const Eigen::Index degrees_of_freedom =
      size * (size - 1) / 2 - static_cast<Eigen::Index>(model.edges.size()) - model.loadings.size();
  // With fewer than that, the deviance is mostly chance.
  if (degrees_of_freedom < size || model.cost == kInfinity) return 0.0;
  const SufficientStatistics& statistics = panel_.statistics;
  // Without a global cost, Pearson's statistic approximates the deviance.
  const double deviance =
      objective_ ? objective_->get_scoring().compute_deviance(model)
                 : statistics.sample_size * ResidualCorrelations(model, statistics.covariance,
                                                                 statistics.known_noise, runtime_)
                                                .sum_of_squares;
  return deviance / static_cast<double>(degrees_of_freedom);
}

void SemSearch::refit(LatentSem& model) {
  if (!objective_) return fit_by_moments(panel_.statistics, panel_.is_active, model, runtime_);
  // A step in all parameters is cubic in their number.
  const auto parameter_count = static_cast<std::size_t>(2 * model.marker_count()) +
                               static_cast<std::size_t>(model.loadings.size()) + model.edges.size();
  const bool is_affordable = parameter_count <= 6 * options_.max_dense_size;
  if (!is_affordable && model.loadings.cols() > 0)
    objective_->get_scoring().minimize_loadings(model, kLocalStepCount);
  objective_->fit(model, is_affordable ? std::size_t{kRefitStepCount} : 0);
}

LatentSem SemSearch::initialize(const Dag& dag, const Eigen::MatrixXd& loadings) {
  LatentSem regression = make_regression_sem(dag, panel_.statistics.covariance);
  const Eigen::ArrayXd log_variances = compute_conditional_variances(regression).log();
  regression.loadings = loadings;
  regression.cost = 0.0;
  // Fisher scoring is slow to move a log variance far, so it starts from two amounts of error.
  std::vector<LatentSem> candidates;
  for (const double log_fraction : {-1.0, -5.0}) {
    LatentSem& model = candidates.emplace_back(regression);
    model.log_measurement_variances =
        (log_variances + log_fraction).min(options_.log_measurement_mean);
    fit_by_moments(panel_.statistics, panel_.is_active, model, runtime_);
    if (!objective_) return model;
    refit(model);
  }
  return *std::min_element(candidates.begin(), candidates.end(), has_lower_cost);
}

// Per marker, the partners whose estimated gain exceeds the penalty of an edge, best first.
Dag SemSearch::rank_candidate_edges(const LatentSem& model) const {
  const SufficientStatistics& statistics = panel_.statistics;
  const SparseArcTable<double>& penalties = panel_.penalties.directed;
  ResidualCorrelations residuals(model, statistics.covariance, statistics.known_noise, runtime_);
  Dag candidates(residuals.largest.size());
  for (Node marker = 0; marker < candidates.size(); ++marker) {
    std::vector<ResidualCorrelations::Pair>& pairs = residuals.largest[marker];
    for (const auto& [other, penalty] : penalties.into(marker)) {
      if (penalty < 0.0) pairs.push_back({0.0, other});
    }
    const auto estimate_gain = [&](const ResidualCorrelations::Pair& pair) {
      return options_.refit_gain_factor * 0.5 * statistics.sample_size * pair.square -
             std::min(penalties(marker, pair.other), penalties(pair.other, marker));
    };
    std::stable_sort(pairs.begin(), pairs.end(),
                     [&](auto& a, auto& b) { return estimate_gain(a) > estimate_gain(b); });
    for (const ResidualCorrelations::Pair& pair : pairs) {
      if (estimate_gain(pair) > 0.0) candidates[marker].push_back(pair.other);
    }
  }
  return candidates;
}

// Without a global cost, an edge can lower a block's cost only by absorbing the error of
// the fixed rest. So its gain is bounded by twice that in its family's regression, which allows for
// attenuation by measurement error.
void SemSearch::prune_unsupported_edges(LatentSem& model, SparseEdgeStateCosts* margins) const {
  const SufficientStatistics& statistics = panel_.statistics;
  const Dag parents = model.list_parents();
  std::vector<Edge> kept;
  for (const Edge& edge : model.edges) {
    if (!edge.is_bidirected && !contains(panel_.penalties.required[edge.to], edge.from)) {
      const FamilyFit fit(statistics.covariance, edge.to, parents[edge.to]);
      const double bound = 2.0 * fit.compute_gain(edge.from, statistics.sample_size) -
                           panel_.penalties.directed(edge.from, edge.to);
      if (margins != nullptr && margins->absent(edge.from, edge.to) != kInfinity) {
        double& margin = margins->absent.at(edge.from, edge.to);
        margin = std::min(margin, bound);
      }
      if (margins != nullptr && bound < 0.0) {
        margins->directed.at(edge.from, edge.to) = kInfinity;
        margins->directed.at(edge.to, edge.from) = kInfinity;
      }
      if (bound < 0.0) continue;
    }
    kept.push_back(edge);
  }
  model.edges = std::move(kept);
}

// Climbs once in a block around each dirty marker. With `margins`, it also runs the perturbations
// there.
void SemSearch::sweep_blocks(LatentSem& model, const NodeMask& is_dirty,
                             SparseEdgeStateCosts* margins) {
  const LatentSem previous = model;
  BlockScheduler scheduler(rank_candidate_edges(model), is_dirty, options_);
  for (std::vector<Block> blocks;
       !runtime_.token().should_stop() && !(blocks = scheduler.schedule_round(model)).empty();) {
    const TotalEffects effects(model);
    std::vector<LatentSem> parts(blocks.size());
    std::vector<EdgeStateCosts> block_margins(blocks.size());
    std::vector<NodeMask> active_masks(blocks.size());
    runtime_.parallel_for(blocks.size(), [&](std::size_t i, std::size_t /*worker*/) {
      if (runtime_.token().should_stop()) return;
      const auto [subproblem, part] = extract_subproblem(panel_, blocks[i], model, effects);
      SemLocalSearch search(subproblem, {part}, runtime_);
      if (margins != nullptr) search.run_perturbations(subproblem.is_active);
      block_margins[i] = search.get_state_costs();
      active_masks[i] = subproblem.is_active;
      parts[i] = search.get_best();
    });
    NodeMask is_changed(panel_.markers.size());
    for (std::size_t i = 0; i < blocks.size(); ++i) {
      if (parts[i].cost == kInfinity) continue;
      if (margins != nullptr)
        margins->merge_block(block_margins[i], blocks[i].members, active_masks[i]);
      merge_subproblem(blocks[i].members, parts[i], model);
      for (const Node marker : blocks[i].members) is_changed[marker] = 1;
    }
    fit_by_moments(panel_.statistics, is_changed, model, runtime_);
  }
  if (!objective_) prune_unsupported_edges(model, margins);
  refit(model);
  // Blocks see only marginal likelihoods, and a cycle through several of them may be unstable.
  if (objective_ && !(model.cost <= previous.cost)) model = previous;
}

LatentSem SemSearch::climb(std::vector<LatentSem> initial_models) {
  if (is_single_block())
    return SemLocalSearch(panel_, std::move(initial_models), runtime_).get_best();
  LatentSem best = *std::min_element(initial_models.begin(), initial_models.end(), has_lower_cost);
  NodeMask is_dirty = panel_.is_active;
  for (std::size_t i = 0; i < options_.max_sweep_count && best.cost != kInfinity; ++i) {
    const LatentSem previous = best;
    sweep_blocks(best, is_dirty, nullptr);
    const Move move = compute_graph_difference(previous, best);
    if (move.removed.empty() && move.added.empty()) break;
    is_dirty = mark_endpoints(move, is_dirty.size());
  }
  return best;
}

LatentSem SemSearch::add_factor(LatentSem model) {
  const Eigen::VectorXd factor = objective_->get_scoring().propose_factor(model);
  model.loadings.conservativeResize(Eigen::NoChange, model.loadings.cols() + 1);
  model.loadings.rightCols(1) = factor;
  refit(model);
  return model;
}

bool SemSearch::has_identified_size_factor(const LatentSem& model) const {
  const double threshold =
      std::max(options_.min_size_loading,
               std::sqrt(2.0 * options_.edge_penalty / panel_.statistics.sample_size));
  return (model.loadings.col(0).array().abs() > threshold).count() > 3;
}

// Edges absorb much of a missing factor, so each factor count also starts from the empty graph.
LatentSem SemSearch::climb_with_empty(const LatentSem& model, const LatentSem& from_empty) {
  // A dense graph is worth rebuilding only if the factors explain most of what its edges do: all
  // but half a nat per cell and marker.
  const bool uses_empty = is_sparse(model) || 2.0 * (from_empty.cost - model.cost) <
                                                  panel_.statistics.sample_size *
                                                      static_cast<double>(model.marker_count());
  return uses_empty ? climb({model, from_empty}) : climb({model});
}

LatentSem SemSearch::climb_with_size_factor(const Dag& dag) {
  const auto size = static_cast<Eigen::Index>(dag.size());
  if (!objective_) return climb({initialize(dag, Eigen::MatrixXd(size, 0))});
  const Eigen::MatrixXd loadings = Eigen::MatrixXd::Constant(size, 1, 0.3);
  return climb_with_empty(initialize(dag, loadings),
                          initialize(panel_.penalties.required, loadings));
}

LatentSem SemSearch::select_factor_count(const Dag& dag, LatentSem best) {
  if (!objective_) return best;
  const Eigen::MatrixXd no_loadings(best.marker_count(), 0);
  LatentSem without_size = best;
  without_size.loadings = no_loadings;
  refit(without_size);
  std::vector<LatentSem> initial_models{initialize(dag, no_loadings), without_size};
  if (is_single_block())
    initial_models.push_back(initialize(make_sorted_graph(panel_), no_loadings));
  without_size = climb(std::move(initial_models));
  if (without_size.cost <= best.cost || !has_identified_size_factor(best)) return without_size;
  const Dag& empty = panel_.penalties.required;
  while (static_cast<std::size_t>(best.loadings.cols()) < options_.max_factor_count &&
         !runtime_.token().should_stop()) {
    LatentSem wider =
        climb_with_empty(add_factor(best), add_factor(initialize(empty, best.loadings)));
    if (wider.cost >= best.cost) break;
    best = std::move(wider);
  }
  return best;
}

SemOptimum SemSearch::perturb_and_climb(LatentSem model, const NodeMask& is_dirty) {
  SparseEdgeStateCosts margins(panel_.markers.size());
  if (!is_single_block()) {
    if (model.cost != kInfinity) sweep_blocks(model, is_dirty, &margins);
    return {std::move(model), std::move(margins)};
  }
  SemLocalSearch search(panel_, {std::move(model)}, runtime_);
  if (is_sparse(search.get_best())) search.run_perturbations(is_dirty);
  margins.merge_block(search.get_state_costs(), in_order(panel_.markers.size()), panel_.is_active);
  return {search.get_best(), std::move(margins)};
}

}  // namespace pdabc
