#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <vector>

#include "core/graph/dag.h"
#include "core/runtime/random.h"
#include "core/runtime/runtime.h"

// Propagation of shifts through a network with saturating edges:
//   level[j] = direct[j] + sum over edges i -> j of slope * saturate(level[i] + hidden[i]).
// `hidden` is the part of a change in activity that the measured level does not show.
namespace pdabc {

struct UncertainEdge {
  Arc arc;
  double slope;
  double standard_error;  // Positive.
  double strength;        // The probability that the edge exists.
  double direction;       // The probability that it has this orientation, if it exists.
};

// Each marker's asymptotes, below and above zero. Both are positive.
struct SaturationLimits {
  Eigen::VectorXd lower;
  Eigen::VectorXd upper;
};

struct SaturatingNetwork {
  std::vector<UncertainEdge> edges;
  SaturationLimits limits;
};

// Responses to single agents, as markers by agents.
struct ResponseProfiles {
  Eigen::MatrixXd levels;
  Eigen::MatrixXd hidden;
};

// The posterior means of the edges' slopes, given each profile's levels with these `weights`
// (inverse variances, markers by agents). The edges' own slopes are the normal prior.
std::vector<double> update_slopes(const SaturatingNetwork& network,
                                  const ResponseProfiles& profiles, const Eigen::MatrixXd& weights,
                                  const Runtime& runtime);

// The levels under all agents of `profiles` at once. An agent's direct effect is the part of its
// response that the edges do not explain. Direct effects on one marker add on a scale that
// saturates at `direct_limits`.
Eigen::VectorXd combine_responses(const SaturatingNetwork& network,
                                  const ResponseProfiles& profiles,
                                  const SaturationLimits& direct_limits, const Runtime& runtime);

// Steady-state levels, as markers by draws, over graphs and slopes sampled by their support.
Eigen::MatrixXd sample_steady_states(const SaturatingNetwork& network,
                                     const Eigen::VectorXd& direct, const Eigen::VectorXd& hidden,
                                     std::size_t draw_count, Random random, const Runtime& runtime);

}  // namespace pdabc
