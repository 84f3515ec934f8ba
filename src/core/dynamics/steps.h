#pragma once

#include "core/dynamics/matrix.h"
#include "core/stats/matrices.h"

namespace pdabc::dynamics {

// Time courses as steps in rows, sorted by series and time, with a column per node.
struct Steps {
  MatrixIn starts;
  MatrixIn ends;
  MatrixIn responses;  // Where a typical step would have ended; NaN where that is unknown.
  VectorIn weights;
  IndicesIn series;
  MatrixIn targeted;  // 1 where an agent acts on the node, else 0. No columns without agents.

  Index rows() const { return starts.rows(); }
  Index nodes() const { return starts.cols(); }

  // The roots of the weights, and 0 where the node has no response.
  Vector roots(Index node) const {
    return responses.col(node).array().isNaN().select(0.0, weights.cwiseSqrt());
  }
  Vector weighted_response(Index node) const {
    const auto response = responses.col(node).array();
    return response.isNaN().select(0.0, response * weights.array().sqrt());
  }
};

// An orthonormal basis of some columns, by Gram and Schmidt. It serves where a test needs the
// residual of each row, which cross-products do not give.
class Basis {
 public:
  explicit Basis(Index rows) : columns_(rows, 0) {}

  Index size() const { return columns_.cols(); }
  const Matrix& columns() const { return columns_; }
  Vector residual(const Vector& values) const {
    return values - columns_ * (columns_.transpose() * values);
  }
  static bool is_rounding(double left, double whole) { return left <= 1e-11 * whole; }

  void add(const Vector& values) {
    const Vector fresh = residual(values);
    if (is_rounding(fresh.squaredNorm(), values.squaredNorm())) return;
    const Vector unit = residual(fresh).normalized();
    columns_.conservativeResize(Eigen::NoChange, size() + 1);
    columns_.rightCols<1>() = unit;
  }

 private:
  Matrix columns_;
};

}  // namespace pdabc::dynamics
