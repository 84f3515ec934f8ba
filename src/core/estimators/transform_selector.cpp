#include "core/estimators/transform_selector.h"

#include <cmath>

#include "core/score/score.h"
#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/quantile.h"
#include "core/stats/ranks.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kMaxTransformRows = 2000;
constexpr std::size_t kMaxTransformMarkers = 128;
constexpr std::size_t kCellsPerMarker = 4;
constexpr Index kMaxResponseCount = 24;
constexpr double kExactResidual = 0.03;
constexpr double kMinTransformGain = 0.005;

MatrixXd compute_precision(const PreprocessedData& data) {
  const MatrixXd identity = MatrixXd::Identity(data.residuals.cols(), data.residuals.cols());
  return solve_positive_definite(data.correlations + 1e-12 * identity, identity);
}

// The median fraction of a marker's variance that the others leave.
double compute_median_residual(const PreprocessedData& data) {
  const VectorXd inflation = compute_precision(data).diagonal();
  return 1.0 / quantile({inflation.data(), inflation.data() + inflation.size()}, 0.5);
}

// Whether no marker's residual depends on the square or cube of its value, beyond chance.
bool is_linear(const PreprocessedData& data) {
  const MatrixXd precision = compute_precision(data);
  double statistic = 0.0;
  for (Index marker = 0; marker < precision.cols(); ++marker) {
    const Eigen::ArrayXd residuals =
        data.residuals * precision.col(marker) / precision(marker, marker);
    const Eigen::ArrayXd fitted = data.residuals.col(marker).array() - residuals;
    for (const int power : {2, 3}) {
      Eigen::ArrayXd term = fitted.pow(power);
      term -= term.mean() + fitted * (term * fitted).sum() / fitted.square().sum();
      statistic += std::pow((term * residuals).sum(), 2) / (term * residuals).square().sum();
    }
  }
  // Chance gives 2 per marker.
  return statistic < 6.0 * static_cast<double>(precision.cols()) + 10.0;
}

Rows draw_transform_rows(const Rows& rows) {
  Random random(0);
  return draw_rows({rows}, 1.0, kMaxTransformRows, random);
}

// A few bright cells can make raw values correlate closely, so predictions are judged by their
// ranks.
double compute_ranked_fit(const PreprocessedData& data, const Runtime& runtime) {
  const MatrixXd precision = compute_precision(data);
  const Rows indices = in_order(data.samples.rows.size());
  const std::vector<double> quantiles = normal_scores(indices.size());
  const auto scored = [&](VectorXd values) {
    Ranking(
        indices, [&](Row index) { return values(index); }, runtime)
        .assign(quantiles, values.data());
    return values.normalized().eval();
  };
  const Index count = std::min(kMaxResponseCount, precision.cols());
  double fit = 0.0;
  for (Index i = 0; i < count; ++i) {
    const Index marker = i * precision.cols() / count;
    const VectorXd own = data.residuals.col(marker);
    const VectorXd error = data.residuals * precision.col(marker) / precision(marker, marker);
    fit -= 0.5 * std::log(1.0 + 1e-6 - std::pow(scored(own).dot(scored(own - error)), 2));
  }
  return fit / static_cast<double>(count);
}

}  // namespace

TransformSelector::TransformSelector(const Cells& cells, const Rows& rows, Runtime& runtime)
    : cells_(cells),
      rows_(draw_transform_rows(rows)),
      runtime_(runtime),
      is_positive_(
          std::all_of(cells.markers.begin(), cells.markers.end(), [&](const Marker& marker) {
            return std::none_of(rows.begin(), rows.end(),
                                [&](Row row) { return marker[row] <= 0.0; });
          })) {
  const std::size_t max_count = std::max<std::size_t>(2, rows_.size() / kCellsPerMarker);
  cells_.markers.resize(std::min({cells.markers.size(), kMaxTransformMarkers, max_count}));
  cells_.unlearned.clear();
  on_ranks_.emplace(preprocess(Scale::kRanks));
}

PreprocessedData TransformSelector::preprocess(Scale scale) const {
  return preprocess_cells(cells_, rows_, scale, Random(0), runtime_);
}

TransformFit TransformSelector::fit(Scale scale) const {
  const PreprocessedData other = preprocess(scale);
  const Eigen::ArrayXd inflation = compute_precision(other).diagonal();
  double log_likelihood_gain =
      0.5 * (inflation / compute_precision(*on_ranks_).diagonal().array()).log().mean();
  if (log_likelihood_gain > 0.0)
    log_likelihood_gain =
        std::min(log_likelihood_gain,
                 compute_ranked_fit(other, runtime_) - compute_ranked_fit(*on_ranks_, runtime_));
  const bool is_close = compute_median_residual(other) < kExactResidual;
  return {scale, std::isnan(log_likelihood_gain) ? -kInfinity : log_likelihood_gain,
          is_close && log_likelihood_gain > get_gain_threshold()};
}

double TransformSelector::get_gain_threshold() const {
  return kMinTransformGain + 10.0 / static_cast<double>(rows_.size());
}

Scale TransformSelector::select_scale() const {
  TransformFit best{Scale::kRanks, 0.0, false};
  // Ranks blur such a system only so far.
  if (!(compute_median_residual(*on_ranks_) < 4.0 * kExactResidual)) return best.scale;
  for (const Scale scale : {Scale::kValues, Scale::kLogs}) {
    if (scale == Scale::kLogs && !is_positive_) break;
    const TransformFit other = fit(scale);
    if (other.is_near_deterministic && is_linear(preprocess(scale)) &&
        other.log_likelihood_gain > best.log_likelihood_gain)
      best = other;
  }
  return best.scale;
}

PreprocessedData preprocess_on_best_scale(const Cells& cells, const Rows& rows, Runtime& runtime) {
  const Scale scale =
      cells.is_bulk ? Scale::kRanks : TransformSelector(cells, rows, runtime).select_scale();
  return scale == Scale::kRanks ? preprocess_cells(cells, rows, Random(0), runtime)
                                : preprocess_cells(cells, rows, scale, Random(0), runtime);
}

}  // namespace pdabc
