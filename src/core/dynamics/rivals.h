#pragma once

#include <vector>

#include "core/dynamics/steps.h"

namespace pdabc::dynamics {

// Weighs each cause of a node against its rivals: the node's own past, and the other causes that
// forward selection picks for it. Noise leaves part of a rival out of any one reading, and its
// neighbours then seem to be causes. So a rival counts with several readings, and with a square.
class Rivals {
 public:
  // An infinite entry of `factors`, cause by effect, rules out a cause.
  Rivals(const Steps& steps, const MatrixIn& factors, Runtime& runtime);

  // Cause by effect: the likelihood-ratio statistic of the cause's level in mid-step and of its
  // square, with the sign of its slope.
  const Matrix& evidence() const { return evidence_; }

  struct Test {
    double line = 0.0;   // The t statistic of the cause's level at the start of the step.
    double curve = 0.0;  // That of its square, beyond the line.
    double freedom = 0.0;
    double precedence = 0.0;  // See measure_precedence().
  };

  // A stricter test, in which the nodes that look most like the cause are rivals too. Its errors
  // allow for unequal variances, and for dependence within series or stretches of time. Rivals that
  // are read with noise remove only part of what they should, so half of what they do remove from
  // the slope is taken off again.
  // The cause's `kin`, the other regions of its protein, add up to it and so do not count as such.
  Test test(Index cause, Index effect, const IndicesIn& kin) const;

 private:
  Basis last_reading(Index effect, const Vector& roots) const;
  void add_rival(Index rival, const Vector& roots, Basis& basis) const;
  void select(Index effect, const MatrixIn& factors, const Runtime& runtime);
  double robust_t(const Vector& cause, const Vector& response, double freedom) const;

  // An agent shifts all descendants of its target together. Adds the agents of other nodes that
  // move the cause most, with the levels of their targets.
  void add_confounding_agents(Index cause, Index effect, Basis& basis) const;

  // Two targets of an unmeasured regulator both lag behind it, so the change of one is predicted
  // best by later readings of the other. A cause predicts best from earlier ones. Returns the
  // likelihood-ratio statistic, with 2 degrees of freedom, of the cause's level in mid-step or its
  // `past_` given its `future_` and `basis`; 0 if neither fits better than `future_` alone.
  double measure_precedence(Index cause, Index effect, Basis basis) const;

  const Steps& steps_;
  Matrix starts_;
  Matrix middles_;
  Matrix squares_;  // Of the starts.
  Matrix earlier_;  // A step before the start; zero for a node whose readings show no noise.
  Matrix past_;     // A moving average up to the start, which stands for an unmeasured active form.
  Matrix future_;   // The same from the end onward.
  Eigen::VectorXi blocks_;
  double entry_;
  std::vector<std::vector<Index>> chosen_;
  Matrix evidence_;
};

}  // namespace pdabc::dynamics
