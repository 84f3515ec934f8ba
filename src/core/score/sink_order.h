#pragma once

#include <Eigen/Core>

#include "core/graph/dag.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// An order in which a linear network needs few arcs, whatever the units. A sink depends on its
// parents alone, but any other node also on its children and their parents. So this takes off, one
// at a time, a node that depends on few of those that are left, and follows the best several ways
// to do so. `n` is the number of cells.
Order order_by_sinks(const Eigen::MatrixXd& correlations, double n, const Runtime& runtime);

}  // namespace pdabc
