#include "core/data/sample_scores.h"

#include <cmath>
#include <map>

#include "core/stats/eigen_index.h"
#include "core/stats/group_means.h"
#include "core/stats/location_scores.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Variances this small are rounding error.
constexpr double kNoVariance = 1e-12;

template <typename Column>
auto zero_gaps(const Column& column) {
  return column.array().isNaN().select(0.0, column.array());
}

// Takes each group's mean off its values and returns it. `counts` gets the sizes of the groups.
VectorXd centre_groups(Eigen::Ref<VectorXd> values, const std::vector<std::uint32_t>& groups,
                       Eigen::Ref<VectorXd> counts) {
  const GroupMeans found(values, groups.data(), counts.size());
  for (Row place = 0; place < groups.size(); ++place) values(place) -= found.means(groups[place]);
  counts = found.counts;
  return found.means;
}

// The share of a column's variance within samples that counting noise makes, or 0 if it holds no
// counts. A value's count is the number of distinct values below it, whatever the transform, and
// twice the root of a count has a noise variance of 1.
double counting_share(const Ranking& ranking, const Samples& samples) {
  constexpr std::size_t kLeastValues = 8;
  constexpr double kLargestShare = 0.95;
  std::size_t n_values = 0;
  ranking.for_each_tie([&](std::size_t /*first*/, std::size_t /*last*/) { ++n_values; });
  // Without many ties, not all counts occur.
  if (n_values < kLeastValues || 4 * n_values >= ranking.size()) return 0.0;
  VectorXd roots = VectorXd::Constant(eigen_index(samples.rows.size()), kNaN);
  double count = 0.0;
  ranking.for_each_tie([&](std::size_t first, std::size_t last) {
    const double root = 2.0 * std::sqrt(count++ + 0.375);
    for (; first < last; ++first) roots(ranking.place(first)) = root;
  });
  VectorXd sizes(samples.count());
  centre_groups(roots, samples.of_place, sizes);
  const double share = sizes.sum() / zero_gaps(roots).square().sum();
  return share < kLargestShare ? share : 0.0;
}

// Natural logs. If any value is 0, the smallest positive one is added to all.
Eigen::ArrayXd take_logs(const Eigen::ArrayXd& values) {
  const double smallest = (values > 0.0).select(values, kInfinity).minCoeff();
  return (values + ((values == 0.0).any() ? (smallest == kInfinity ? 1.0 : smallest) : 0.0)).log();
}

}  // namespace

Samples::Samples(const Cells& cells, Rows chosen)
    : rows(std::move(chosen)), is_bulk(cells.is_bulk) {
  Groups samples(cells, rows, Groups::kSamples);
  of_place = std::move(samples.of_place);
  first_rows = std::move(samples.firsts);
  std::map<std::pair<std::size_t, std::size_t>, std::uint32_t> treatment_indices;
  for (const Row row : first_rows) {
    condition.push_back(cells.condition[row]);
    stratum.push_back(cells.stratum[row]);
    donor.push_back(cells.donor[row]);
    if (!is_bulk) continue;
    const auto next = static_cast<std::uint32_t>(treatment_indices.size());
    treatments.push_back(
        treatment_indices.try_emplace({cells.condition[row], cells.context[row]}, next)
            .first->second);
    blocks.push_back(static_cast<std::uint32_t>(cells.block[row]));
  }
}

double Samples::count_residual_degrees() const {
  if (!is_bulk) return static_cast<double>(rows.size()) - static_cast<double>(count());
  return make_bulk_model(VectorXd::Ones(eigen_index(rows.size())))
      .get_residual_degrees_of_freedom();
}

TwoWayModel Samples::make_bulk_model(VectorXd weights) const {
  TwoWayModel::Levels first;
  TwoWayModel::Levels second;
  for (const std::uint32_t sample : of_place) {
    first.push_back(treatments[sample]);
    second.push_back(blocks[sample]);
  }
  return {first, second, std::move(weights)};
}

void Samples::keep(const Rows& places) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    rows[i] = rows[places[i]];
    of_place[i] = of_place[places[i]];
  }
  rows.resize(places.size());
  of_place.resize(places.size());
}

SampleScores::SampleScores(const std::vector<Marker>& columns, const Samples& samples, Scale scale,
                           Runtime& runtime)
    : samples_(&samples),
      residuals_(eigen_index(samples.rows.size()), eigen_index(columns.size())),
      means_(MatrixXd::Zero(eigen_index(samples.count()), residuals_.cols())),
      counts_(means_),
      counting_noise_(VectorXd::Zero(residuals_.cols())),
      units_(VectorXd::Ones(residuals_.cols())) {
  const Rows places = in_order(samples.rows.size());
  runtime.parallel_for(columns.size(), [&](std::size_t index, std::size_t /*worker*/) {
    auto scores = residuals_.col(eigen_index(index));
    scores = VectorXd::Map(columns[index].in(samples.rows).data(), scores.size());
    if (scale == Scale::kLogs) scores = take_logs(scores.array());
    if (scale != Scale::kRanks) {
      // A unit of the column's own keeps tiny and huge values apart from rounding error.
      centre(eigen_index(index));
      const double unit = zero_gaps(scores).abs().maxCoeff() +
                          1e-8 * means_.col(eigen_index(index)).norm() + 1e-300;
      units_(eigen_index(index)) = unit;
      scores /= unit;
      means_.col(eigen_index(index)) /= unit;
      return;
    }
    const auto value_at = [&](Row place) { return scores(place); };
    const Ranking ranking(places, value_at, runtime);
    location_scores(ranking, samples.of_place, samples.count(), scores.data());
    centre(eigen_index(index));
    counting_noise_(eigen_index(index)) =
        counting_share(ranking, samples) * variance(eigen_index(index));
  });
}

void SampleScores::centre(Index index) {
  auto values = residuals_.col(index);
  VectorXd residuals;
  if (samples_->is_bulk) {
    const VectorXd weights = 1.0 - values.array().isNaN().cast<double>();
    residuals = samples_->make_bulk_model(weights).fit(values).residuals;
    values -= residuals;
  }
  means_.col(index) += centre_groups(values, samples_->of_place, counts_.col(index));
  if (samples_->is_bulk) values += residuals;
}

SampleScores SampleScores::column(Index index) const {
  SampleScores result(*samples_);
  result.residuals_ = residuals_.col(index);
  result.means_ = means_.col(index);
  result.counts_ = counts_.col(index);
  return result;
}

SampleScores SampleScores::mean() const {
  SampleScores result = column(0);
  result.residuals_ = zero_gaps(residuals_).rowwise().mean();
  // Between samples these channels may shift for reasons of their own.
  result.means_.setZero();
  return result;
}

double SampleScores::variance(Index index) const {
  return zero_gaps(residuals_.col(index)).square().sum() / std::max(counts_.col(index).sum(), 1.0);
}

Eigen::ArrayXd SampleScores::correlations_with(const SampleScores& one) const {
  Eigen::ArrayXd result(n_columns());
  for (Index index = 0; index < n_columns(); ++index) {
    const double products = (zero_gaps(residuals_.col(index)) * one.residuals_.array()).sum();
    result(index) = products / std::max(counts_.col(index).sum(), 1.0) /
                    std::sqrt(variance(index) * one.variance(0) + kNoVariance);
  }
  return result;
}

void SampleScores::keep(const Rows& places, Runtime& runtime) {
  if (eigen_index(places.size()) == residuals_.rows()) return;
  MatrixXd before(eigen_index(places.size()), n_columns());
  before.swap(residuals_);
  runtime.parallel_for(static_cast<std::size_t>(n_columns()), [&](std::size_t task, std::size_t) {
    const Index index = eigen_index(task);
    for (Row i = 0; i < places.size(); ++i) residuals_(i, index) = before(places[i], index);
    centre(index);
  });
}

void SampleScores::add_squares() {
  const Index count = n_columns();
  for (MatrixXd* part : {&residuals_, &means_, &counts_}) {
    part->conservativeResize(Eigen::NoChange, 2 * count);
  }
  residuals_.rightCols(count) = residuals_.leftCols(count).cwiseAbs2();
  for (Index index = count; index < 2 * count; ++index) {
    centre_groups(residuals_.col(index), samples_->of_place, counts_.col(index));
  }
  means_.rightCols(count).setZero();
}

void SampleScores::regress_out(const SampleScores& one, Runtime& runtime) {
  if (one.variance(0) < kNoVariance) return;
  const auto predictor = one.residuals_.col(0).array();
  runtime.parallel_for(static_cast<std::size_t>(n_columns()), [&](std::size_t task, std::size_t) {
    auto values = residuals_.col(eigen_index(task)).array();
    const double squares = values.isNaN().select(0.0, predictor.square()).sum();
    const double slope = (zero_gaps(values) * predictor).sum() / (squares + kNoVariance);
    values -= slope * predictor;
    means_.col(eigen_index(task)) -= slope * one.means_.col(0);
  });
}

double SampleScores::take_out_drift(const double* time, Runtime& runtime) {
  constexpr double kCellsPerStretch = 32.0;
  std::vector<Rows> places(samples_->count());
  for (Row place = 0; place < samples_->rows.size(); ++place) {
    places[samples_->of_place[place]].push_back(place);
  }
  // Stretch 0 of each sample holds the cells without a time.
  std::vector<std::uint32_t> stretches = samples_->of_place;
  auto n_stretches = static_cast<std::uint32_t>(samples_->count());
  for (const Rows& own : places) {
    const auto time_at = [&](Row place) { return time[samples_->rows[place]]; };
    const Ranking ranking(own, time_at, runtime);
    const auto n_cells = static_cast<double>(ranking.size());
    const double count = std::max(1.0, std::floor(n_cells / kCellsPerStretch));
    ranking.for_each_tie([&](std::size_t first, std::size_t last) {
      const auto stretch = static_cast<std::uint32_t>(static_cast<double>(first) / n_cells * count);
      for (; first < last; ++first) stretches[ranking.place(first)] = n_stretches + stretch;
    });
    n_stretches += static_cast<std::uint32_t>(count);
  }
  runtime.parallel_for(static_cast<std::size_t>(n_columns()), [&](std::size_t task, std::size_t) {
    VectorXd counts(n_stretches);
    centre_groups(residuals_.col(eigen_index(task)), stretches, counts);
  });
  return n_stretches - 2.0 * static_cast<double>(samples_->count());
}

void SampleScores::standardize(double freedom) {
  constexpr double kLeastCells = 5.0;
  const double correction = static_cast<double>(residuals_.rows()) / freedom;
  for (Index index = 0; index < n_columns(); ++index) {
    const double spread = variance(index) * correction;
    const double scale = spread > kNoVariance && counts_.col(index).sum() >= kLeastCells
                             ? 1.0 / std::sqrt(spread)
                             : 0.0;
    residuals_.col(index) *= scale;
    means_.col(index) *= scale;
    counting_noise_(index) = std::min(counting_noise_(index) * scale * scale, 1.0);
    units_(index) = scale > 0.0 ? units_(index) / scale : 1.0;
    if (scale > 0.0) continue;
    counts_.col(index).setZero();
    residuals_.col(index).setZero();
  }
}

std::vector<SampleScores> orthogonalize_covariates(const Cells& cells, const Samples& samples,
                                                   Scale scale, Runtime& runtime) {
  std::vector<Marker> columns;
  columns.reserve(cells.covariates.size());
  for (const double* values : cells.covariates) columns.push_back({values});
  const bool keeps_values = scale == Scale::kValues || samples.is_bulk;
  SampleScores covariates(columns, samples, keeps_values ? Scale::kValues : Scale::kRanks, runtime);
  if (!samples.is_bulk) covariates.add_squares();
  std::vector<SampleScores> orthogonal;
  for (Index column = 0; column < covariates.n_columns(); ++column)
    covariates.regress_out(orthogonal.emplace_back(covariates.column(column)), runtime);
  return orthogonal;
}

Scale select_bulk_scale(const Cells& cells, const Samples& samples, Runtime& runtime) {
  double log_likelihood_gain = 0.0;
  for (const Marker& marker : cells.markers) {
    runtime.checkpoint();
    const std::vector<double> values = marker.in(samples.rows);
    const Eigen::Map<const Eigen::ArrayXd> column(values.data(), eigen_index(values.size()));
    if ((column < 0.0).any()) return Scale::kValues;
    const SampleScores raw({marker}, samples, Scale::kValues, runtime);
    const SampleScores logs({marker}, samples, Scale::kLogs, runtime);
    if (raw.variance(0) < kNoVariance || logs.variance(0) < kNoVariance) continue;
    // The Box-Cox criterion: the ratio of the residual deviations, less the log's mean Jacobian.
    const double ratio =
        std::sqrt(raw.variance(0) / logs.variance(0)) * raw.units()(0) / logs.units()(0);
    log_likelihood_gain +=
        std::log(ratio) - zero_gaps(take_logs(column)).sum() / raw.counts().sum();
  }
  return log_likelihood_gain >= 0.0 ? Scale::kLogs : Scale::kValues;
}

}  // namespace pdabc
