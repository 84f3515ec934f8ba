#pragma once

#include <cstdint>

#include "core/dynamics/steps.h"
#include "core/runtime/random.h"

namespace pdabc::dynamics {

enum class Aspect : std::uint8_t {
  kChange,  // What a node's own past leaves of its next level, from the causes in mid-step.
  kLevel,   // Its next level less half of what its past predicts, from the causes at the start.
};

// Cause by effect: the share of each effect's variance that extremely randomised trees credit to
// each cause. A split's gain is divided by the arc's entry in `factors`, if that is positive.
Matrix forest_importances(const Steps& steps, Aspect aspect, const MatrixIn& factors, Index trees,
                          const Random& random, Runtime& runtime);

}  // namespace pdabc::dynamics
