#include "core/stats/cross_products.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

constexpr Index kTile = 256;
constexpr Index kStrip = 8;
constexpr Index kChunkRows = 96;

Index in_strips(Index columns) { return (columns + kStrip - 1) / kStrip * kStrip; }
Index packed_start(Index column) { return column / kStrip * kStrip * kChunkRows + column % kStrip; }

// Lays some rows out strip by strip, with each row's values in a strip side by side.
void pack(const Eigen::Ref<const MatrixXd>& values, const std::uint32_t* rows, Index n_rows,
          double* out) {
  for (Index column = 0; column < values.cols(); ++column) {
    const double* from = values.col(column).data();
    double* to = out + packed_start(column);
    for (Index i = 0; i < n_rows; ++i) to[i * kStrip] = from[rows[i]];
  }
}

// Adds the products of two vectors of one strip with four values of another.
template <typename Lanes>
void add_block(const double* left, const double* right, Index n_rows, double* out, Index stride) {
  typename Lanes::Doubles sums[4][2] = {};
  typename Lanes::Doubles values[2];
  for (Index i = 0; i < n_rows; ++i) {
    load(values[0], left + i * kStrip);
    load(values[1], left + i * kStrip + Lanes::kDoubles);
#pragma GCC unroll 4
    for (Index j = 0; j < 4; ++j) {
      sums[j][0] += values[0] * right[i * kStrip + j];
      sums[j][1] += values[1] * right[i * kStrip + j];
    }
  }
#pragma GCC unroll 8
  for (Index k = 0; k < 8; ++k) {
    double* place = out + k / 2 * stride + k % 2 * eigen_index(Lanes::kDoubles);
    load(values[0], place);
    values[0] += sums[k / 2][k % 2];
    store(values[0], place);
  }
}

}  // namespace

MatrixXd cross_products(const Eigen::Ref<const MatrixXd>& left,
                        const Eigen::Ref<const MatrixXd>& right,
                        const std::vector<std::uint32_t>& rows, const Runtime& runtime) {
  const bool is_symmetric = left.data() == right.data() && left.cols() == right.cols();
  MatrixXd sums = MatrixXd::Zero(in_strips(left.cols()), in_strips(right.cols()));
  Eigen::VectorXd lefts = Eigen::VectorXd::Zero(sums.rows() * kChunkRows);
  Eigen::VectorXd rights = Eigen::VectorXd::Zero(is_symmetric ? 0 : sums.cols() * kChunkRows);
  const double* second = is_symmetric ? lefts.data() : rights.data();
  const Vectoriser vectorise;
  for (Index first = 0; first < eigen_index(rows.size()); first += kChunkRows) {
    runtime.checkpoint();
    const Index n_rows = std::min(kChunkRows, eigen_index(rows.size()) - first);
    pack(left, rows.data() + first, n_rows, lefts.data());
    if (!is_symmetric) pack(right, rows.data() + first, n_rows, rights.data());
    vectorise([&](auto lanes) {
      using Lanes = decltype(lanes);
      for (Index j = 0; j < sums.cols(); j += 4) {
        for (Index i = is_symmetric ? j / kStrip * kStrip : 0; i < sums.rows();
             i += 2 * eigen_index(Lanes::kDoubles)) {
          add_block<Lanes>(lefts.data() + packed_start(i), second + packed_start(j), n_rows,
                           &sums(i, j), sums.rows());
        }
      }
    });
  }
  if (is_symmetric) sums.triangularView<Eigen::StrictlyUpper>() = sums.transpose();
  return sums.topLeftCorner(left.cols(), right.cols());
}

std::vector<std::pair<Span, Span>> lower_tiles(Index size) {
  std::vector<std::pair<Span, Span>> tiles;
  for (Index j = 0; j < size; j += kTile) {
    for (Index i = j; i < size; i += kTile)
      tiles.push_back({{i, std::min(kTile, size - i)}, {j, std::min(kTile, size - j)}});
  }
  return tiles;
}

MatrixXd self_products(const Eigen::Ref<const MatrixXd>& values,
                       const std::vector<std::uint32_t>& rows, Runtime& runtime) {
  MatrixXd sums(values.cols(), values.cols());
  const auto tiles = lower_tiles(values.cols());
  runtime.parallel_for(tiles.size(), [&](std::size_t tile, std::size_t /*worker*/) {
    const auto [a, b] = tiles[tile];
    const MatrixXd part = cross_products(values.middleCols(a.first, a.size),
                                         values.middleCols(b.first, b.size), rows, runtime);
    sums.block(a.first, b.first, a.size, b.size) = part;
    sums.block(b.first, a.first, b.size, a.size) = part.transpose();
  });
  return sums;
}

}  // namespace pdabc
