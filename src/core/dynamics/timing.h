#pragma once

#include "core/dynamics/matrix.h"

namespace pdabc::dynamics {

// Rows of a table of time courses, each with `reach` rows of its own series on either side. They
// are sorted by time, and `ends` closes each run of equal times.
struct Windows {
  IndicesIn centres;
  IndicesIn ends;
  Index reach;
};

// For each arc: the run of windows in which the cause's past best matches the effect's future,
// counted from 1, the mean slopes of cause and of effect there, and the first and last run whose
// match is within two standard errors of the best. NaN if no window varies.
Matrix find_critical_times(const MatrixIn& values, const VectorIn& times, const Windows& windows,
                           const IndicesIn& causes, const IndicesIn& effects, const VectorIn& signs,
                           Runtime& runtime);

}  // namespace pdabc::dynamics
