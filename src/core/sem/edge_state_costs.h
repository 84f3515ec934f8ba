#pragma once

#include "core/graph/sparse_arc_table.h"
#include "core/sem/fisher_scoring.h"

namespace pdabc {

// A profile of the objective: for each pair of markers and each state of it, the lowest cost of any
// model that was evaluated.
class EdgeStateCosts {
 public:
  explicit EdgeStateCosts(std::size_t marker_count = 0)
      : directed(marker_count, kInfinity),
        bidirected(marker_count, kInfinity),
        absent(marker_count, kInfinity) {}

  void record(const LatentSem& model);
  void merge(const EdgeStateCosts& other);
  // After the best cost has changed, keeps the margins of the pairs without a marker in
  // `is_changed`.
  void rebase(double old_best, double new_best, const NodeMask& is_changed);

  ArcTable<double> directed;
  ArcTable<double> bidirected;  // Symmetric.
  ArcTable<double> absent;      // Symmetric.

 private:
  std::vector<double> saved_costs_;
};

// The same for a whole panel, as margins over the best model. Infinite where no block held the
// pair.
struct SparseEdgeStateCosts {
  explicit SparseEdgeStateCosts(std::size_t marker_count = 0)
      : directed(marker_count, kInfinity),
        bidirected(marker_count, kInfinity),
        absent(marker_count, kInfinity) {}

  // Copies a block's margins for the pairs with an active marker.
  void merge_block(const EdgeStateCosts& block, const std::vector<Node>& markers,
                   const NodeMask& is_active);

  SparseArcTable<double> directed;
  SparseArcTable<double> bidirected;
  SparseArcTable<double> absent;
};

}  // namespace pdabc
