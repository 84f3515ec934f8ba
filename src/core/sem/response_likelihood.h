#pragma once

#include <vector>

#include "core/sem/interventions.h"

namespace pdabc {

struct Input {
  Node from;
  double coefficient;
};

// The likelihood of a marker's shifts, given those of its parents. Each shift is a mixture: it is
// propagated by the coefficients between cells, or comes through a direct arc from the agent's
// target, whose slope between conditions is free. Threads may share it.
class ResponseLikelihood {
 public:
  ResponseLikelihood(const Interventions& interventions, std::size_t marker_count,
                     const SemOptions& options);

  // The negative log-likelihood, relative to the marker without parents.
  double compute_cost(Node marker, const std::vector<Input>& inputs) const;

 private:
  // A shift that may be noise: its posterior mean and variance.
  struct ParentShift {
    double mean;
    double variance;
  };

  ParentShift shrink_shift(const Intervention& intervention, Node marker) const;
  double compute_shift_density(std::size_t index, Node marker,
                               const std::vector<Input>& inputs) const;

  const Interventions& interventions_;
  const SemOptions& options_;
  std::vector<ParentShift> parent_shifts_;  // By marker, then intervention.
  // Per marker: the effective interventions that moved it. No other changes its children's costs.
  std::vector<std::vector<std::size_t>> moved_by_;
};

}  // namespace pdabc
