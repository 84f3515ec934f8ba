#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/runtime.h"

namespace pdabc::subnetworks {

// Genes by cells, in compressed sparse columns.
struct SparseCells {
  const int* starts;
  const int* genes;
  const double* values;
  std::size_t n_genes;
};

// Adds each sample's cells to its column of `sums`, which has one row per gene.
void sum_cells(const SparseCells& cells, const std::vector<std::vector<std::size_t>>& samples,
               double* sums, Runtime& runtime);

}  // namespace pdabc::subnetworks
