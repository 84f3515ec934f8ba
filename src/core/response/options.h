#pragma once

#include <cstddef>

namespace pdabc {

// Tuning constants of the response test. "SD" is the standard deviation of cells within a sample.
struct ResponseOptions {
  // False discovery rate of the calls, over all contrasts and markers.
  double false_discovery_rate = 0.05;
  // Cells per sample, on average, above which the largest samples are subsampled.
  std::size_t max_cells_per_sample = 10000;
  // Without replicates: median of the log-normal prior of the between-sample deviation, in SD.
  double prior_sample_sd = 0.1;
  // Standard deviation of that prior, in natural-log units.
  double prior_sample_log_sd = 1.0;
  // Without replicates: range of the degrees of freedom of the between-sample variance. The upper
  // bound allows for markers whose variances differ.
  double min_degrees_of_freedom = 4.0;
  double max_degrees_of_freedom = 20.0;
  // Standard errors by which a sibling agent must fall short of a response to contradict it.
  double contradiction_z_score = 3.0;
  // Standard deviation of the log-normal prior of the Hill coefficient, in natural-log units.
  double hill_log_sd = 0.5;
};

}  // namespace pdabc
