#include "core/sem/interventions.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/stats/densities.h"

namespace pdabc {
namespace {

double get_declared_sign(Effect effect) { return effect == Effect::kActivate ? 1.0 : -1.0; }

// An inhibitor may raise its target's level, so the declared effect is in doubt only if every
// response follows that level.
bool has_opposite_sign(const Intervention& intervention, const Eigen::MatrixXd& correlations) {
  const Target& target = intervention.targets.front();
  if (intervention.targets.size() != 1 || target.node >= correlations.cols() ||
      !clamps(target.effect) || !intervention.has_response(target.node))
    return false;
  const double level = intervention.shifts(target.node);
  if (level * get_declared_sign(target.effect) >= 0.0) return false;
  bool has_follower = false;
  for (Node marker = 0; marker < correlations.cols(); ++marker) {
    if (marker == target.node || !intervention.has_response(marker)) continue;
    if (3.0 * level * correlations(target.node, marker) / intervention.shifts(marker) < 1.0)
      return false;
    has_follower = true;
  }
  return has_follower;
}

double estimate_activity_shift(const Intervention& intervention, const Target& target,
                               const SemOptions& options) {
  const bool is_measured =
      target.node < intervention.shifts.size() && intervention.has_response(target.node);
  const double level = is_measured ? intervention.shifts(target.node) : 0.0;
  if (!clamps(target.effect)) return level;
  const double sign = get_declared_sign(target.effect);
  return sign *
         std::max(options.intervention_magnitude * intervention.response_scale, sign * level);
}

}  // namespace

const Target* Intervention::find_target(Node node) const {
  const auto found = std::find_if(targets.begin(), targets.end(),
                                  [=](const Target& target) { return target.node == node; });
  return found == targets.end() ? nullptr : &*found;
}

double Intervention::get_response_probability(Node marker) const {
  return std::isnan(margins(marker)) ? 0.0 : compute_normal_cdf(margins(marker));
}

void prepare_interventions(const Eigen::MatrixXd& correlations, const SemOptions& options,
                           Interventions& interventions) {
  const auto list_nodes = [](const Intervention& intervention) {
    Parents nodes;
    for (const Target& target : intervention.targets) toggle_member(nodes, target.node);
    return nodes;
  };
  std::map<Parents, double> effective_counts;
  // One pseudo-response of 2 SD keeps the scale defined.
  double squares = 4.0;
  double count = 1.0;
  for (const Intervention& own : interventions) {
    squares += (own.margins >= 0.0).select(own.shifts.square(), 0.0).sum();
    count += static_cast<double>((own.margins >= 0.0).count());
  }
  for (Intervention& intervention : interventions) {
    intervention.response_scale = std::sqrt(squares / count);
    intervention.is_effective = (intervention.margins >= 0.0).any();
    intervention.has_opposite_sign = has_opposite_sign(intervention, correlations);
    if (intervention.has_opposite_sign) intervention.targets.front().effect = Effect::kPerturb;
    for (Target& target : intervention.targets)
      target.activity_shift = estimate_activity_shift(intervention, target, options);
    effective_counts[list_nodes(intervention)] += intervention.is_effective ? 1.0 : 0.0;
  }
  // Doses and contexts of the same targets share the model's errors, so they are not independent.
  for (Intervention& intervention : interventions)
    intervention.weight =
        1.0 / std::sqrt(std::max(effective_counts[list_nodes(intervention)], 1.0));
}

InterventionTests::InterventionTests(const Interventions& interventions, std::size_t marker_count,
                                     const SemOptions& options)
    : single_(marker_count),
      is_perturbed_(marker_count),
      nominal_z_score_(options.nominal_z_score) {
  for (const Intervention& intervention : interventions) {
    const Node node = intervention.targets.front().node;
    if (intervention.targets.size() > 1 || node >= marker_count) continue;
    single_[node].push_back(&intervention);
    if (intervention.is_effective) is_perturbed_[node] = 1;
  }
}

double InterventionTests::pool_z_scores(Arc arc) const {
  double sum = 0.0;
  double count = 0.0;
  for (const Intervention* intervention : single_[arc.from]) {
    const double z_score = intervention->get_z_score(arc.to);
    if (std::isnan(z_score)) continue;
    sum += z_score * get_declared_sign(intervention->targets.front().effect);
    ++count;
  }
  // Contrasts share controls, which is allowed for as a correlation of a quarter.
  return count == 0.0 ? 0.0 : sum / std::sqrt(count * (1.0 + 0.25 * (count - 1.0)));
}

bool InterventionTests::confirms(Arc arc) const {
  return std::any_of(single_[arc.from].begin(), single_[arc.from].end(),
                     [&](const Intervention* own) { return own->has_response(arc.to); }) ||
         std::abs(pool_z_scores(arc)) > nominal_z_score_;
}

bool InterventionTests::is_testable(Arc pair) const {
  const auto is_observed = [&](Node source, Node marker) {
    return std::any_of(single_[source].begin(), single_[source].end(),
                       [=](const Intervention* own) {
                         return own->is_effective && !std::isnan(own->shifts(marker));
                       });
  };
  return is_observed(pair.from, pair.to) && is_observed(pair.to, pair.from);
}

}  // namespace pdabc
