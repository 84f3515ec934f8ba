#pragma once

#include <memory>
#include <vector>

#include "core/graph/scopes.h"
#include "core/graph/sparse_arc_table.h"
#include "core/runtime/runtime.h"

namespace pdabc {

// What is known of the arcs before the cells are seen.
struct ArcRules {
  explicit ArcRules(std::size_t n_nodes) : cost(n_nodes), required(n_nodes), max_parents(n_nodes) {
    for (Node node = 0; node < n_nodes; ++node) cost.at(node, node) = kInfinity;
  }

  // Taken off the log score for each arc; infinite if it is forbidden.
  SparseArcTable<double> cost;
  Dag required;
  // For each node, the only nodes that a search weighs as its parents; none at all means any. The
  // lists are mutual, and hold the required arcs.
  Dag candidates;
  std::size_t max_parents;
};

// Adding or removing one parent.
struct Step {
  Node parent = 0;
  double gain = 0.0;

  // The better step comes first.
  bool operator<(Step other) const {
    return gain != other.gain ? gain > other.gain : parent < other.parent;
  }
};

// One node and its parents, which change one at a time. It belongs to one thread.
class Family {
 public:
  virtual ~Family() = default;

  Node node() const { return node_; }
  const Parents& parents() const { return parents_; }

  virtual void reset(Node node, const Parents& parents) = 0;
  // `other` comes from the same Score.
  virtual void copy(const Family& other) = 0;
  virtual void toggle(Node parent) = 0;

  // The node's log score, less the cost of its arcs.
  virtual double score() const = 0;
  // What toggle() would add to score(): minus infinity if the rules bar it.
  virtual double gain(Node parent) const = 0;
  // The best toggle among nodes that rank below this one. Its gain is 0 if none helps.
  virtual Step best_step(const std::vector<double>& rank) const = 0;

 protected:
  Node node_ = 0;
  Parents parents_;
};

// A decomposable score of DAGs on one subsample of the cells. Threads may share it.
class Score {
 public:
  explicit Score(ArcRules rules)
      : rules_(std::move(rules)), scopes_(rules_.candidates, n_nodes()), costs_(n_nodes()) {
    for (Node node = 0; node < n_nodes(); ++node) {
      costs_[node].reserve(scopes_.of(node).size());
      for (const Node other : scopes_.of(node)) costs_[node].push_back(rules_.cost(other, node));
    }
  }
  virtual ~Score() = default;

  std::size_t n_nodes() const { return rules_.required.size(); }
  const ArcRules& rules() const { return rules_; }
  const Scopes& scopes() const { return scopes_; }
  // The rules' cost of each arc into a node, by slot.
  const std::vector<double>& costs(Node node) const { return costs_[node]; }

  // Call reset() or copy() on it first.
  virtual std::unique_ptr<Family> new_family() const = 0;
  // Gains up to this size may be rounding error.
  virtual double tolerance() const = 0;
  // For each parent, +1 if the node rises with it while the others are held, -1 if it falls.
  virtual std::vector<int> signs(Node node, const Parents& parents) const = 0;
  // The same score among fewer candidates.
  virtual std::unique_ptr<Score> narrowed(Dag candidates) const = 0;
  // Graphs worth a bee's first look. They only ever start a search.
  virtual std::vector<std::pair<Order, Dag>> first_guesses(const Runtime& /*runtime*/) const {
    return {};
  }

 private:
  ArcRules rules_;
  Scopes scopes_;
  std::vector<std::vector<double>> costs_;
};

}  // namespace pdabc
