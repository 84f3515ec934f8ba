#include "core/sem/initial_graphs.h"

#include <algorithm>
#include <optional>

#include "core/sem/family_fit.h"

namespace pdabc {

Dag restrict_graph(const Dag& dag, const Subproblem& panel) {
  Dag result = panel.penalties.required;
  for (Node to = 0; to < result.size(); ++to) {
    for (const Node parent : dag[panel.markers[to]]) {
      const std::optional<Node> from = find_node_index(panel.markers, parent);
      if (from && !contains(result[to], *from) && panel.penalties.directed(*from, to) != kInfinity)
        toggle_member(result[to], *from);
    }
  }
  return result;
}

Dag prune_graph(Dag dag, const Subproblem& panel) {
  for (Node to = 0; to < dag.size(); ++to) {
    while (!dag[to].empty()) {
      const FamilyFit fit(panel.statistics.covariance, to, dag[to]);
      const auto compute_margin = [&](Node from) {
        if (contains(panel.penalties.required[to], from)) return kInfinity;
        return fit.compute_gain(from, panel.statistics.sample_size) - panel.penalties.base;
      };
      const Node weakest = *std::min_element(dag[to].begin(), dag[to].end(), [&](Node a, Node b) {
        return compute_margin(a) < compute_margin(b);
      });
      if (compute_margin(weakest) >= 0.0) break;
      toggle_member(dag[to], weakest);
    }
  }
  return dag;
}

Dag make_sorted_graph(const Subproblem& panel) {
  const EdgePenalties& penalties = panel.penalties;
  const Eigen::VectorXd squares = panel.statistics.covariance.colwise().squaredNorm();
  Dag dag = penalties.required;
  for (Node to = 0; to < dag.size(); ++to) {
    for (Node from = 0; from < dag.size() && dag[to].size() < penalties.max_parents; ++from) {
      if (squares(from) < squares(to) && penalties.directed(from, to) != kInfinity &&
          !contains(dag[to], from) && !contains(penalties.required[from], to))
        toggle_member(dag[to], from);
    }
  }
  return prune_graph(std::move(dag), panel);
}

}  // namespace pdabc
