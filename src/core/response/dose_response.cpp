#include "core/response/dose_response.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stats/numbers.h"

namespace pdabc {
namespace {

// Generalised least squares for the amplitude of a curve of fixed shape.
class AmplitudeFit {
 public:
  explicit AmplitudeFit(const DoseSeries& series)
      : series_(series), weights_(series.variances.inverse()), log_doses_(series.doses.log()) {}

  // The amplitude, and its chi-squared statistic.
  std::pair<double, double> fit(double log_ec50, double hill) const {
    const Eigen::ArrayXd shape = (1.0 + (hill * (log_ec50 - log_doses_)).exp()).inverse();
    const double amplitude = multiply(shape, series_.shifts) / multiply(shape, shape);
    const Eigen::ArrayXd residuals = series_.shifts - amplitude * shape;
    return {amplitude, std::max(multiply(residuals, residuals), 0.0)};
  }

 private:
  // a' inverse(V) b, where V is diagonal plus the control's variance in every entry.
  double multiply(const Eigen::ArrayXd& a, const Eigen::ArrayXd& b) const {
    const double shared = series_.control_variance;
    return (a * weights_ * b).sum() -
           shared * (a * weights_).sum() * (b * weights_).sum() / (1.0 + shared * weights_.sum());
  }

  const DoseSeries& series_;
  Eigen::ArrayXd weights_;
  Eigen::ArrayXd log_doses_;
};

// The fractional grid index at which the cumulative mass reaches `probability`.
double find_grid_quantile(const Eigen::ArrayXd& masses, double probability) {
  double remaining = probability * masses.sum();
  Eigen::Index index = 0;
  for (; index + 1 < masses.size() && remaining > masses(index); ++index)
    remaining -= masses(index);
  return static_cast<double>(index) - 0.5 + remaining / masses(index);
}

}  // namespace

HillCurve fit_hill_curve(const DoseSeries& series, const ResponseOptions& options) {
  // The grid extends this far beyond the doses, in natural-log units.
  constexpr double kMargin = 2.5;
  const double start = std::log(series.doses.minCoeff()) - kMargin;
  const Eigen::ArrayXd log_ec50s =
      Eigen::ArrayXd::LinSpaced(160, start, std::log(series.doses.maxCoeff()) + kMargin);
  const Eigen::ArrayXd log_hills = Eigen::ArrayXd::LinSpaced(21, -1.5, 1.5);
  const AmplitudeFit amplitude_fit(series);
  // A multivariate t likelihood allows for estimated variances and for misfit of the curve.
  const double degrees = std::min(series.degrees_of_freedom, options.max_degrees_of_freedom);
  const auto compute_posterior = [&](double log_ec50) {
    Eigen::ArrayXd densities = -0.5 * (log_hills / options.hill_log_sd).square();
    for (Eigen::Index i = 0; i < log_hills.size(); ++i) {
      densities(i) -=
          0.5 * (degrees + static_cast<double>(series.doses.size()) - 1.0) *
          std::log1p(amplitude_fit.fit(log_ec50, std::exp(log_hills(i))).second / degrees);
    }
    return densities;
  };
  Eigen::ArrayXXd posterior(log_hills.size(), log_ec50s.size());
  for (Eigen::Index i = 0; i < log_ec50s.size(); ++i)
    posterior.col(i) = compute_posterior(log_ec50s(i));
  const Eigen::ArrayXd masses = (posterior - posterior.maxCoeff()).exp().colwise().sum();
  const auto find_ec50 = [&](double probability) {
    return std::exp(start + (log_ec50s(1) - start) * find_grid_quantile(masses, probability));
  };

  HillCurve curve;
  curve.ec50 = find_ec50(0.5);
  // The 95% profile-likelihood threshold, as a ratio of densities.
  const double threshold = std::exp(-1.92) * masses.maxCoeff();
  curve.ec50_lower = masses(0) > threshold ? 0.0 : find_ec50(0.025);
  curve.ec50_upper = masses(masses.size() - 1) > threshold ? kInfinity : find_ec50(0.975);
  Eigen::Index mode = 0;
  compute_posterior(std::log(curve.ec50)).maxCoeff(&mode);
  curve.hill = std::exp(log_hills(mode));
  curve.max_shift = amplitude_fit.fit(std::log(curve.ec50), curve.hill).first;
  return curve;
}

}  // namespace pdabc
