#pragma once

#include "core/dynamics/regression.h"

namespace pdabc::dynamics {

// Each matrix is cause by effect. The statistic is NaN where there is nothing to test.
struct GrangerTests {
  Matrix statistic;
  Matrix numerator_df;
  Matrix denominator_df;
  Matrix lag;  // the lag of the largest |cross-correlation|, with that correlation's sign
};

// The predictors are one block of nodes per lag, and then the intercept.
GrangerTests test_granger(const Design& design, const MatrixIn& responses, Runtime& runtime);

// The constrained elastic net, for each row (lambda1, lambda2) of `penalties`.
Candidates fit_cenr(const Design& design, const MatrixIn& responses, const MatrixIn& factors,
                    const MatrixIn& bounds, const MatrixIn& penalties, Runtime& runtime);

}  // namespace pdabc::dynamics
