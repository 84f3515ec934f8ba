#pragma once

#include <algorithm>
#include <vector>

#include "core/graph/dag.h"

namespace pdabc {

// One value for each ordered pair, where most pairs have the usual one. It grows with the others.
template <typename T>
class SparseArcTable {
 public:
  struct Entry {
    Node from;
    T value;
  };

  explicit SparseArcTable(std::size_t n_nodes = 0, T usual = T{}) : usual_(usual), into_(n_nodes) {}

  // The listed arcs into a node, by ascending start.
  const std::vector<Entry>& into(Node to) const { return into_[to]; }

  T operator()(Node from, Node to) const {
    const auto place = find(into_[to], from);
    return place != into_[to].end() && place->from == from ? place->value : usual_;
  }

  // Lists the arc if need be, which is quickest by ascending start. The reference lasts until
  // another arc into that node is listed.
  T& at(Node from, Node to) {
    auto place = find(into_[to], from);
    if (place == into_[to].end() || place->from != from)
      place = into_[to].insert(place, {from, usual_});
    return place->value;
  }

  // The table among some ascending `nodes`, by their indices.
  SparseArcTable select(const Parents& nodes) const {
    SparseArcTable result(nodes.size(), usual_);
    for (Node to = 0; to < nodes.size(); ++to) {
      for (const Entry& entry : into_[nodes[to]]) {
        if (const std::optional<Node> from = find_node_index(nodes, entry.from))
          result.into_[to].push_back({*from, entry.value});
      }
    }
    return result;
  }

  void add_to_all(T amount) {
    usual_ += amount;
    for (std::vector<Entry>& entries : into_) {
      for (Entry& entry : entries) entry.value += amount;
    }
  }

  // Calls visit(arc, value) for each listed arc.
  template <typename Visit>
  void for_each(const Visit& visit) const {
    for (Node to = 0; to < into_.size(); ++to) {
      for (const Entry& entry : into_[to]) visit(Arc{entry.from, to}, entry.value);
    }
  }

 private:
  template <typename Entries>
  static auto find(Entries& entries, Node from) {
    return std::partition_point(entries.begin(), entries.end(),
                                [from](const Entry& entry) { return entry.from < from; });
  }

  T usual_;
  std::vector<std::vector<Entry>> into_;
};

}  // namespace pdabc
