#pragma once

#include <Eigen/Core>

#include "core/response/options.h"

namespace pdabc {

struct SampleVariance {
  double variance = 0.0;
  double degrees_of_freedom = 0.0;
};

// Estimates the between-sample variance of a study without replicates. Each shift is either null,
// with twice that variance plus its sampling variance, or a response that lies well outside that.
// The fraction and the sizes of the responses are integrated out. NaN shifts are skipped.
// `prior_sd` is the prior median of the between-sample standard deviation.
SampleVariance estimate_null_variance(const Eigen::MatrixXd& shifts,
                                      const Eigen::MatrixXd& sampling_variances, double prior_sd,
                                      const ResponseOptions& options);

}  // namespace pdabc
