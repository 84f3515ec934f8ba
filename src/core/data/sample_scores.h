#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/data/cells.h"
#include "core/runtime/runtime.h"
#include "core/stats/two_way_model.h"

namespace pdabc {

// Some rows, each with its sample: the cells of one condition, stratum and well.
struct Samples {
  Samples(const Cells& cells, Rows chosen);

  std::size_t count() const { return condition.size(); }
  void keep(const Rows& places);
  // The degrees of freedom that centring leaves.
  double count_residual_degrees() const;
  // For bulk data: treatments and blocks, over the rows with a non-zero weight.
  TwoWayModel make_bulk_model(Eigen::VectorXd weights) const;

  Rows rows;
  Rows first_rows;  // Per sample.
  std::vector<std::uint32_t> of_place;
  std::vector<std::size_t> condition;
  std::vector<std::size_t> stratum;
  std::vector<std::size_t> donor;
  bool is_bulk = false;
  // For bulk data, per sample: its condition within its context, and its block.
  TwoWayModel::Levels treatments;
  TwoWayModel::Levels blocks;
};

enum class Scale : std::uint8_t { kRanks, kValues, kLogs };

// Columns on a scale (for ranks, that of location_scores()), split into the means of samples and
// what is left. For bulk data the means are the fitted values of treatments and blocks. Missing
// values stay NaN.
class SampleScores {
 public:
  SampleScores(const std::vector<Marker>& columns, const Samples& samples, Scale scale,
               Runtime& runtime);

  Eigen::Index n_columns() const { return residuals_.cols(); }
  const Eigen::MatrixXd& residuals() const& { return residuals_; }
  Eigen::MatrixXd residuals() && { return std::move(residuals_); }
  // Samples by columns.
  const Eigen::MatrixXd& means() const { return means_; }
  const Eigen::MatrixXd& counts() const { return counts_; }
  // As a variance, for each column.
  const Eigen::VectorXd& counting_noise() const { return counting_noise_; }
  // What 1 stands for in each column, on its scale.
  const Eigen::VectorXd& units() const { return units_; }

  SampleScores column(Eigen::Index index) const;
  // The mean of the columns, with gaps at 0.
  SampleScores mean() const;
  double variance(Eigen::Index index) const;
  Eigen::ArrayXd correlations_with(const SampleScores& one) const;

  // Call it after Samples::keep().
  void keep(const Rows& places, Runtime& runtime);
  void add_squares();
  // Takes a column without gaps out of both the residuals and the means.
  void regress_out(const SampleScores& one, Runtime& runtime);
  // Centres each short stretch of a sample's acquisition. Returns the degrees of freedom spent.
  double take_out_drift(const double* time, Runtime& runtime);
  // A column without variance is left at 0, and counts as never measured.
  void standardize(double freedom);

 private:
  explicit SampleScores(const Samples& samples) : samples_(&samples) {}
  void centre(Eigen::Index index);

  const Samples* samples_;
  Eigen::MatrixXd residuals_;
  Eigen::MatrixXd means_;
  Eigen::MatrixXd counts_;
  Eigen::VectorXd counting_noise_;
  Eigen::VectorXd units_;
};

// The covariates, and for single cells their squares, each made orthogonal to those before it.
std::vector<SampleScores> orthogonalize_covariates(const Cells& cells, const Samples& samples,
                                                   Scale scale, Runtime& runtime);

// Ranks of a few samples lose most of their information, so bulk data keep their values. They are
// taken as logs if none is negative and the residuals are then more likely.
Scale select_bulk_scale(const Cells& cells, const Samples& samples, Runtime& runtime);

}  // namespace pdabc
