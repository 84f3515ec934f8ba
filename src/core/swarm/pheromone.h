#pragma once

#include <vector>

#include "core/graph/dag.h"
#include "core/swarm/options.h"
#include "core/swarm/solution.h"

namespace pdabc {

// A colony's memory of which arcs good graphs hold. Only the published method has one.
class Pheromone {
 public:
  Pheromone(std::size_t n_nodes, double empty_score, const SwarmOptions& options);

  double level(Arc arc) const { return levels_(arc.from, arc.to); }
  // The level to the power alpha, relative to that of an arc that no best graph has held.
  double attraction(Arc arc) const { return attractions_(arc.from, arc.to); }

  void reinforce(const Solution& best);

  // Gives every colony the mean of their levels.
  static void fuse(const std::vector<Pheromone*>& colonies);

 private:
  double alpha_;
  double rho_;
  double floor_;
  ArcTable<double> levels_;
  ArcTable<double> attractions_;
};

}  // namespace pdabc
