#include "core/response/gene_statistics.h"

#include <algorithm>
#include <cmath>

#include "core/stats/eigen_index.h"

namespace pdabc {

CellLayout compute_cell_layout(const Cells& cells, Runtime& runtime) {
  const Samples samples(cells, in_order(cells.n_rows));
  CellLayout layout;
  layout.samples = label_samples(cells, samples);
  layout.sample_indices = samples.of_place;
  layout.cell_counts.setZero(eigen_index(samples.count()));
  for (const std::uint32_t sample : samples.of_place) ++layout.cell_counts(sample);
  const std::vector<SampleScores> covariates =
      orthogonalize_covariates(cells, samples, Scale::kRanks, runtime);
  layout.covariates.setZero(std::max<Eigen::Index>(eigen_index(covariates.size()), 2),
                            eigen_index(cells.n_rows));
  layout.covariate_means.setZero(eigen_index(samples.count()), layout.covariates.rows());
  layout.samples.within_degrees_of_freedom =
      std::max(samples.count_residual_degrees() - static_cast<double>(covariates.size()), 1.0);
  for (std::size_t i = 0; i < covariates.size(); ++i) {
    // What remains of a collinear covariate is rounding error.
    if (covariates[i].variance(0) < 1e-12) continue;
    const double norm = covariates[i].residuals().norm();
    layout.covariates.row(eigen_index(i)) = covariates[i].residuals().col(0).transpose() / norm;
    layout.covariate_means.col(eigen_index(i)) = covariates[i].means().col(0) / norm;
  }
  return layout;
}

SampleStatistics compute_gene_statistics(const CellLayout& layout, const GeneSums& sums,
                                         Runtime& runtime) {
  const auto counts = layout.cell_counts.array();
  SampleStatistics statistics = layout.samples;
  statistics.means.setZero(counts.size(), sums.values.cols());
  statistics.variances = statistics.counts = statistics.means;
  const auto gene_count = static_cast<std::size_t>(sums.values.cols());
  runtime.parallel_for(gene_count, [&](std::size_t task, std::size_t /*worker*/) {
    const Eigen::Index gene = eigen_index(task);
    const Eigen::VectorXd means = sums.values.col(gene).array() / counts;
    const Eigen::ArrayXd within = sums.squares.col(gene).array() - counts * means.array().square();
    const auto slopes = sums.products.col(gene);
    const double residual = within.sum() - slopes.squaredNorm();
    if (!(residual > 1e-10 * sums.squares.col(gene).sum())) return;
    statistics.means.col(gene) = (means - layout.covariate_means * slopes) /
                                 std::sqrt(residual / statistics.within_degrees_of_freedom);
    statistics.counts.col(gene) = counts;
    // The covariates explain the same fraction of each sample's variance. As for markers, the
    // pooled variance is a lower bound.
    statistics.variances.col(gene) =
        (within / counts * (statistics.within_degrees_of_freedom / within.sum())).max(1.0);
  });
  return statistics;
}

}  // namespace pdabc
