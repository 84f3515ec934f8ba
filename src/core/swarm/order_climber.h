#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "core/runtime/cancellation.h"
#include "core/swarm/solution.h"

namespace pdabc {

// Local search over node orders: take a node out, put it back at its best place, and regrow the
// parent sets that this touches, starting from the old ones. A move costs what its surroundings
// cost, however large the graph: ranks are real numbers, so no other node has to make room.
class OrderClimber {
 public:
  OrderClimber(Workbench& bench, const CancellationToken& token);

  Order order() const;
  bool comes_before(Node a, Node b) const { return rank_[a] < rank_[b]; }

  // Takes an order that the workbench's graph already fits.
  void resume(const Order& order);
  // Takes any order, as far as the required arcs allow, and refits every parent set to it.
  // Every node then waits for the next climb.
  void reorder(const Order& order);

  // These leave the graph unfit for the order until refit() is called.
  // Pulls the arc's start and its ancestors ahead of its end, unless required arcs stand in the
  // way.
  void make_way_for(Arc arc, Random& random);
  // Gives each of the nodes the place of its counterpart in `places`, on the same condition.
  void exchange_places(const std::vector<Node>& nodes, const std::vector<Node>& places);
  void toggle(Arc arc);
  void refit();

  // Adds or removes an arc that fits the order, whatever that does to the score, and refits the
  // node's other parents.
  void force(Arc arc);

  void climb(Random& random);

  // What the score has gained since the last call of accept(), to which undo() goes back.
  double gain() const { return gain_; }
  void accept();
  void undo();

 private:
  struct Place {
    std::size_t index;
    double gain;
  };

  void set_rank(Node node, double rank);
  void move(Node node, double rank);
  void spread_ranks(const Order& order);
  void refit(Node node);
  void settle(Family& family) const;
  void keep(std::unique_ptr<Family>& family);
  void gather_ancestors(Arc arc, bool skips_weak);
  void pull_gathered_ahead_of(Node node, Random& random);
  void take_free_arc(Node node, Random& random);
  std::size_t line_up(Node node);
  Place slide(std::size_t home, std::size_t stop, bool commit);
  void move_to_best_place(Node node, Random& random);

  Workbench& bench_;
  const CancellationToken& token_;
  const Scopes& scopes_;
  const Dag& required_;
  double tolerance_;
  // How many losses in a row end a slide. A denser graph needs more before they can be won back.
  std::size_t patience_ = 0;
  std::vector<double> rank_;
  std::vector<std::pair<double, Node>> line_;  // One node's scope, by rank.
  std::unique_ptr<Family> mover_;
  std::unique_ptr<Family> trial_;
  NodeSet waiting_;
  NodeSet visited_;
  NodeSet unfit_;
  NodeSet gathered_;
  NodeSet descendants_;

  // What undo() needs.
  double gain_ = 0.0;
  std::vector<std::pair<Node, double>> old_ranks_;
  NodeSet changed_;
  std::vector<std::unique_ptr<Family>> old_families_;  // Those of `changed_`, and then spare ones.
};

}  // namespace pdabc
