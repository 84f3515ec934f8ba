#pragma once

#include <vector>

#include "core/data/cells.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// Where one marker puts each cell, from 0 to 1, among the cells of its group. NaN if it is missing.
struct Placement {
  std::vector<float> in_condition;  // Among those of its own condition.
  std::vector<double> in_control;   // Among those of its baseline condition.
};

// Places in `rows`, split by context and by bins of the covariates.
std::vector<Rows> comparable_groups(const Cells& cells, const Rows& rows, Random random,
                                    const Runtime& runtime);

Placement place_cells(const Cells& cells, std::size_t marker, const Rows& rows,
                      const std::vector<Rows>& groups, Random random, const Runtime& runtime);

}  // namespace pdabc
