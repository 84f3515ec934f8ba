#include "core/response/empirical_null.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/stats/densities.h"

namespace pdabc {
namespace {

// Responses lie at a geometric series of sizes, in standard deviations of a null shift. A density
// that peaked at 0 would absorb null shifts, and the null's variance would be underestimated.
constexpr int kSizeCount = 9;
constexpr double kMinSize = 2.5;
constexpr double kSizeRatio = 1.6;
constexpr int kProfileCount = 10;
using Sizes = Eigen::Array<double, kSizeCount, 1>;

// Quadrature nodes: each row is a distribution over the sizes, with its own centre and width.
Eigen::Matrix<double, kProfileCount, kSizeCount> make_size_profiles() {
  Eigen::Matrix<double, kProfileCount, kSizeCount> profiles;
  Eigen::Index row = 0;
  for (const double centre : {0.0, 1.0, 2.0, 3.0, 5.0}) {
    for (const double width : {0.8, 2.5}) {
      for (int i = 0; i < kSizeCount; ++i)
        profiles(row, i) = compute_t4_density(i - centre, width * width);
      profiles.row(row) /= profiles.row(row).sum();
      ++row;
    }
  }
  return profiles;
}

// The density of a standardised shift under each size. The last has a heavy tail, for any outlier.
Sizes compute_size_densities(double z_score) {
  Sizes densities;
  double size = kMinSize;
  for (int i = 0; i + 1 < kSizeCount; ++i) {
    // Each size varies by a quarter, which fills the gaps between them.
    const double variance = 1.0 + size * size / 16.0;
    densities(i) = 0.5 * (compute_normal_density(z_score - size, variance) +
                          compute_normal_density(z_score + size, variance));
    size *= kSizeRatio;
  }
  densities(kSizeCount - 1) = compute_t4_density(z_score, size * size);
  return densities;
}

// The log marginal likelihood of one between-sample variance.
double compute_mixture_log_likelihood(const std::vector<std::pair<double, double>>& shifts,
                                      double sample_variance) {
  // Quadrature nodes: the fraction of shifts that are responses.
  constexpr std::array<double, 7> kFractions{0.01, 0.04, 0.1, 0.2, 0.35, 0.5, 0.7};
  const auto profiles = make_size_profiles();
  Eigen::ArrayXXd logs = Eigen::ArrayXXd::Zero(kProfileCount, kFractions.size());
  // Many small responses cannot be told from a wider null, and are taken as one.
  constexpr double kMaxSmallFraction = 1.0 / 3.0;
  const Eigen::ArrayXXd small_fractions = profiles.leftCols<2>().rowwise().sum() *
                                          Eigen::RowVectorXd::Map(kFractions.data(), logs.cols());
  logs = (small_fractions > kMaxSmallFraction).select(-kInfinity, logs);
  double log_jacobian = 0.0;
  for (const auto& [shift, sampling_variance] : shifts) {
    const double sd = std::sqrt(sampling_variance + 2.0 * sample_variance);
    const double null_density = compute_normal_density(shift / sd, 1.0);
    const Eigen::Array<double, kProfileCount, 1> densities =
        profiles.lazyProduct(compute_size_densities(shift / sd).matrix());
    Eigen::Index column = 0;
    for (const double fraction : kFractions)
      logs.col(column++) += ((1.0 - fraction) * null_density + fraction * densities).log();
    log_jacobian -= std::log(sd);
  }
  return log_jacobian + logs.maxCoeff() + std::log((logs - logs.maxCoeff()).exp().sum());
}

}  // namespace

SampleVariance estimate_null_variance(const Eigen::MatrixXd& shifts,
                                      const Eigen::MatrixXd& sampling_variances, double prior_sd,
                                      const ResponseOptions& options) {
  // More shifts than this would not change the estimate.
  constexpr std::size_t kMaxShiftCount = 1000;
  std::vector<std::pair<double, double>> all;
  for (Eigen::Index i = 0; i < shifts.size(); ++i) {
    if (!std::isnan(shifts(i))) all.emplace_back(std::abs(shifts(i)), sampling_variances(i));
  }
  std::sort(all.begin(), all.end());
  std::vector<std::pair<double, double>> quantiles;
  const std::size_t stride = all.size() / kMaxShiftCount + 1;
  for (std::size_t i = stride / 2; i < all.size(); i += stride) quantiles.push_back(all[i]);

  const Eigen::ArrayXd log_ratios = Eigen::ArrayXd::LinSpaced(57, -4.0, 3.0);
  Eigen::ArrayXd posterior = -0.5 * (log_ratios / options.prior_sample_log_sd).square();
  for (Eigen::Index i = 0; i < posterior.size(); ++i) {
    posterior(i) +=
        compute_mixture_log_likelihood(quantiles, std::pow(prior_sd * std::exp(log_ratios(i)), 2));
  }
  posterior = (posterior - posterior.maxCoeff()).exp();
  posterior /= posterior.sum();
  const double mean = (posterior * log_ratios).sum();
  // The log of a standard deviation has a variance of 1 / (2 * degrees of freedom).
  const double degrees_of_freedom = 0.5 / (posterior * (log_ratios - mean).square()).sum();
  return {std::pow(prior_sd * std::exp(mean), 2),
          std::clamp(degrees_of_freedom, options.min_degrees_of_freedom,
                     options.max_degrees_of_freedom)};
}

}  // namespace pdabc
