#include "core/dynamics/frames.h"

#include <cmath>
#include <cstdint>

namespace pdabc::dynamics {

FrameSums sum_frames(const MatrixIn& frames) {
  FrameSums sums{Vector::Zero(frames.rows()), Vector::Zero(frames.rows()), Vector(frames.cols())};
  const auto add = [&](Index frame, const auto& values, double total) {
    if (total > 0.0 && std::isfinite(total)) {
      sums.voxels += values * (1.0 / total);
    } else {
      total = values.isZero(0.0) ? 0.0 : kNaN;
    }
    sums.totals[frame] = total;
  };
  for (Index frame = 0; frame < frames.cols(); ++frame) {
    const auto values = frames.col(frame);
    const double total = values.sum();
    if (!std::isnan(total)) {
      add(frame, values, total);
      continue;
    }
    const Vector present = values.array().isNaN().select(0.0, values);
    add(frame, present, present.sum());
    if (sums.totals[frame] > 0.0) sums.gaps.array() += values.array().isNaN().cast<double>();
  }
  return sums;
}

Matrix sum_regions(const MatrixIn& frames, const IndicesIn& regions, Index count) {
  Matrix sums = Matrix::Zero(count, frames.cols());
  // Neighbouring voxels mostly share a region, so whole runs are added at once.
  for (Index first = 0, end = 0; first < regions.size(); first = end) {
    while (end < regions.size() && regions[end] == regions[first]) ++end;
    if (regions[first] > 0) {
      sums.row(regions[first] - 1) += frames.middleRows(first, end - first).colwise().sum();
    }
  }
  return sums;
}

void draw_frames(const MatrixIn& levels, const IndicesIn& regions, const IndicesIn& numbers,
                 const VectorIn& noise, const Random& random, MatrixOut frames) {
  constexpr unsigned kBits = 12;
  constexpr Index kPerDraw = 5;
  for (Index frame = 0; frame < frames.cols(); ++frame) {
    Random draws = random.stream(static_cast<std::uint64_t>(numbers[frame]));
    const auto level = levels.col(frame);
    auto values = frames.col(frame);
    for (Index voxel = 0; voxel < regions.size();) {
      std::uint64_t bits = draws.bits();
      for (Index k = 0; k < kPerDraw && voxel < regions.size(); ++k, ++voxel, bits >>= kBits) {
        values[voxel] = level[regions[voxel] - 1] * noise[static_cast<Index>(bits % (1U << kBits))];
      }
    }
    values *= 1.0 / values.sum();
  }
}

}  // namespace pdabc::dynamics
