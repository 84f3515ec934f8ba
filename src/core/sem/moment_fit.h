#pragma once

#include "core/runtime/runtime.h"
#include "core/sem/fisher_scoring.h"

namespace pdabc {

// Method of moments: sets the coefficients and disturbance variances of the markers in
// `is_changed`, and of their children, by regression on the covariance net of measurement error and
// factors.
void fit_by_moments(const SufficientStatistics& statistics, const NodeMask& is_changed,
                    LatentSem& model, const Runtime& runtime);

}  // namespace pdabc
