#pragma once

#include <Eigen/Core>

#include "core/data/cells.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// The rows without those that repeat an earlier one in every marker, where chance cannot have made
// them agree.
Rows without_copies(const Cells& cells, const Rows& rows, Runtime& runtime);

// The places of the cells that are not far brighter or dimmer over all markers than the rest, as
// clumps and empty events are. `scores` has a row for each cell, and NaN where a value is missing.
Rows ordinary_cells(const Eigen::Ref<const Eigen::MatrixXd>& scores);

}  // namespace pdabc
