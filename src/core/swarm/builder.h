#pragma once

#include <optional>
#include <vector>

#include "core/runtime/cancellation.h"
#include "core/swarm/pheromone.h"
#include "core/swarm/solution.h"

namespace pdabc {

// Builds a graph from the required arcs up, adding arcs by their gain and any pheromone until none
// helps.
class Builder {
 public:
  Builder(const SwarmOptions& options, const CancellationToken& token)
      : options_(options), token_(token) {}

  void build(Workbench& bench, const std::optional<Pheromone>& pheromone, Random& random);

 private:
  struct Candidate {
    Node parent;
    double merit;   // tau * eta^beta
    double weight;  // tau^alpha * eta^beta
  };

  void list_candidates(const Workbench& bench, const std::optional<Pheromone>& pheromone,
                       Node node);
  void summarize(Node node);
  Node draw_node(bool greedy, Random& random) const;

  const SwarmOptions& options_;
  const CancellationToken& token_;
  std::vector<std::vector<Candidate>> candidates_;
  // A binary tree over the nodes, with the root at 1: the best merit and the total weight below.
  std::vector<double> best_merits_;
  std::vector<double> total_weights_;
  std::vector<double> weights_;
  Dag closing_cycles_;
  PathFinder paths_;
};

}  // namespace pdabc
