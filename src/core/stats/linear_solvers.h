#pragma once

#include <Eigen/Core>
#include <optional>

#include "core/runtime/runtime.h"

// Dense solvers for symmetric positive definite matrices, of which only the lower triangle is read.
// They are out of line because Eigen's decompositions take seconds to compile in each unit.
namespace pdabc {

// The lower Cholesky factor, or nothing if `matrix` is not positive definite.
std::optional<Eigen::MatrixXd> compute_cholesky_factor(const Eigen::MatrixXd& matrix);

// The solution X of `matrix` X = `right_side`.
Eigen::MatrixXd solve_positive_definite(const Eigen::MatrixXd& matrix,
                                        const Eigen::MatrixXd& right_side);

// The inverse of the lower Cholesky factor.
Eigen::MatrixXd inverse_factor(const Eigen::MatrixXd& matrix, const Runtime& runtime);

Eigen::MatrixXd inverse(const Eigen::MatrixXd& matrix, const Runtime& runtime);

}  // namespace pdabc
