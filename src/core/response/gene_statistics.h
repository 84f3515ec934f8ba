#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "core/response/sample_statistics.h"

// Sample statistics from sums over the cells, for genes that are too many to rank one by one. Sums
// add up over blocks of cells, so an assay is read once and never held whole.
namespace pdabc {

// What the sums need to know of each cell.
struct CellLayout {
  SampleStatistics samples;  // Without its matrices.
  std::vector<std::uint32_t> sample_indices;
  // Covariates by cells: centred within samples, and orthonormal or 0. The number of rows is even
  // and positive.
  Eigen::MatrixXd covariates;
  Eigen::MatrixXd covariate_means;  // Samples by covariates, on the same scale.
  Eigen::VectorXd cell_counts;      // Per sample.
};

// One column per gene.
struct GeneSums {
  Eigen::Map<const Eigen::MatrixXd> values;    // One row per sample.
  Eigen::Map<const Eigen::MatrixXd> squares;   // Likewise.
  Eigen::Map<const Eigen::MatrixXd> products;  // With each of CellLayout::covariates.
};

CellLayout compute_cell_layout(const Cells& cells, Runtime& runtime);

// A gene that is constant or has a non-finite sum counts as never measured.
SampleStatistics compute_gene_statistics(const CellLayout& layout, const GeneSums& sums,
                                         Runtime& runtime);

}  // namespace pdabc
