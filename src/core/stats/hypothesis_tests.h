#pragma once

#include <Eigen/Core>

namespace pdabc {

// Two-sided p-value of Student's t statistic. NaN if `statistic` is NaN.
double compute_t_test_p_value(double statistic, double degrees_of_freedom);

// Benjamini-Hochberg adjustment. NaN entries stay NaN, and do not count as tests.
Eigen::MatrixXd adjust_benjamini_hochberg(Eigen::MatrixXd p_values);

struct ModeratedVariances {
  Eigen::VectorXd variances;
  Eigen::VectorXd degrees_of_freedom;
};

// Moderates variances under a scaled inverse chi-squared prior (Smyth 2004). A few variances say
// little about that prior, so its scale and degrees of freedom are integrated out, and each
// posterior is matched by the mean and variance of its log. `correlation` is that between the
// errors of two entries: it lowers the number of independent entries that inform the prior. An
// entry with 0 degrees of freedom gets the prior's values. At least one entry must have more.
ModeratedVariances moderate_variances(const Eigen::VectorXd& variances,
                                      const Eigen::VectorXd& degrees_of_freedom,
                                      double correlation);

}  // namespace pdabc
