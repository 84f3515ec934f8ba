#pragma once

#include <utility>

#include "core/graph/dag.h"

namespace pdabc {

// A node's scope is itself and its candidate parents, ascending. What a search keeps for each
// possible arc, it keeps by the parent's slot in the child's scope.
class Scopes {
 public:
  // No lists at all mean that any node may be a parent of any other.
  Scopes(Dag candidates, std::size_t n_nodes)
      : is_complete_(candidates.empty()), lists_(std::move(candidates)) {
    for (Node node = 0; node < lists_.size(); ++node) {
      if (!contains(lists_[node], node)) toggle_member(lists_[node], node);
    }
    if (is_complete_) lists_.push_back(in_order(n_nodes));
  }

  bool is_complete() const { return is_complete_; }
  const Parents& of(Node node) const { return lists_[is_complete_ ? 0 : node]; }

  // The size of the scope, if `other` is not in it.
  Node slot(Node node, Node other) const {
    if (is_complete_) return other;
    const Parents& scope = lists_[node];
    // Bisects without a branch, which would be mispredicted half the time.
    std::size_t first = 0;
    for (std::size_t size = scope.size(); size > 1; size -= size / 2) {
      first += scope[first + size / 2] <= other ? size / 2 : 0;
    }
    return static_cast<Node>(scope[first] == other ? first : scope.size());
  }

 private:
  bool is_complete_;
  Dag lists_;
};

}  // namespace pdabc
