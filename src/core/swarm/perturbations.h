#pragma once

#include <vector>

#include "core/swarm/order_climber.h"

namespace pdabc {

// Ways to knock the workbench's graph off a local optimum. Each leaves a graph that obeys the
// rules, with the nodes that it changed waiting for the climber.
class Perturbations {
 public:
  Perturbations(const Workbench& bench, OrderClimber& climber) : bench_(bench), climber_(climber) {}

  // Turns an arc round, and lets its old start take the parents of its old end. Arcs and nodes are
  // taken in turn, so that none is overlooked.
  void reverse_next_arc(Random& random);
  void perturb_next_node(Random& random);
  // Bars one parent while the others adapt, which frees a family that needs two changes at once.
  void drop_any_parent(Random& random);
  // Gives the nodes the parents that they have in `guide`, whatever those cost.
  void imitate(const Dag& guide, const std::vector<Node>& nodes, Random& random);

 private:
  void scatter_around(Node centre, Random& random);

  const Workbench& bench_;
  OrderClimber& climber_;
  std::vector<Node> unvisited_;
  std::vector<Arc> unreversed_;
};

}  // namespace pdabc
