#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <vector>

#include "core/data/cells.h"
#include "core/graph/dag.h"
#include "core/sem/options.h"

namespace pdabc {

// Nodes number the markers, and then the named targets that were not measured.
struct Target {
  Node node = 0;
  Effect effect = Effect::kNone;
  double activity_shift = 0.0;  // Estimated. The measured level need not show it.
};

// One contrast of the response table in which every agent has named targets. Arrays have one entry
// per marker, and are NaN where the shift is unknown or off-target.
struct Intervention {
  std::size_t contrast = 0;
  std::vector<Target> targets;
  Eigen::ArrayXd shifts;
  Eigen::ArrayXd standard_errors;
  // |t| minus its critical value at the false discovery rate: at least 0 for a response.
  Eigen::ArrayXd margins;

  // prepare_interventions() sets the rest.
  bool is_effective = false;       // Whether any marker responded.
  bool has_opposite_sign = false;  // The target, and every response, went against its effect.
  double response_scale = 1.0;     // The root mean square of the study's responses.
  double weight = 1.0;             // In the likelihood.

  const Target* find_target(Node node) const;
  bool has_response(Node marker) const { return margins(marker) >= 0.0; }
  double get_z_score(Node marker) const { return shifts(marker) / standard_errors(marker); }
  // The probability that a repeat of the study calls the response. 0 if the shift is unknown.
  double get_response_probability(Node marker) const;
};

using Interventions = std::vector<Intervention>;

// Completes the interventions that the response table gave. `correlations` are within samples.
void prepare_interventions(const Eigen::MatrixXd& correlations, const SemOptions& options,
                           Interventions& interventions);

// What the interventions on each marker say about directed edges.
class InterventionTests {
 public:
  InterventionTests(const Interventions& interventions, std::size_t marker_count,
                    const SemOptions& options);

  bool is_targeted(Node marker) const { return !single_[marker].empty(); }
  bool is_perturbed(Node marker) const { return is_perturbed_[marker] != 0; }
  // Whether the agents of `arc.from` alone moved `arc.to`, at a nominal level over all of them.
  bool confirms(Arc arc) const;
  // The z-score of the mean shift of `arc.to` over the agents of `arc.from` alone. 0 without any.
  double pool_z_scores(Arc arc) const;
  // Whether both markers were perturbed effectively, and each measured under the other's agent.
  bool is_testable(Arc pair) const;
  bool refutes(Arc pair) const {
    return is_testable(pair) && !confirms(pair) && !confirms({pair.to, pair.from});
  }

 private:
  std::vector<std::vector<const Intervention*>> single_;  // Per marker, as the only target.
  std::vector<std::uint8_t> is_perturbed_;
  double nominal_z_score_;
};

}  // namespace pdabc
