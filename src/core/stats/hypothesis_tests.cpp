#include "core/stats/hypothesis_tests.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <unsupported/Eigen/SpecialFunctions>
#include <utility>
#include <vector>

#include "core/stats/numbers.h"

namespace pdabc {
namespace {

// Above this, Student's t is normal for every practical purpose.
constexpr double kMaxDegreesOfFreedom = 1e4;

double compute_trigamma(double x) { return Eigen::numext::zeta(2.0, x); }

// The root of an increasing function of a positive number, by bisection on the log scale.
template <typename Function>
double find_positive_root(double lower, double upper, const Function& function) {
  while (upper > lower * (1.0 + 1e-9)) {
    const double middle = std::sqrt(lower) * std::sqrt(upper);
    (function(middle) < 0.0 ? lower : upper) = middle;
  }
  return upper;
}

// The posterior of each log variance, given the prior's degrees of freedom.
struct VariancePosterior {
  double log_evidence = 0.0;
  Eigen::ArrayXd log_scales;
  Eigen::ArrayXd log_variances;  // The variance of the log.
};

// Integrates out the prior's scale by Laplace's method. The likelihood is raised to `power`.
VariancePosterior compute_variance_posterior(const Eigen::ArrayXd& variances,
                                             const Eigen::ArrayXd& degrees, double prior_degrees,
                                             double power) {
  const auto is_known = degrees > 0.0;
  const Eigen::ArrayXd squares = variances * degrees;
  const Eigen::ArrayXd total_degrees = degrees + prior_degrees;
  const auto compute_prior_fractions = [&](double scale) -> Eigen::ArrayXd {
    return prior_degrees * scale / (prior_degrees * scale + squares);
  };
  const double scale = find_positive_root(
      is_known.select(variances, kInfinity).minCoeff(), variances.maxCoeff(), [&](double value) {
        return (total_degrees * compute_prior_fractions(value) - prior_degrees).sum();
      });
  const Eigen::ArrayXd fractions = compute_prior_fractions(scale);
  const Eigen::ArrayXd complements = squares / (prior_degrees * scale + squares);
  const double information = 0.5 * power * (total_degrees * fractions * complements).sum();
  const Eigen::ArrayXd log_likelihoods =
      (0.5 * total_degrees).lgamma() - Eigen::numext::lgamma(0.5 * prior_degrees) +
      0.5 * (prior_degrees * fractions.log() + degrees * complements.log());
  return {power * is_known.select(log_likelihoods, 0.0).sum() - 0.5 * std::log(information),
          ((prior_degrees * scale + squares) / total_degrees).log(),
          (0.5 * total_degrees).unaryExpr(&compute_trigamma) + fractions.square() / information};
}

}  // namespace

double compute_t_test_p_value(double statistic, double degrees_of_freedom) {
  if (std::isnan(statistic)) return statistic;
  const double capped = std::min(degrees_of_freedom, kMaxDegreesOfFreedom);
  return Eigen::numext::betainc(0.5 * capped, 0.5, capped / (capped + statistic * statistic));
}

Eigen::MatrixXd adjust_benjamini_hochberg(Eigen::MatrixXd p_values) {
  std::vector<std::pair<double, Eigen::Index>> sorted;
  for (Eigen::Index i = 0; i < p_values.size(); ++i) {
    if (!std::isnan(p_values(i))) sorted.emplace_back(p_values(i), i);
  }
  std::sort(sorted.begin(), sorted.end());
  double minimum = 1.0;
  for (std::size_t rank = sorted.size(); rank > 0; --rank) {
    const auto [p_value, index] = sorted[rank - 1];
    minimum =
        std::min(minimum, p_value * static_cast<double>(sorted.size()) / static_cast<double>(rank));
    p_values(index) = minimum;
  }
  return p_values;
}

ModeratedVariances moderate_variances(const Eigen::VectorXd& variances,
                                      const Eigen::VectorXd& degrees_of_freedom,
                                      double correlation) {
  // Equally likely degrees of freedom of the prior, from unrelated variances to equal ones.
  constexpr std::array<double, 11> kPriorDegrees{0.05, 0.5,  1.4,  2.7,   4.7, 7.7,
                                                 13.0, 26.0, 90.0, 300.0, 1e4};
  const auto known_count = static_cast<double>((degrees_of_freedom.array() > 0.0).count());
  const double power = 1.0 / (1.0 + (known_count - 1.0) * correlation * correlation);
  Eigen::VectorXd weights(kPriorDegrees.size());
  Eigen::MatrixXd log_scales(variances.size(), weights.size());
  Eigen::MatrixXd log_variances(variances.size(), weights.size());
  for (Eigen::Index i = 0; i < weights.size(); ++i) {
    const VariancePosterior posterior = compute_variance_posterior(
        variances, degrees_of_freedom, kPriorDegrees.at(static_cast<std::size_t>(i)), power);
    weights(i) = posterior.log_evidence;
    log_scales.col(i) = posterior.log_scales;
    log_variances.col(i) = posterior.log_variances;
  }
  weights = (weights.array() - weights.maxCoeff()).exp();
  weights /= weights.sum();
  const Eigen::VectorXd means = log_scales * weights;
  log_variances += (log_scales.colwise() - means).cwiseAbs2();
  const double max_degrees = degrees_of_freedom.sum();
  // The log of a scaled chi-squared variable has the variance trigamma(degrees / 2).
  const auto match_degrees = [&](double log_variance) {
    return find_positive_root(1.0, max_degrees, [&](double degrees) {
      return log_variance - compute_trigamma(0.5 * degrees);
    });
  };
  const Eigen::VectorXd mixture_variances = log_variances * weights;
  return {means.array().exp(),
          mixture_variances.unaryExpr(match_degrees).cwiseMax(degrees_of_freedom)};
}

}  // namespace pdabc
