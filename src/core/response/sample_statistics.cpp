#include "core/response/sample_statistics.h"

#include <algorithm>
#include <utility>

#include "core/stats/eigen_index.h"
#include "core/stats/group_means.h"

namespace pdabc {
namespace {

Rows subsample_large_samples(const Cells& cells, const Rows& rows, std::size_t cells_per_sample) {
  const std::vector<Rows> samples = Groups(cells, rows, Groups::kSamples).split();
  Random random(0);
  Rows drawn = draw_rows(samples, 1.0, cells_per_sample * samples.size(), random);
  for (Row& index : drawn) index = rows[index];
  return drawn;
}

void store_bulk_marker(const SampleScores& scores, const Samples& samples, Eigen::Index marker,
                       SampleStatistics& statistics) {
  for (Row i = 0; i < samples.rows.size(); ++i) {
    const std::uint32_t sample = samples.of_place[i];
    statistics.counts(sample, marker) = scores.counts()(sample, 0);
    if (scores.counts()(sample, 0) == 0.0) continue;
    statistics.means(sample, marker) =
        (scores.means()(sample, 0) + scores.residuals()(i, 0)) * scores.units()(0);
  }
}

void store_cell_marker(const SampleScores& scores, const Samples& samples, Eigen::Index marker,
                       SampleStatistics& statistics) {
  const GroupMeans squares(scores.residuals().col(0).cwiseAbs2(), samples.of_place.data(),
                           statistics.means.rows());
  statistics.means.col(marker) = scores.means().col(0);
  statistics.counts.col(marker) = scores.counts().col(0);
  // A small sample of a mostly-zero marker underestimates its variance, so the pooled variance is a
  // lower bound.
  statistics.variances.col(marker) = squares.means.cwiseMax(1.0);
}

}  // namespace

SampleStatistics label_samples(const Cells& cells, const Samples& samples) {
  SampleStatistics statistics;
  for (const Row row : samples.first_rows) {
    statistics.condition.push_back(static_cast<std::uint32_t>(cells.condition[row]));
    statistics.context.push_back(static_cast<std::uint32_t>(cells.context[row]));
    statistics.stratum.push_back(static_cast<std::uint32_t>(cells.block[row]));
    statistics.replicate.push_back(static_cast<std::uint32_t>(cells.replicate[row]));
  }
  statistics.is_bulk = cells.is_bulk;
  return statistics;
}

SampleStatistics compute_sample_statistics(const Cells& cells, const Rows& rows,
                                           const ResponseOptions& options, Runtime& runtime) {
  const Samples samples(cells, subsample_large_samples(cells, rows, options.max_cells_per_sample));
  SampleStatistics statistics = label_samples(cells, samples);
  statistics.means.setZero(eigen_index(samples.count()), eigen_index(cells.markers.size()));
  statistics.variances = statistics.counts = statistics.means;

  const Scale scale = cells.is_bulk ? select_bulk_scale(cells, samples, runtime) : Scale::kRanks;
  const std::vector<SampleScores> covariates =
      orthogonalize_covariates(cells, samples, scale, runtime);
  const double degrees_of_freedom =
      std::max(samples.count_residual_degrees() - static_cast<double>(covariates.size()), 1.0);
  if (!cells.is_bulk) statistics.within_degrees_of_freedom = degrees_of_freedom;
  runtime.plan(cells.markers.size());
  runtime.parallel_for(cells.markers.size(), [&](std::size_t marker, std::size_t /*worker*/) {
    runtime.advance();
    SampleScores scores({cells.markers[marker]}, samples, scale, runtime);
    for (const SampleScores& covariate : covariates) scores.regress_out(covariate, runtime);
    if (cells.is_bulk) return store_bulk_marker(scores, samples, eigen_index(marker), statistics);
    scores.standardize(degrees_of_freedom);
    store_cell_marker(scores, samples, eigen_index(marker), statistics);
  });
  return statistics;
}

}  // namespace pdabc
