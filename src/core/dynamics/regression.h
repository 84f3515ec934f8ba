#pragma once

#include "core/dynamics/matrix.h"

namespace pdabc::dynamics {

// The predictors that all targets share, with their cross-products.
struct Design {
  Design(const MatrixIn& values, Runtime& runtime);

  MatrixIn predictors;
  Matrix gram;
};

// One predictor-by-target block of coefficients per candidate, side by side.
struct Candidates {
  Matrix coefficients;
  Eigen::VectorXi converged;
  Matrix polynomials;  // Of CGP, a column per candidate: by lag from 2, and then by power from 0.
};

// The sums of squares and products of one target's regression. Rows where the response is NaN are
// left out. They, and predictors that have been partialled out, are kept as a low-rank correction
// of the shared cross-products, so that no target needs a square matrix of its own.
class Regression {
 public:
  // What partial_out() removed: the predictor's unit direction, against the predictors and against
  // the response. Both are zero if the predictor added nothing.
  struct Direction {
    Vector predictors;
    double response = 0.0;
    bool independent = false;
  };

  Regression(const Design& design, const Eigen::Ref<const Vector>& response);

  Index rows() const { return rows_; }
  Index size() const { return cross_.size(); }
  double response_squares() const { return squares_; }
  const Vector& response_products() const { return cross_; }
  double product(Index a, Index b) const;
  void products(Index predictor, Eigen::Ref<Vector> out) const;

  // Whether `squares`, what is left of a predictor, is more than rounding error.
  bool is_independent(Index predictor, double squares) const;

  // Replaces the response and all predictors by their residuals on this predictor.
  Direction partial_out(Index predictor);

 private:
  const Design& design_;
  Index rows_;
  Matrix removed_;
  Vector cross_;
  double squares_;
};

}  // namespace pdabc::dynamics
