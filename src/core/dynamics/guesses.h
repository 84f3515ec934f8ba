#pragma once

#include "core/dynamics/matrix.h"
#include "core/runtime/random.h"

namespace pdabc::dynamics {

// In how many rounds random draws from `pool` predict `observed` with a sum of squared errors of at
// most `squares`.
Index count_lucky_guesses(const VectorIn& observed, const VectorIn& pool, double squares,
                          Index rounds, const Random& random, Runtime& runtime);

}  // namespace pdabc::dynamics
