#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace pdabc {

// Keeps exact copies and sums of markers from making a correlation matrix singular.
constexpr double kCopyRidge = 1e-13;

// A least-squares fit on a correlation matrix that takes predictors in and out in O(predictors *
// variables), and then knows the effect of every further change in O(1).
//
// It keeps an orthonormal basis of the predictors' span. Each row holds a basis vector's covariance
// with every variable, followed by its weights on the predictors. A predictor enters by a step of
// Cholesky's method and leaves by a Householder reflection, so the condition number is never
// squared.
class Regression {
 public:
  using Variable = std::uint32_t;

  void reset(const double* correlations, std::size_t n_variables, Variable response,
             const std::vector<Variable>& predictors);
  void toggle(Variable variable);

  const std::vector<Variable>& predictors() const { return predictors_; }
  bool uses(Variable variable) const { return column_[variable] != variable; }
  double unexplained(Variable variable) const { return spread_[variable]; }
  double residual() const { return std::max(spread_[response_], kCopyRidge); }
  double slope(Variable predictor) const { return -shared_[column_[predictor]]; }

  // The residual variance after toggle(), over the present one.
  double ratio_if_added(Variable variable) const {
    const double explained =
        shared_[variable] * shared_[variable] / std::max(spread_[variable], kCopyRidge);
    return std::max(residual() - explained, kCopyRidge) * inverse_residual_;
  }
  double ratio_if_removed(Variable predictor) const {
    const std::size_t column = column_[predictor];
    return 1.0 + shared_[column] * shared_[column] / std::abs(spread_[column]) * inverse_residual_;
  }

  struct Change {
    Variable variable;
    double factor;
  };
  // The least ratio_if_added() * hurdles[variable], if that is below 1, among the variables not in
  // use whose rank is below `below`.
  Change best_addition(const double* hurdles, const double* ranks, double below) const;

 private:
  void add(Variable variable);
  void remove(Variable variable);
  void combine_rows(std::size_t column, double scale, double* sum);
  void account_for(const double* basis_vector, double sign);
  std::size_t width() const { return n_variables_ + predictors_.size(); }
  double* row(std::size_t i) { return basis_.data() + i * stride_; }

  const double* correlations_ = nullptr;
  std::size_t n_variables_ = 0;
  Variable response_ = 0;
  std::vector<Variable> predictors_;
  std::vector<std::uint32_t> column_;  // A predictor's weight column, or else the variable's own.
  std::size_t stride_ = 0;             // Whole vectors. Columns beyond width() hold zeros.
  std::vector<double> basis_;
  // Per column: residual variance, and residual covariance with the response. In a weight column
  // these are minus the inverse's diagonal, and minus the slope.
  std::vector<double> spread_;
  std::vector<double> shared_;
  double inverse_residual_ = 1.0;
  std::size_t removals_ = 0;
};

}  // namespace pdabc
