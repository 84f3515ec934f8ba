#include "core/graph/equivalence.h"

#include <set>
#include <tuple>

namespace pdabc {
namespace {

class MixedGraph {
 public:
  explicit MixedGraph(const Dag& entries)
      : entries_(entries), neighbours_(with_both_directions(entries)) {}

  bool adjacent(Node a, Node b) const { return has(a, b) || has(b, a); }
  bool directed(Node a, Node b) const { return has(a, b) && !has(b, a); }
  bool undirected(Node a, Node b) const { return has(a, b) && has(b, a); }
  const std::vector<Node>& neighbours(Node node) const { return neighbours_[node]; }
  const Dag& entries() const { return entries_; }

  void toggle_reverse(Arc arc) { toggle_member(entries_[arc.from], arc.to); }

  void remove(Node node) {
    for (const Node other : neighbours_[node]) toggle_member(neighbours_[other], node);
  }

 private:
  bool has(Node from, Node to) const { return contains(entries_[to], from); }

  Dag entries_;
  Dag neighbours_;
};

// Meek's four rules: would the opposite of a -> b make a cycle or a new collider?
bool is_forced(const MixedGraph& graph, Node a, Node b) {
  for (const Node c : graph.neighbours(a)) {
    if (c == b) continue;
    if (graph.directed(c, a) && !graph.adjacent(c, b)) return true;
    if (!graph.directed(c, b)) continue;
    if (graph.directed(a, c)) return true;
    for (const Node d : graph.neighbours(a)) {
      if (d == b || d == c || !graph.undirected(a, d)) continue;
      if (graph.undirected(a, c) && graph.directed(d, b) && !graph.adjacent(c, d)) return true;
      if (graph.directed(d, c) && !graph.adjacent(d, b)) return true;
    }
  }
  return false;
}

bool would_collide(const MixedGraph& graph, Node sink) {
  const auto& neighbours = graph.neighbours(sink);
  return std::any_of(neighbours.begin(), neighbours.end(), [&](Node a) {
    return graph.undirected(a, sink) &&
           std::any_of(neighbours.begin(), neighbours.end(),
                       [&](Node b) { return a != b && !graph.adjacent(a, b); });
  });
}

}  // namespace

Dag equivalence_class(const Dag& dag, const KnownDirections& is_known) {
  MixedGraph graph(dag);
  std::vector<Arc> open;
  list_arcs(dag, open);
  const auto close_if = [&open](const auto& is_closed) {
    const std::size_t before = open.size();
    open.erase(std::remove_if(open.begin(), open.end(), is_closed), open.end());
    return open.size() < before;
  };

  close_if([&](Arc arc) {
    return is_known(arc) || std::any_of(dag[arc.to].begin(), dag[arc.to].end(), [&](Node other) {
             return other != arc.from && !graph.adjacent(other, arc.from);
           });
  });
  for (const Arc arc : open) graph.toggle_reverse(arc);
  while (close_if([&](Arc arc) {
    const bool forced = is_forced(graph, arc.from, arc.to);
    if (forced) graph.toggle_reverse(arc);
    return forced;
  })) {
  }
  return graph.entries();
}

// Dor and Tarsi's extension: take sinks off one at a time.
Dag direct_links(const Dag& graph, const std::function<double(Arc)>& lean) {
  using Merit = std::tuple<bool, bool, double, Node>;
  MixedGraph left(graph);
  std::vector<Merit> merits(graph.size());
  std::set<Merit> queue;
  const auto enqueue = [&](Node node) {
    bool is_sink = true;
    double against = 0.0;
    for (const Node other : left.neighbours(node)) {
      is_sink = is_sink && !left.directed(node, other);
      against += std::max(0.0, lean({node, other}) - lean({other, node}));
    }
    merits[node] = {is_sink, is_sink && !would_collide(left, node), -against, node};
    queue.insert(merits[node]);
  };
  for (Node node = 0; node < graph.size(); ++node) enqueue(node);

  Dag dag(graph.size());
  while (!queue.empty()) {
    const Node sink = std::get<Node>(*queue.rbegin());
    queue.erase(merits[sink]);
    dag[sink] = left.neighbours(sink);
    left.remove(sink);
    for (const Node other : dag[sink]) {
      queue.erase(merits[other]);
      enqueue(other);
    }
  }
  return dag;
}

}  // namespace pdabc
