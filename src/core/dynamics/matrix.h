#pragma once

#include <Eigen/Core>
#include <cstddef>

#include "core/runtime/runtime.h"
#include "core/stats/numbers.h"

namespace pdabc::dynamics {

using Index = Eigen::Index;
using Matrix = Eigen::MatrixXd;
using Vector = Eigen::VectorXd;

// Column-major memory that the caller owns.
using MatrixIn = Eigen::Map<const Matrix>;
using MatrixOut = Eigen::Map<Matrix>;
using VectorIn = Eigen::Map<const Vector>;
using IndicesIn = Eigen::Map<const Eigen::VectorXi>;

// Runs body(0) to body(count - 1) in parallel, and counts each as progress.
template <typename Body>
void for_each_index(Runtime& runtime, Index count, const Body& body) {
  runtime.plan(static_cast<std::size_t>(count));
  runtime.parallel_for(static_cast<std::size_t>(count), [&](std::size_t task, std::size_t) {
    body(static_cast<Index>(task));
    runtime.advance();
  });
}

}  // namespace pdabc::dynamics
