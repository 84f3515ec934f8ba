#pragma once

#include <Eigen/Core>
#include <cmath>
#include <cstdint>
#include <vector>

namespace pdabc {

inline Eigen::MatrixXd rows_of(const Eigen::Ref<const Eigen::MatrixXd>& matrix,
                               const std::vector<std::uint32_t>& rows) {
  Eigen::MatrixXd result(rows.size(), matrix.cols());
  for (std::uint32_t i = 0; i < rows.size(); ++i) result.row(i) = matrix.row(rows[i]);
  return result;
}

// The rows and columns of some variables.
inline Eigen::MatrixXd submatrix(const Eigen::MatrixXd& matrix,
                                 const std::vector<std::uint32_t>& variables) {
  Eigen::MatrixXd result(variables.size(), variables.size());
  for (std::uint32_t j = 0; j < variables.size(); ++j) {
    for (std::uint32_t i = 0; i < variables.size(); ++i)
      result(i, j) = matrix(variables[i], variables[j]);
  }
  return result;
}

// Columns of mean 0 and variance 1. One that is constant but for rounding becomes 0.
inline Eigen::MatrixXd standardised(Eigen::MatrixXd values) {
  for (Eigen::Index column = 0; column < values.cols(); ++column) {
    auto own = values.col(column).array();
    const double mean = own.mean();
    own -= mean;
    const double spread = std::sqrt(own.square().mean());
    own *= spread > 1e-12 * std::abs(mean) ? 1.0 / spread : 0.0;
  }
  return values;
}

}  // namespace pdabc
