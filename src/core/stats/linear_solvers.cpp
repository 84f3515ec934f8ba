#include "core/stats/linear_solvers.h"

#include <Eigen/Cholesky>
#include <algorithm>

namespace pdabc {
namespace {

// Inverses go in panels: thousands of markers take seconds, and an interrupt must not wait.
constexpr Eigen::Index kInversePanel = 64;

}  // namespace

std::optional<Eigen::MatrixXd> compute_cholesky_factor(const Eigen::MatrixXd& matrix) {
  const Eigen::LLT<Eigen::MatrixXd> factor(matrix);
  if (factor.info() != Eigen::Success) return std::nullopt;
  return Eigen::MatrixXd(factor.matrixL());
}

Eigen::MatrixXd solve_positive_definite(const Eigen::MatrixXd& matrix,
                                        const Eigen::MatrixXd& right_side) {
  return matrix.llt().solve(right_side);
}

Eigen::MatrixXd inverse_factor(const Eigen::MatrixXd& matrix, const Runtime& runtime) {
  const Eigen::Index size = matrix.rows();
  runtime.checkpoint();
  const Eigen::LLT<Eigen::MatrixXd> factor(matrix);
  Eigen::MatrixXd result = Eigen::MatrixXd::Identity(size, size);
  for (Eigen::Index first = 0; first < size; first += kInversePanel) {
    runtime.checkpoint();
    const Eigen::Index rest = size - first;
    factor.matrixLLT()
        .bottomRightCorner(rest, rest)
        .triangularView<Eigen::Lower>()
        .solveInPlace(result.block(first, first, rest, std::min(kInversePanel, rest)));
  }
  return result;
}

Eigen::MatrixXd inverse(const Eigen::MatrixXd& matrix, const Runtime& runtime) {
  const Eigen::Index size = matrix.rows();
  const Eigen::MatrixXd factor = inverse_factor(matrix, runtime);
  Eigen::MatrixXd result(size, size);
  for (Eigen::Index first = 0; first < size; first += kInversePanel) {
    runtime.checkpoint();
    const Eigen::Index rest = size - first;
    const Eigen::Index width = std::min(kInversePanel, rest);
    result.middleCols(first, width).noalias() =
        factor.bottomRows(rest).transpose() * factor.block(first, first, rest, width);
  }
  return result;
}

}  // namespace pdabc
