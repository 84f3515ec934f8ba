#include "core/response/response_table.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/response/empirical_null.h"
#include "core/response/replicates.h"
#include "core/stats/eigen_index.h"
#include "core/stats/hypothesis_tests.h"
#include "core/stats/quantile.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Inverse-variance weights, scaled to a mean of 1 over the measured replicates. An infinite
// `sample_variance` makes them equal.
VectorXd compute_replicate_weights(const ReplicateMeans& replicates, double sample_variance) {
  const auto is_measured = replicates.counts.array() > 0.0;
  const VectorXd weights = is_measured.select(
      (replicates.sampling_variances.array() + sample_variance).max(1e-250).min(1e250).inverse(),
      0.0);
  return is_measured.any() ? weights * (static_cast<double>(is_measured.count()) / weights.sum())
                           : weights;
}

// The sum of the `values` in each replicate's group.
VectorXd sum_within_groups(const VectorXd& values, const TwoWayModel::Levels& groups) {
  VectorXd sums = VectorXd::Zero(values.size());
  for (std::uint32_t i = 0; i < groups.size(); ++i) sums(groups[i]) += values(i);
  VectorXd totals(values.size());
  for (std::uint32_t i = 0; i < groups.size(); ++i) totals(i) = sums(groups[i]);
  return totals;
}

// One minus each replicate's leverage, exact for balanced designs. 0 if it was not measured.
VectorXd compute_residual_fractions(const VectorXd& weights, const TwoWayModel::Levels& treatments,
                                    const TwoWayModel::Levels& blocks) {
  const Eigen::ArrayXd own = weights;
  return (own > 0.0).select((1.0 - own / sum_within_groups(weights, treatments).array()) *
                                (1.0 - own / sum_within_groups(weights, blocks).array()),
                            0.0);
}

// One marker's weighted fit of treatments and blocks. Variances are those of a replicate of
// weight 1.
struct MarkerFit {
  MarkerFit(const ReplicateDesign& design, const ReplicateMeans& replicates, double sample_variance)
      : weights(compute_replicate_weights(replicates, sample_variance)),
        residual_fractions(
            compute_residual_fractions(weights, design.treatments, replicates.blocks)),
        model(design.treatments, replicates.blocks, weights),
        fit(model.fit(replicates.means)),
        degrees_of_freedom(model.get_residual_degrees_of_freedom()),
        variance(weights.dot(fit.residuals.cwiseAbs2()) / std::max(degrees_of_freedom, 1.0)) {
    // Each replicate counts as much as it does in `variance`.
    const VectorXd influences =
        degrees_of_freedom > 0.0 ? residual_fractions : weights.cwiseSign().eval();
    sampling_variance = influences.dot(weights.cwiseProduct(replicates.sampling_variances)) /
                        std::max(influences.sum(), 1e-12);
  }

  VectorXd weights;
  VectorXd residual_fractions;
  TwoWayModel model;
  TwoWayModel::Fit fit;
  double degrees_of_freedom;
  double variance;
  double sampling_variance = 0.0;
};

// Median absolute deviation, scaled to the standard deviation of a normal distribution.
double compute_robust_sd(const ReplicateMeans& replicates) {
  constexpr double kNormalMad = 0.6745;
  std::vector<double> values;
  for (Index i = 0; i < replicates.means.size(); ++i) {
    if (replicates.counts(i) > 0.0) values.push_back(replicates.means(i));
  }
  if (values.empty()) return 0.0;
  const double median = quantile(values, 0.5);
  for (double& value : values) value = -std::abs(value - median);
  return -quantile(values, 0.5) / kNormalMad;
}

class ResponseEstimator {
 public:
  ResponseEstimator(const SampleStatistics& statistics, const std::vector<std::uint32_t>& controls,
                    const ResponseOptions& options, Runtime& runtime)
      : statistics_(statistics), options_(options), runtime_(runtime), design_(statistics) {
    for (const auto& [labels, treatment] : design_.treatment_indices) {
      const auto [condition, context] = labels;
      const auto control = design_.treatment_indices.find({controls[condition], context});
      if (control == design_.treatment_indices.end() || control->second == treatment) continue;
      table_.contrasts.push_back({condition, controls[condition], context});
      treatment_pairs_.emplace_back(treatment, control->second);
    }
  }

  ResponseTable estimate() && {
    runtime_.plan(2 * static_cast<std::size_t>(statistics_.means.cols()));
    // An unweighted fit estimates the between-sample variances that weight the final one.
    fit_markers(VectorXd::Constant(statistics_.means.cols(), kInfinity));
    fit_markers(estimate_sample_variances());
    table_.has_replicates = residual_degrees_.sum() > 0.0;
    table_.has_replicates ? apply_moderated_variances() : apply_empirical_null();
    compute_control_fractions();
    call_responses(options_, table_, runtime_);
    return std::move(table_);
  }

 private:
  // Fills the shifts, and the standard errors for a variance of 1.
  void fit_markers(const VectorXd& sample_variances) {
    const Index marker_count = statistics_.means.cols();
    table_.shifts.resize(eigen_index(table_.contrasts.size()), marker_count);
    table_.standard_errors.resizeLike(table_.shifts);
    squared_deviations_.resize(eigen_index(design_.treatments.size()), marker_count);
    unit_residuals_.setZero(squared_deviations_.rows(), marker_count);
    for (VectorXd* vector : {&variances_, &sampling_variances_, &residual_degrees_, &robust_sds_})
      vector->setZero(marker_count);
    runtime_.parallel_for(static_cast<std::size_t>(marker_count),
                          [&](std::size_t marker, std::size_t /*worker*/) {
                            fit_marker(eigen_index(marker), sample_variances(eigen_index(marker)));
                            runtime_.advance();
                          });
  }

  void fit_marker(Index marker, double sample_variance) {
    const ReplicateMeans replicates = design_.compute_means(marker);
    const MarkerFit fit(design_, replicates, sample_variance);
    for (std::uint32_t i = 0; i < treatment_pairs_.size(); ++i) {
      const auto [treatment, control] = treatment_pairs_[i];
      const double variance = fit.model.compute_contrast_variance(treatment, control);
      table_.standard_errors(i, marker) = std::sqrt(variance);
      table_.shifts(i, marker) =
          std::isnan(variance) ? kNaN
                               : fit.fit.first_effects(treatment) - fit.fit.first_effects(control);
    }
    variances_(marker) = fit.variance;
    sampling_variances_(marker) = fit.sampling_variance;
    // Replicates that agree to rounding error are copies, or the marker is constant.
    const double rounding_variance = 1e-20 * replicates.means.squaredNorm();
    residual_degrees_(marker) = fit.variance > rounding_variance ? fit.degrees_of_freedom : 0.0;
    if (statistics_.is_bulk) robust_sds_(marker) = compute_robust_sd(replicates);
    const VectorXd residuals = fit.weights.cwiseSqrt().cwiseProduct(fit.fit.residuals);
    if (residual_degrees_(marker) > 0.0) unit_residuals_.col(marker) = residuals.normalized();
    // A replicate can be an outlier only among three or more.
    const VectorXd replicate_counts =
        sum_within_groups(fit.weights.cwiseSign(), design_.treatments);
    squared_deviations_.col(marker) =
        (replicate_counts.array() >= 3.0 && fit.residual_fractions.array() > 0.0)
            .select(residuals.cwiseAbs2().cwiseQuotient(fit.residual_fractions), 0.0);
  }

  // Staining and handling move all markers of a well together, which shows as a mean correlation
  // between their residuals.
  ModeratedVariances moderate_marker_variances() const {
    const auto count = static_cast<double>((residual_degrees_.array() > 0.0).count());
    const double correlation = (unit_residuals_.rowwise().sum().squaredNorm() - count) /
                               std::max(count * (count - 1.0), 1.0);
    return moderate_variances(variances_, residual_degrees_, std::max(correlation, 0.0));
  }

  // Per marker, the variance between samples beyond the sampling of cells. It is at least half its
  // standard error, since an estimate of 0 would trust a large sample too much.
  VectorXd estimate_sample_variances() const {
    if (residual_degrees_.sum() == 0.0) return VectorXd::Zero(variances_.size());
    const auto [variances, degrees] = moderate_marker_variances();
    const VectorXd floors = variances.array() * (0.5 / degrees.array()).sqrt();
    return (variances - sampling_variances_).cwiseMax(floors);
  }

  void apply_moderated_variances() {
    const ModeratedVariances moderated = moderate_marker_variances();
    find_discordant_replicates(moderated);
    table_.standard_errors *= moderated.variances.cwiseSqrt().asDiagonal();
    table_.degrees_of_freedom =
        moderated.degrees_of_freedom.transpose().replicate(table_.shifts.rows(), 1);
    table_.sample_sd = std::sqrt(std::max((moderated.variances - sampling_variances_).mean(), 0.0));
    if (!statistics_.is_bulk) return;
    const VectorXd inverse_units = moderated.variances.cwiseSqrt().cwiseInverse();
    table_.shifts *= inverse_units.asDiagonal();
    table_.standard_errors *= inverse_units.asDiagonal();
    table_.sample_sd = 1.0;
  }

  void apply_empirical_null() {
    if (statistics_.is_bulk) {
      const VectorXd inverse_units =
          (robust_sds_.array() > 0.0).select(robust_sds_.cwiseInverse(), kNaN);
      table_.shifts *= inverse_units.asDiagonal();
    }
    const Eigen::ArrayXXd sampling =
        table_.standard_errors.cwiseAbs2() * sampling_variances_.asDiagonal();
    const SampleVariance null = estimate_null_variance(
        table_.shifts, sampling, statistics_.is_bulk ? 1.0 : options_.prior_sample_sd, options_);
    const double between = 2.0 * null.variance;
    table_.sample_sd = std::sqrt(null.variance);
    table_.standard_errors = (sampling + between).sqrt();
    // Satterthwaite's approximation.
    table_.degrees_of_freedom =
        (sampling + between).square() / (sampling.square() / statistics_.within_degrees_of_freedom +
                                         between * between / null.degrees_of_freedom);
  }

  // An externally studentised residual per replicate and marker, with Bonferroni's adjustment. One
  // outlier displaces its siblings too, so each treatment reports its largest.
  void find_discordant_replicates(const ModeratedVariances& moderated) {
    const auto test_count = static_cast<double>((squared_deviations_.array() > 0.0).count());
    std::map<std::uint32_t, std::pair<double, DiscordantReplicate>> outliers;
    for (Index marker = 0; marker < squared_deviations_.cols(); ++marker) {
      const double degrees = moderated.degrees_of_freedom(marker);
      for (std::uint32_t i = 0; i < design_.treatments.size() && degrees > 2.0; ++i) {
        const double ratio = squared_deviations_(i, marker) / moderated.variances(marker);
        const double statistic =
            std::sqrt(ratio * (degrees - 1.0) / std::max(degrees - ratio, 1.0));
        if (statistic < options_.contradiction_z_score ||
            compute_t_test_p_value(statistic, degrees - 1.0) * test_count >
                options_.false_discovery_rate)
          continue;
        auto& [largest, outlier] = outliers[design_.treatments[i]];
        if (statistic <= largest) continue;
        const std::uint32_t sample = design_.first_samples[i];
        largest = statistic;
        outlier = {statistics_.condition[sample], statistics_.replicate[sample],
                   static_cast<std::uint32_t>(marker)};
      }
    }
    for (const auto& [treatment, outlier] : outliers) table_.discordant.push_back(outlier.second);
  }

  void compute_control_fractions() {
    Index marker = 0;
    statistics_.counts.colwise().sum().maxCoeff(&marker);
    const VectorXd weights =
        compute_replicate_weights(design_.compute_means(marker), std::pow(table_.sample_sd, 2));
    VectorXd totals = VectorXd::Constant(weights.size(), 1e-12);
    for (std::uint32_t i = 0; i < design_.treatments.size(); ++i)
      totals(design_.treatments[i]) += weights(i);
    table_.control_fractions.resize(table_.shifts.rows());
    for (std::uint32_t i = 0; i < treatment_pairs_.size(); ++i) {
      const auto [treatment, control] = treatment_pairs_[i];
      table_.control_fractions(i) = totals(treatment) / (totals(treatment) + totals(control));
    }
  }

  const SampleStatistics& statistics_;
  const ResponseOptions& options_;
  Runtime& runtime_;
  ReplicateDesign design_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> treatment_pairs_;  // Per contrast.
  ResponseTable table_;
  // Per marker.
  VectorXd variances_;
  VectorXd sampling_variances_;
  VectorXd residual_degrees_;
  VectorXd robust_sds_;
  // Replicates by markers: weighted residuals with a norm of 1, and their squares over their
  // variance factors.
  MatrixXd unit_residuals_;
  MatrixXd squared_deviations_;
};

}  // namespace

ResponseTable estimate_responses(const SampleStatistics& statistics,
                                 const std::vector<std::uint32_t>& controls,
                                 const ResponseOptions& options, Runtime& runtime) {
  return ResponseEstimator(statistics, controls, options, runtime).estimate();
}

void call_responses(const ResponseOptions& options, ResponseTable& table, Runtime& runtime) {
  MatrixXd p_values = table.shifts.cwiseQuotient(table.standard_errors);
  runtime.parallel_for(
      static_cast<std::size_t>(p_values.cols()), [&](std::size_t task, std::size_t /*worker*/) {
        const Index marker = eigen_index(task);
        for (Index i = 0; i < p_values.rows(); ++i) {
          p_values(i, marker) =
              compute_t_test_p_value(p_values(i, marker), table.degrees_of_freedom(i, marker));
        }
      });
  table.adjusted_p_values = adjust_benjamini_hochberg(std::move(p_values));
  table.is_significant = table.adjusted_p_values.array() <= options.false_discovery_rate;
}

}  // namespace pdabc
