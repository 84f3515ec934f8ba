#include "core/sem/response_likelihood.h"

#include <algorithm>
#include <cmath>

#include "core/stats/densities.h"

namespace pdabc {
namespace {

double square_value(double value) { return value * value; }

}  // namespace

ResponseLikelihood::ResponseLikelihood(const Interventions& interventions, std::size_t marker_count,
                                       const SemOptions& options)
    : interventions_(interventions), options_(options), moved_by_(marker_count) {
  parent_shifts_.reserve(marker_count * interventions.size());
  for (Node marker = 0; marker < marker_count; ++marker) {
    for (std::size_t i = 0; i < interventions.size(); ++i) {
      const ParentShift shift = parent_shifts_.emplace_back(shrink_shift(interventions[i], marker));
      if (interventions[i].is_effective &&
          (shift.variance > 0.0 || interventions[i].find_target(marker) != nullptr))
        moved_by_[marker].push_back(i);
    }
  }
}

ResponseLikelihood::ParentShift ResponseLikelihood::shrink_shift(const Intervention& intervention,
                                                                 Node marker) const {
  const double shift = intervention.shifts(marker);
  if (std::isnan(shift)) return {0.0, square_value(intervention.response_scale)};
  if (!intervention.has_response(marker) &&
      std::abs(intervention.get_z_score(marker)) < options_.nominal_z_score)
    return {0.0, 0.0};
  const double probability = intervention.get_response_probability(marker);
  return {probability * shift, probability * (square_value(intervention.standard_errors(marker)) +
                                              (1.0 - probability) * shift * shift)};
}

double ResponseLikelihood::compute_shift_density(std::size_t index, Node marker,
                                                 const std::vector<Input>& inputs) const {
  const Intervention& intervention = interventions_[index];
  const double shift = intervention.shifts(marker);
  // An agent sets its own target, whatever the parents do.
  if (std::isnan(shift) || intervention.find_target(marker) != nullptr) return 1.0;
  double level_input = 0.0;
  double variance = square_value(intervention.standard_errors(marker));
  const double direct_density =
      compute_t4_density(shift, variance + square_value(intervention.response_scale));
  // What the targets' activities add to their measured levels.
  double hidden_input = 0.0;
  double hidden_variance = 0.0;
  double level_weight = 1.0;
  for (const auto& [from, coefficient] : inputs) {
    const ParentShift& parent = parent_shifts_[from * interventions_.size() + index];
    level_input += coefficient * parent.mean;
    variance += square_value(coefficient) *
                (square_value(options_.slope_relative_sd * parent.mean) + parent.variance);
    const Target* target = intervention.find_target(from);
    if (target == nullptr) continue;
    hidden_input += coefficient * (target->activity_shift - parent.mean);
    hidden_variance +=
        square_value(coefficient * (clamps(target->effect)
                                        ? options_.magnitude_relative_sd * target->activity_shift
                                        : intervention.response_scale));
    const double visibility =
        target->activity_shift * parent.mean > 0.0 ? std::min(1.0, std::abs(parent.mean)) : 0.0;
    level_weight = options_.direct_probability + options_.level_probability * visibility;
  }
  double path_density = level_weight * compute_t4_density(shift - level_input, variance);
  if (level_weight < 1.0) {
    path_density += (1.0 - level_weight) * compute_t4_density(shift - level_input - hidden_input,
                                                              variance + hidden_variance);
  }
  return (1.0 - options_.direct_probability) * path_density +
         options_.direct_probability * direct_density;
}

double ResponseLikelihood::compute_cost(Node marker, const std::vector<Input>& inputs) const {
  double cost = 0.0;
  for (auto input = inputs.begin(); input != inputs.end(); ++input) {
    for (const std::size_t index : moved_by_[input->from]) {
      const auto is_moved = [&](const Input& other) {
        return std::binary_search(moved_by_[other.from].begin(), moved_by_[other.from].end(),
                                  index);
      };
      if (std::any_of(inputs.begin(), input, is_moved)) continue;
      cost -= interventions_[index].weight * std::log(compute_shift_density(index, marker, inputs) /
                                                      compute_shift_density(index, marker, {}));
    }
  }
  return cost;
}

}  // namespace pdabc
