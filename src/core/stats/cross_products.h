#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/runtime/runtime.h"
#include "core/stats/eigen_index.h"

namespace pdabc {

// The products of each column of `left` with each of `right`, over some rows.
Eigen::MatrixXd cross_products(const Eigen::Ref<const Eigen::MatrixXd>& left,
                               const Eigen::Ref<const Eigen::MatrixXd>& right,
                               const std::vector<std::uint32_t>& rows, const Runtime& runtime);

// Those of a matrix with itself.
Eigen::MatrixXd self_products(const Eigen::Ref<const Eigen::MatrixXd>& values,
                              const std::vector<std::uint32_t>& rows, Runtime& runtime);

// Writes the correlations that some sums of products give. `sums` may be `correlations` itself, or
// an expression, which saves a pass. Returns the factor by which each variable was scaled, which is
// 0 for one that does not vary.
template <typename Sums>
Eigen::VectorXd to_correlations(const Sums& sums, Eigen::MatrixXd& correlations, Runtime& runtime) {
  // A narrow panel is one task, and starts no threads.
  constexpr std::size_t kColumns = 128;
  const Eigen::ArrayXd squares = sums.diagonal();
  const Eigen::ArrayXd scales = (squares > 1e-9).select(squares.rsqrt(), 0.0);
  const auto size = static_cast<std::size_t>(scales.size());
  correlations.resize(scales.size(), scales.size());
  runtime.parallel_for(blocks_of(size, kColumns), [&](std::size_t task, std::size_t /*worker*/) {
    const Eigen::Index end = eigen_index(std::min(size, (task + 1) * kColumns));
    for (Eigen::Index j = eigen_index(task * kColumns); j < end; ++j)
      correlations.col(j) = sums.col(j).array() * (scales * scales(j));
  });
  correlations.diagonal().setOnes();
  return scales;
}

struct Span {
  Eigen::Index first;
  Eigen::Index size;
};

// Blocks of rows and columns that cover a square's lower triangle, each of a size that suits
// cross_products().
std::vector<std::pair<Span, Span>> lower_tiles(Eigen::Index size);

}  // namespace pdabc
