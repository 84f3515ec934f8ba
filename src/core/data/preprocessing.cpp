#include "core/data/preprocessing.h"

#include <cmath>

#include "core/data/bad_events.h"
#include "core/data/completed_cells.h"
#include "core/data/sample_scores.h"
#include "core/stats/cross_products.h"
#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

// Cell size scales every channel. The mean of the auxiliary channels is its proxy, if nearly
// all markers correlate with it: otherwise it could be a cause or an effect of the markers.
bool regress_out_cell_size(const Cells& cells, const Samples& samples, SampleScores& markers,
                           Runtime& runtime) {
  constexpr double kMinCorrelation = 0.1;
  constexpr double kMinCorrelatedFraction = 0.8;
  if (cells.unlearned.empty()) return false;
  const SampleScores others(cells.unlearned, samples, Scale::kRanks, runtime);
  SampleScores size = others.mean();
  const Eigen::ArrayXd correlations = markers.correlations_with(size);
  const auto correlated_count = static_cast<double>((correlations > kMinCorrelation).count());
  if (correlated_count < kMinCorrelatedFraction * static_cast<double>(correlations.size()))
    return false;
  // A few channels may be the pathway's own source. Many must agree among themselves.
  if (others.n_columns() > 1 && size.variance(0) < 1.5 / static_cast<double>(others.n_columns())) {
    return false;
  }
  markers.regress_out(size, runtime);
  return true;
}

void impute_and_correlate(PreprocessedData& data, const Random& random, Runtime& runtime) {
  MatrixXd& residuals = data.residuals;
  Cells cells;
  cells.n_rows = data.samples.rows.size();
  cells.baseline = {0};
  for (Index marker = 0; marker < residuals.cols(); ++marker) {
    cells.markers.push_back({residuals.col(marker).data(), nullptr, 0});
  }
  cells.effects.assign(cells.markers.size(), Effect::kNone);
  const Rows rows = in_order(cells.n_rows);
  const CompletedCells completed(cells, rows, random, runtime);
  data.overlap = completed.overlaps();
  for (std::size_t marker = 0; marker < cells.markers.size(); ++marker) {
    const double* values = completed.cells().markers[marker].values;
    if (values == cells.markers[marker].values) continue;
    std::copy_n(values, cells.n_rows, residuals.col(eigen_index(marker)).data());
  }
  data.correlations = self_products(residuals, rows, runtime);
  to_correlations(data.correlations, data.correlations, runtime);
}

// A marker that most cells lack has larger chance correlations than the model allows for. They
// are attenuated, as if the marker had measurement error.
void attenuate_incomplete_markers(PreprocessedData& data) {
  constexpr double kMaxAttenuatedReliability = 0.8;
  for (Node marker = 0; marker < data.known_noise.size(); ++marker) {
    const double reliability = std::sqrt(data.overlap(marker, marker));
    if (reliability > kMaxAttenuatedReliability) continue;
    data.correlations.row(marker) *= std::sqrt(reliability);
    data.correlations.col(marker) *= std::sqrt(reliability);
    data.correlations(marker, marker) = 1.0;
    data.known_noise(marker) =
        std::min(1.0 - reliability * (1.0 - data.known_noise(marker)), kMinCountingNoiseFraction);
  }
}

void regress_out_nuisance(const Cells& cells, SampleScores& scores, Scale scale, Runtime& runtime,
                          PreprocessedData& data) {
  const Samples& samples = data.samples;
  data.n = samples.count_residual_degrees();
  if (cells.time != nullptr) data.n -= scores.take_out_drift(cells.time, runtime);
  for (const SampleScores& covariate : orthogonalize_covariates(cells, samples, scale, runtime))
    scores.regress_out(covariate, runtime);
  data.has_size_channels = regress_out_cell_size(cells, samples, scores, runtime);
  data.n = std::max(data.n - 2.0 * static_cast<double>(cells.covariates.size()), 1.0);
  scores.standardize(data.n);
  data.known_noise = kMinCountingNoiseFraction * scores.counting_noise();
  data.units = scores.units();
  data.scale = scale;
  data.sample_means = scores.means();
  data.sample_counts = scores.counts();
}

void finish_preprocessing(const Cells& cells, SampleScores scores, Scale scale,
                          const Random& random, Runtime& runtime, PreprocessedData& data) {
  regress_out_nuisance(cells, scores, scale, runtime, data);
  data.residuals = std::move(scores).residuals();
  impute_and_correlate(data, random, runtime);
  attenuate_incomplete_markers(data);
}

}  // namespace

PreprocessedData preprocess_cells(const Cells& cells, const Rows& rows, const Random& random,
                                  Runtime& runtime) {
  if (cells.is_bulk) {
    const Scale scale = select_bulk_scale(cells, Samples(cells, rows), runtime);
    return preprocess_cells(cells, rows, scale, random, runtime);
  }
  PreprocessedData data(Samples(cells, without_copies(cells, rows, runtime)));
  data.duplicate_count = rows.size() - data.samples.rows.size();
  SampleScores scores(cells.markers, data.samples, Scale::kRanks, runtime);
  const Rows inliers = ordinary_cells(scores.residuals());
  data.outlier_count = data.samples.rows.size() - inliers.size();
  data.samples.keep(inliers);
  scores.keep(inliers, runtime);
  finish_preprocessing(cells, std::move(scores), Scale::kRanks, random, runtime, data);
  return data;
}

PreprocessedData preprocess_cells(const Cells& cells, const Rows& rows, Scale scale,
                                  const Random& random, Runtime& runtime) {
  PreprocessedData data(Samples(cells, rows));
  finish_preprocessing(cells, {cells.markers, data.samples, scale, runtime}, scale, random, runtime,
                       data);
  return data;
}

}  // namespace pdabc
