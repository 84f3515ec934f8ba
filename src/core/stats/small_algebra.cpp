#include "core/stats/small_algebra.h"

#include <algorithm>
#include <cmath>

#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

using Eigen::Index;

// Entry (i, k) is at values[i * down + k * across].
struct View {
  const double* values;
  Index down;
  Index across;
};

// Sets kColumns columns of `out` to those of left * right. The last vector of a column overlaps the
// one before it, so that there is no remainder.
template <typename Vector, Index kWidth, Index kColumns>
void multiply_by_vectors(View left, View right, Index n_rows, Index depth, double* out) {
  for (Index next = 0; next < n_rows; next += kWidth) {
    const Index row = std::min(next, n_rows - kWidth);
    Vector sums[static_cast<std::size_t>(kColumns)] = {};
    for (Index k = 0; k < depth; ++k) {
      Vector values;
      load(values, left.values + row + k * left.across);
#pragma GCC unroll 4
      for (Index j = 0; j < kColumns; ++j)
        sums[j] += values * right.values[k * right.down + j * right.across];
    }
#pragma GCC unroll 4
    for (Index j = 0; j < kColumns; ++j) store(sums[j], out + row + j * n_rows);
  }
}

template <typename Lanes, Index kColumns>
void multiply_columns(View left, View right, Index n_rows, Index depth, double* out) {
  if (n_rows < eigen_index(Lanes::kDoubles))
    return multiply_by_vectors<double, 1, kColumns>(left, right, n_rows, depth, out);
  multiply_by_vectors<typename Lanes::Doubles, Lanes::kDoubles, kColumns>(left, right, n_rows,
                                                                          depth, out);
}

}  // namespace

void SmallAlgebra::multiply(const Block& left, const Block& right, Matrix& product) const {
  product.resize(left.rows(), right.cols());
  vectorise_([&](auto lanes) {
    const View first{left.data(), 1, left.outerStride()};
    for (Index j = 0; j < right.cols();) {
      const bool is_wide = j + 4 <= right.cols();
      const View second{right.data() + j * right.outerStride(), 1, right.outerStride()};
      double* out = product.data() + j * left.rows();
      is_wide ? multiply_columns<decltype(lanes), 4>(first, second, left.rows(), left.cols(), out)
              : multiply_columns<decltype(lanes), 1>(first, second, left.rows(), left.cols(), out);
      j += is_wide ? 4 : 1;
    }
  });
}

void SmallAlgebra::multiply_transposed(const Block& left, const Block& right, Matrix& product) {
  transposed_ = left.transpose();
  multiply(transposed_, right, product);
}

bool SmallAlgebra::factor(Matrix& matrix) const {
  const Index size = matrix.rows();
  Eigen::VectorXd explained(4 * size);
  bool is_regular = true;
  vectorise_([&](auto lanes) {
    // The first few columns go singly, and the rest in fours.
    for (Index first = 0, width = 0; first < size && is_regular; first += width) {
      width = (size - first) % 4 == 0 ? 4 : 1;
      const Index height = size - first;
      const View left{&matrix(first, 0), 1, size};
      const View right{&matrix(first, 0), size, 1};
      width == 4
          ? multiply_columns<decltype(lanes), 4>(left, right, height, first, explained.data())
          : multiply_columns<decltype(lanes), 1>(left, right, height, first, explained.data());
      for (Index j = first; j < first + width; ++j) {
        auto column = matrix.col(j).tail(height);
        column -= explained.segment((j - first) * height, height);
        for (Index k = first; k < j; ++k) column -= matrix(j, k) * matrix.col(k).tail(height);
        is_regular = is_regular && matrix(j, j) > 0.0;
        column *= 1.0 / std::sqrt(matrix(j, j));
      }
    }
  });
  return is_regular;
}

void SmallAlgebra::invert_transposed(const Matrix& lower, Matrix& upper) const {
  const Index size = lower.rows();
  upper.setZero(size, size);
  vectorise_([&](auto lanes) {
    for (Index j = 0; j < size; ++j) {
      multiply_columns<decltype(lanes), 1>({upper.data(), 1, size}, {&lower(j, 0), size, 0}, j, j,
                                           &upper(0, j));
      upper(j, j) = 1.0 / lower(j, j);
      upper.col(j).head(j) *= -upper(j, j);
    }
  });
}

}  // namespace pdabc
