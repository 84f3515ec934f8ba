#pragma once

#include "core/dynamics/regression.h"

namespace pdabc::dynamics {

struct IncrementPath {
  Matrix mean_size;     // predictor by target: the mean standardised |coefficient| along the path
  Matrix mean_value;    // the same with signs
  Matrix coefficients;  // one predictor-by-target block per lambda, side by side; empty unless kept
  bool converged = true;
};

// An elastic-net path for each column of `rates`. Predictor j is the level of target j, and the
// last predictor is the intercept; a target's regression leaves these two unpenalised. Lambdas are
// in units of the standard deviation that those two leave unexplained.
IncrementPath fit_increments(const Design& design, const MatrixIn& rates, const MatrixIn& factors,
                             const VectorIn& lambdas, double ridge, bool keep_path,
                             Runtime& runtime);

}  // namespace pdabc::dynamics
