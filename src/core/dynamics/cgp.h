#pragma once

#include "core/dynamics/regression.h"

namespace pdabc::dynamics {

// The causal graph process, for each row (lambda1, lambda2, lambda3) of `penalties`. The predictors
// are one block of nodes per lag. A candidate's first block is the adjacency A, and its later ones
// are polynomials in A. `factors` weighs the penalty on each entry of A; infinity forbids it.
Candidates fit_cgp(const Design& design, const MatrixIn& responses, const MatrixIn& factors,
                   const MatrixIn& penalties, Runtime& runtime);

}  // namespace pdabc::dynamics
