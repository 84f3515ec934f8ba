#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <vector>

#include "core/data/cells.h"
#include "core/graph/dag.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// The correlations of the markers over some cells, with contexts and covariates taken out.
struct Correlations {
  std::vector<double> matrix;
  std::vector<double> variances;
  double n = 0.0;  // Cells, less the degrees of freedom that nuisance took.
};

// What the Gaussian score needs. A targeted marker has correlations of its own, over the cells in
// which it was left alone.
struct Moments {
  // Without candidates, each holds all markers and the first is over all cells. With candidates,
  // each marker has one that holds its scope.
  std::vector<Correlations> sets;
  std::vector<std::size_t> set_of_marker;

  const Correlations& of(std::size_t marker) const { return sets[set_of_marker[marker]]; }
};

// `cells` has no missing value in `rows`.
Moments compute_moments(const Cells& cells, const Rows& rows, Runtime& runtime,
                        const Dag& candidates = {});

}  // namespace pdabc
