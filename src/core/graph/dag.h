#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/runtime/random.h"
#include "core/stats/numbers.h"

namespace pdabc {

using Node = std::uint32_t;
using Parents = std::vector<Node>;  // Ascending.
using Dag = std::vector<Parents>;   // Each node's parents.
using Order = std::vector<Node>;    // Parents before children.

struct Arc {
  Node from;
  Node to;
};

// One value for each ordered pair, laid out like an R matrix with rows = from.
template <typename T>
class ArcTable {
 public:
  ArcTable() = default;
  explicit ArcTable(std::size_t n_nodes, T value = T{})
      : n_nodes_(n_nodes), values_(n_nodes * n_nodes, value) {}

  T& operator()(std::size_t from, std::size_t to) { return values_[to * n_nodes_ + from]; }
  const T& operator()(std::size_t from, std::size_t to) const {
    return values_[to * n_nodes_ + from];
  }
  std::vector<T>& values() { return values_; }
  const std::vector<T>& values() const { return values_; }

 private:
  std::size_t n_nodes_ = 0;
  std::vector<T> values_;
};

inline bool contains(const Parents& parents, Node node) {
  return std::binary_search(parents.begin(), parents.end(), node);
}

// The index of `node` among ascending `nodes`.
inline std::optional<Node> find_node_index(const Parents& nodes, Node node) {
  const auto found = std::lower_bound(nodes.begin(), nodes.end(), node);
  if (found == nodes.end() || *found != node) return {};
  return static_cast<Node>(found - nodes.begin());
}

// Adds the node if it is absent, and removes it otherwise.
inline void toggle_member(Parents& parents, Node node) {
  const auto place = std::lower_bound(parents.begin(), parents.end(), node);
  if (place != parents.end() && *place == node) {
    parents.erase(place);
  } else {
    parents.insert(place, node);
  }
}

// Each node's parents and children together.
Dag with_both_directions(Dag dag);

void list_arcs(const Dag& dag, std::vector<Arc>& arcs);

// The order nearest to `wanted` in which parents come first: a node's ancestors are pulled ahead
// of it. Shorter than the graph if that has a cycle.
Order pull_ancestors_ahead(const Dag& dag, const Order& wanted);

Order random_order(const Dag& dag, Random& random);

// Nodes in the order of their arrival. Clearing costs only what the set holds.
class NodeSet {
 public:
  explicit NodeSet(std::size_t n_nodes = 0) : is_member_(n_nodes, 0) {}

  std::size_t capacity() const { return is_member_.size(); }
  const std::vector<Node>& members() const { return members_; }
  bool has(Node node) const { return is_member_[node] != 0; }

  // Whether the node is new.
  bool insert(Node node) {
    if (has(node)) return false;
    is_member_[node] = 1;
    members_.push_back(node);
    return true;
  }

  Node take(std::size_t index) {
    const Node node = members_[index];
    members_[index] = members_.back();
    members_.pop_back();
    is_member_[node] = 0;
    return node;
  }

  void clear() {
    for (const Node node : members_) is_member_[node] = 0;
    members_.clear();
  }

 private:
  std::vector<std::uint8_t> is_member_;
  std::vector<Node> members_;
};

// Answers path queries without allocating.
class PathFinder {
 public:
  bool has_path(const Dag& dag, Node from, Node to);

 private:
  NodeSet seen_;
};

}  // namespace pdabc
