#pragma once

#include <Eigen/Core>

#include "core/data/sample_scores.h"
#include "core/graph/sparse_arc_table.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// Counts hold at least this fraction of the noise that their mean implies.
constexpr double kMinCountingNoiseFraction = 0.85;

// Measurements as the model takes them. Each marker has variance 1 within samples.
struct PreprocessedData {
  explicit PreprocessedData(Samples chosen) : samples(std::move(chosen)) {}

  Samples samples;  // Without duplicates and outliers.
  std::size_t duplicate_count = 0;
  std::size_t outlier_count = 0;
  bool has_size_channels = false;  // Whether channels that are not learned showed the cells' size.
  Scale scale = Scale::kRanks;

  // Cells by markers, less their sample's mean, drift over time and covariates. Missing values are
  // imputed.
  Eigen::MatrixXd residuals;
  Eigen::VectorXd units;  // The standard deviations that they were divided by.
  Eigen::MatrixXd correlations;
  Eigen::VectorXd known_noise;     // The fraction of variance from counting and missing values.
  double n = 0.0;                  // Cells, less the degrees of freedom of the nuisance terms.
  SparseArcTable<double> overlap;  // The fraction of cells with both markers measured.

  // Samples by markers. Counts are of the cells in which the marker was measured.
  Eigen::MatrixXd sample_means;
  Eigen::MatrixXd sample_counts;
};

// Single cells on the scale of ranks, without duplicates and outliers, or bulk rows on theirs.
PreprocessedData preprocess_cells(const Cells& cells, const Rows& rows, const Random& random,
                                  Runtime& runtime);
// Of just these rows.
PreprocessedData preprocess_cells(const Cells& cells, const Rows& rows, Scale scale,
                                  const Random& random, Runtime& runtime);

}  // namespace pdabc
