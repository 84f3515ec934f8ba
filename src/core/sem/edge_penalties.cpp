#include "core/sem/edge_penalties.h"

#include <algorithm>
#include <cmath>

#include "core/data/completed_cells.h"

namespace pdabc {
namespace {

void add_intervention_penalties(const InterventionTests& tests, const SemOptions& options,
                                EdgePenalties& penalties) {
  std::vector<Node> targets;
  for (Node marker = 0; marker < penalties.required.size(); ++marker) {
    if (tests.is_targeted(marker)) targets.push_back(marker);
  }
  for (Node to = 0; to < penalties.required.size(); ++to) {
    for (const Node from : targets) {
      // An agent that moved nothing is inactive, or its target has no measured child.
      if (!tests.is_perturbed(from)) {
        penalties.directed.at(from, to) += options.inactive_target_penalty;
      } else if (tests.refutes({from, to})) {
        penalties.directed.at(from, to) += options.refutation_penalty;
      }
    }
  }
}

}  // namespace

EdgePenalties EdgePenalties::select(const std::vector<Node>& markers) const {
  EdgePenalties result{directed.select(markers),
                       bidirected.select(markers),
                       Dag(markers.size()),
                       max_parents,
                       base,
                       size_factor,
                       null_correlation};
  for (Node to = 0; to < markers.size(); ++to) {
    for (const Node from : required[markers[to]]) {
      if (const std::optional<Node> index = find_node_index(markers, from))
        result.required[to].push_back(*index);
    }
  }
  return result;
}

double compute_multiple_testing_threshold(const PreprocessedData& data, const SemOptions& options) {
  const auto size = static_cast<double>(data.correlations.cols());
  return std::log(0.5 * size * size) + options.multiple_testing_margin;
}

double compute_base_penalty(const PreprocessedData& data, double effective_sample_size,
                            const SemOptions& options) {
  return std::max(options.edge_penalty, compute_multiple_testing_threshold(data, options) *
                                            effective_sample_size / data.n);
}

double compute_min_detectable_correlation(double penalty, double effective_sample_size) {
  return std::sqrt(1.0 - std::exp(-2.0 * penalty / effective_sample_size));
}

double compute_size_factor_penalty(const LatentSem& linear, double effective_sample_size,
                                   const SemOptions& options) {
  // Edges take up most of what the cells say about a loading, and leave about a third.
  const double weight = effective_sample_size * std::pow(options.size_loading_sd, 2) / 3.0;
  return options.edge_penalty +
         0.5 * (weight / compute_conditional_variances(linear)).log1p().sum();
}

EdgePenalties compute_edge_penalties(const ArcRules& rules, const PreprocessedData& data,
                                     const InterventionTests& tests,
                                     const std::vector<PairDependence>& dependences,
                                     const std::vector<Arc>& spillover, double base_penalty,
                                     const SemOptions& options) {
  EdgePenalties penalties{
      rules.cost,
      SparseArcTable<double>(rules.required.size(), base_penalty + options.bidirected_penalty),
      rules.required, rules.max_parents, base_penalty};
  penalties.directed.add_to_all(base_penalty);
  penalties.null_correlation = options.nominal_z_score / std::sqrt(data.n);
  // Neither a confounder nor the size factor may replace a link that the prior penalises.
  rules.cost.for_each([&](Arc arc, double cost) {
    const double link_cost = std::min(cost, rules.cost(arc.to, arc.from));
    if (link_cost <= 0.0 || link_cost == kInfinity) return;
    penalties.bidirected.at(arc.from, arc.to) += link_cost;
    penalties.size_factor = std::max(penalties.size_factor, link_cost);
  });
  add_intervention_penalties(tests, options, penalties);
  for (const auto& [pair, gain, sign] : dependences) {
    penalties.directed.at(pair.from, pair.to) -= gain;
    penalties.directed.at(pair.to, pair.from) -= gain;
  }
  for (const auto [a, b] : spillover) {
    if (contains(rules.required[a], b) || contains(rules.required[b], a)) continue;
    penalties.directed.at(a, b) = kInfinity;
    penalties.directed.at(b, a) = kInfinity;
  }
  for (SparseArcTable<double>* table : {&penalties.directed, &penalties.bidirected})
    charge_for_gaps(data.overlap, 0.5 * base_penalty, *table);
  return penalties;
}

}  // namespace pdabc
