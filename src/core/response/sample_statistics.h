#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "core/data/cells.h"
#include "core/data/sample_scores.h"
#include "core/response/options.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// The sufficient statistics of the response test. Labels count from 0, and have one entry per
// sample. Matrices are samples by markers.
struct SampleStatistics {
  std::vector<std::uint32_t> condition;
  std::vector<std::uint32_t> context;
  std::vector<std::uint32_t> stratum;    // Each stratum lies within one context.
  std::vector<std::uint32_t> replicate;  // Within its condition and context.

  Eigen::MatrixXd means;      // Adjusted for covariates.
  Eigen::MatrixXd variances;  // Of the cells. 0 for bulk data.
  Eigen::MatrixXd counts;     // Of the cells in which the marker was measured.
  double within_degrees_of_freedom = kInfinity;
  // Bulk means are on the scale of the values or their logs. Otherwise they are rank-based normal
  // scores with variance 1 within samples.
  bool is_bulk = false;
};

// The statistics with only their labels set.
SampleStatistics label_samples(const Cells& cells, const Samples& samples);

// `rows` are in canonical order. Each thread holds one marker in memory at a time.
SampleStatistics compute_sample_statistics(const Cells& cells, const Rows& rows,
                                           const ResponseOptions& options, Runtime& runtime);

}  // namespace pdabc
