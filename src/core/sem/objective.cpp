#include "core/sem/objective.h"

#include <algorithm>
#include <cmath>

namespace pdabc {
namespace {

bool is_in_bidirected_triangle(const Edge& edge, const LatentSem& model) {
  return edge.is_bidirected &&
         std::any_of(model.edges.begin(), model.edges.end(), [&](const Edge& side) {
           if (!side.is_bidirected || (side.from != edge.from && side.to != edge.from))
             return false;
           const Edge* last = model.find(side.from == edge.from ? side.to : side.from, edge.to);
           return last != nullptr && last->is_bidirected;
         });
}

// Pairs that are uncorrelated, although both correlate strongly with a third marker.
std::vector<Arc> list_independent_causes(const Subproblem& subproblem) {
  const Eigen::MatrixXd magnitudes = subproblem.statistics.covariance.cwiseAbs();
  std::vector<Arc> pairs;
  for (Node b = 1; b < magnitudes.cols(); ++b) {
    for (Node a = 0; a < b; ++a) {
      if (magnitudes(a, b) < subproblem.penalties.null_correlation &&
          magnitudes.col(a).cwiseMin(magnitudes.col(b)).maxCoeff() >
              subproblem.options->weak_coefficient)
        pairs.push_back({a, b});
    }
  }
  return pairs;
}

}  // namespace

SemObjective::SemObjective(const Subproblem& subproblem)
    : subproblem_(subproblem),
      scoring_(subproblem.statistics, *subproblem.options),
      independent_causes_(list_independent_causes(subproblem)) {}

double SemObjective::compute_response_cost(const LatentSem& model, Node marker, const Edge* added) {
  inputs_ = subproblem_.external_inputs[marker];
  const auto add_input = [&](const Edge& edge) {
    if (edge.to == marker && !edge.is_bidirected)
      inputs_.push_back({subproblem_.markers[edge.from], edge.value});
  };
  for (const Edge& edge : model.edges) add_input(edge);
  if (added != nullptr) add_input(*added);
  std::uint64_t key = marker + 1;
  for (const Input& input : inputs_)
    key = scramble(scramble(key) + input.from + bits_of(input.coefficient));
  auto& [cached_key, cost] = response_cache_[scramble(key) % response_cache_.size()];
  if (cached_key != key)
    cost = subproblem_.responses->compute_cost(subproblem_.markers[marker], inputs_);
  cached_key = key;
  return cost;
}

double SemObjective::compute_structure_cost(const LatentSem& model) {
  const SemOptions& options = *subproblem_.options;
  double cost = 0.0;
  std::vector<double> child_counts(subproblem_.markers.size());
  for (const Edge& edge : model.edges) {
    cost += get_penalty(edge);
    // A Polya urn: each further child of a regulator is less surprising.
    if (!edge.is_bidirected) cost -= options.hub_weight * std::log(++child_counts[edge.from]);
    if (std::abs(edge.value) < options.weak_coefficient && is_in_bidirected_triangle(edge, model))
      cost -= options.triangle_discount;
  }
  for (Node marker = 0; marker < subproblem_.markers.size(); ++marker)
    cost += compute_response_cost(model, marker);
  if (model.loadings.cols() == 0) return cost;
  // A loading on a state costs as much as an edge, so a factor never replaces a measured regulator.
  return cost + subproblem_.penalties.size_factor +
         subproblem_.penalties.base *
             static_cast<double>(model.loadings.size() - model.marker_count());
}

// A soft count of the independent causes that the model connects by treks that cancel each other,
// times the log of the precision to which the cells show that cancellation.
double SemObjective::measure_cancellation(const LatentSem& model) const {
  const Eigen::MatrixXd& effects = scoring_.get_total_effects();
  const double max_magnitude = std::pow(subproblem_.options->weak_coefficient, 2);
  double count = 0.0;
  for (const auto [a, b] : independent_causes_) {
    const double magnitude =
        (effects.col(a).array() * model.log_disturbance_variances.array().exp() *
         effects.col(b).array())
            .abs()
            .sum() +
        model.loadings.row(a).cwiseProduct(model.loadings.row(b)).cwiseAbs().sum();
    count += std::min(1.0, std::pow(magnitude / max_magnitude, 2));
  }
  return count == 0.0
             ? 0.0
             : count *
                   std::max(0.0, std::log(max_magnitude / subproblem_.penalties.null_correlation));
}

void SemObjective::fit(LatentSem& model, std::size_t step_count, const NodeMask& is_free,
                       double goal) {
  const SemOptions& options = *subproblem_.options;
  // Refitting changes the coefficients, and with them the response cost.
  if (goal != kInfinity) goal += options.pruning_margin - compute_structure_cost(model);
  model.cost = scoring_.minimize(model, step_count, is_free, goal);
  if (model.cost == kInfinity) return;
  model.cost +=
      compute_structure_cost(model) + options.cancellation_penalty * measure_cancellation(model);
}

}  // namespace pdabc
