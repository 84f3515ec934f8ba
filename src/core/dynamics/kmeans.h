#pragma once

#include "core/dynamics/matrix.h"
#include "core/runtime/random.h"

namespace pdabc::dynamics {

struct KmeansSweep {
  Eigen::MatrixXi clusters;  // point by number of clusters, counted from 1
  Vector within;             // sums of squares
  double total = 0.0;
};

// Clusters the rows of `points` once for each of the ascending `counts`, and keeps the best of
// `starts` runs of Hartigan's method.
KmeansSweep sweep_kmeans(const MatrixIn& points, const IndicesIn& counts, Index starts,
                         const Random& random, Runtime& runtime);

}  // namespace pdabc::dynamics
