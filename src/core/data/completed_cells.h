#pragma once

#include <vector>

#include "core/data/cells.h"
#include "core/graph/sparse_arc_table.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// The cells with each missing value in `rows` drawn from its linear regression on the rest of its
// cell (stochastic EM). Every parent set of the Gaussian score is then fitted to the same cells.
class CompletedCells {
 public:
  CompletedCells(const Cells& cells, const Rows& rows, const Random& random, Runtime& runtime);
  CompletedCells(const CompletedCells&) = delete;
  CompletedCells& operator=(const CompletedCells&) = delete;

  const Cells& cells() const { return cells_; }
  // The share of the rows in which both markers were measured.
  const SparseArcTable<double>& overlaps() const { return overlap_; }

 private:
  struct Gap {
    Row place;
    std::vector<std::size_t> markers;
  };

  void find_gaps(const Rows& rows);
  void redraw(const Rows& rows, bool independent, const Random& random, Runtime& runtime);

  Cells cells_;
  std::vector<std::vector<double>> filled_;
  std::vector<Gap> gaps_;
  SparseArcTable<double> overlap_;
};

// Drawn values look like evidence and are none: they widen the chance correlation of two markers,
// so the price of an arc between them must widen with it.
void charge_for_gaps(const SparseArcTable<double>& overlaps, double price,
                     SparseArcTable<double>& costs);

}  // namespace pdabc
