#pragma once

#include <Eigen/Core>

#include "core/response/options.h"

namespace pdabc {

// One marker's shifts from a control at the positive doses of one agent.
struct DoseSeries {
  Eigen::ArrayXd doses;
  Eigen::ArrayXd shifts;
  Eigen::ArrayXd variances;       // Of each dose's own samples.
  double control_variance = 0.0;  // Of a control that all doses share.
  double degrees_of_freedom = 0.0;
};

// shift = max_shift * dose^hill / (ec50^hill + dose^hill).
struct HillCurve {
  double max_shift = 0.0;
  double hill = 1.0;
  double ec50 = 0.0;
  // The 95% credible interval of `ec50`. A bound that the doses do not determine is 0 or infinite.
  double ec50_lower = 0.0;
  double ec50_upper = 0.0;
};

// Integrates the posterior over a grid of EC50s and Hill coefficients. `ec50` is the posterior
// median, and the other two parameters are the mode given it.
HillCurve fit_hill_curve(const DoseSeries& series, const ResponseOptions& options);

}  // namespace pdabc
