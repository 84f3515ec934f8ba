#pragma once

#include <cstddef>
#include <vector>

#include "core/data/discretize.h"
#include "core/runtime/runtime.h"

namespace pdabc::binning {

// Hartemink's merging. Visits the columns in turn, each time removing the cut whose loss costs the
// least mutual information with the other columns, until none has more than `levels` levels.
// A pair of columns is judged on the rows where both are known.
void merge_bins(const std::vector<const double*>& columns, std::size_t n_rows, std::size_t levels,
                std::vector<Cuts>& cuts, Runtime& runtime);

}  // namespace pdabc::binning
