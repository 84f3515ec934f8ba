#pragma once

#include <Eigen/Core>
#include <Eigen/Jacobi>
#include <algorithm>
#include <cmath>

namespace pdabc {

// The Cholesky factor of the cross-products of a few variables that come and go. Regression suits
// a search that must know the effect of every other variable too.
class Cholesky {
 public:
  using Index = Eigen::Index;

  Index size() const { return size_; }
  void clear() { size_ = 0; }

  // The part of a candidate's squares that the members explain, given its product(slot) with each.
  template <typename Product>
  double propose(const Product& product) {
    if (size_ == upper_.cols()) upper_.conservativeResize(2 * size_ + 16, 2 * size_ + 16);
    auto above = upper_.col(size_).head(size_);
    for (Index slot = 0; slot < size_; ++slot) above[slot] = product(slot);
    square().transpose().triangularView<Eigen::Lower>().solveInPlace(above);
    return above.squaredNorm();
  }

  // Makes the last candidate a member. `pivot` is the rest of its squares.
  void accept(double pivot) {
    upper_(size_, size_) = std::sqrt(pivot);
    ++size_;
  }

  // Closes the gap, and restores the triangle by Givens rotations.
  void remove(Index slot) {
    --size_;
    for (Index k = slot; k < size_; ++k) upper_.col(k).head(k + 2) = upper_.col(k + 1).head(k + 2);
    for (Index k = slot; k < size_; ++k) {
      Eigen::JacobiRotation<double> rotation;
      rotation.makeGivens(upper_(k, k), upper_(k + 1, k));
      upper_.middleCols(k, size_ - k).applyOnTheLeft(k, k + 1, rotation.adjoint());
    }
  }

  // Turns products with the members, which lead `values`, into coefficients on them.
  void solve(Eigen::VectorXd& values) const {
    square().transpose().triangularView<Eigen::Lower>().solveInPlace(values.head(size_));
    square().triangularView<Eigen::Upper>().solveInPlace(values.head(size_));
  }

 private:
  Eigen::Block<const Eigen::MatrixXd> square() const { return upper_.topLeftCorner(size_, size_); }

  Eigen::MatrixXd upper_;
  Index size_ = 0;
};

}  // namespace pdabc
