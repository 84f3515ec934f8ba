#pragma once

#include <utility>
#include <vector>

#include "core/dynamics/regression.h"
#include "core/stats/cholesky.h"

namespace pdabc::dynamics {

// Minimises  RSS / (2 rows) + lambda sum(factor |b|) + ridge sum(b^2) / 2  exactly, by an
// active-set method on an updated Cholesky factor. Coordinate descent crawls on time courses,
// whose nodes and lags are nearly collinear; this does not.
class ElasticNet {
 public:
  // An infinite factor leaves a predictor out. A positive bound is the least that a coefficient may
  // be, a negative bound the most, and zero is no bound.
  ElasticNet(const Regression& regression, Vector factors, Vector bounds, double ridge);

  // Starts from the last solution, so falling lambdas are cheapest. Returns whether it converged.
  bool solve(double lambda, const Runtime& runtime);

  Vector coefficients() const;

 private:
  Index active() const { return static_cast<Index>(members_.size()); }
  Index member(Index slot) const { return members_[static_cast<std::size_t>(slot)]; }

  void settle(double penalty, const Runtime& runtime);
  bool admit_violators(double penalty);
  void admit(Index predictor, double sign, bool insist);
  void dismiss(Index slot);

  const Regression& regression_;
  Vector factors_;
  Vector bounds_;
  double ridge_;
  Vector linear_;
  double tolerance_;

  // The active set. Its coefficients are measured from their bounds.
  std::vector<Index> members_;
  Vector signs_;
  Vector excess_;
  Matrix columns_;
  Cholesky factor_;

  Vector goal_;
  Vector gradient_;
  std::vector<std::pair<double, Index>> violators_;
};

}  // namespace pdabc::dynamics
