#include "core/graph/dag.h"

namespace pdabc {

Dag with_both_directions(Dag dag) {
  std::vector<Arc> arcs;
  list_arcs(dag, arcs);
  for (const Arc arc : arcs) dag[arc.from].push_back(arc.to);
  for (Parents& linked : dag) {
    std::sort(linked.begin(), linked.end());
    linked.erase(std::unique(linked.begin(), linked.end()), linked.end());
  }
  return dag;
}

void list_arcs(const Dag& dag, std::vector<Arc>& arcs) {
  arcs.clear();
  for (Node to = 0; to < dag.size(); ++to) {
    for (const Node from : dag[to]) arcs.push_back({from, to});
  }
}

Order pull_ancestors_ahead(const Dag& dag, const Order& wanted) {
  enum class State : std::uint8_t { kWaiting, kOpen, kPlaced };
  std::vector<State> state(dag.size(), State::kWaiting);
  std::vector<std::size_t> place(dag.size());
  for (std::size_t i = 0; i < wanted.size(); ++i) place[wanted[i]] = i;

  Order order;
  order.reserve(dag.size());
  std::vector<Node> stack;
  for (const Node root : wanted) {
    if (state[root] == State::kWaiting) stack.push_back(root);
    while (!stack.empty()) {
      const Node node = stack.back();
      state[node] = State::kOpen;
      Node next = node;
      for (const Node parent : dag[node]) {
        if (state[parent] == State::kOpen) return order;
        if (state[parent] == State::kWaiting && (next == node || place[parent] < place[next])) {
          next = parent;
        }
      }
      if (next == node) {
        state[node] = State::kPlaced;
        order.push_back(node);
        stack.pop_back();
      } else {
        stack.push_back(next);
      }
    }
  }
  return order;
}

Order random_order(const Dag& dag, Random& random) {
  Order wanted = in_order(dag.size());
  random.shuffle(wanted);
  return pull_ancestors_ahead(dag, wanted);
}

bool PathFinder::has_path(const Dag& dag, Node from, Node to) {
  if (seen_.capacity() < dag.size()) seen_ = NodeSet(dag.size());
  seen_.clear();
  seen_.insert(to);
  for (std::size_t i = 0; i < seen_.members().size(); ++i) {
    if (seen_.has(from)) return true;
    for (const Node parent : dag[seen_.members()[i]]) seen_.insert(parent);
  }
  return false;
}

}  // namespace pdabc
