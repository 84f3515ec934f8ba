#pragma once

#include "core/estimators/estimators.h"

namespace pdabc {

// Whether the Gaussian score suits the values as they are given: the pooled estimator's choice
// under score = "auto".
bool are_values_linear(const FitContext& context);

}  // namespace pdabc
