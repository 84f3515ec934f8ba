
#include "core/graph/equivalence.h"
#include "core/swarm/fusion.h"
#include "r_values.h"

namespace {

// From distinct arcs, whose nodes count from 1.
pdabc::Dag graph_of(const std::vector<pdabc::Node>& from, const std::vector<pdabc::Node>& to,
                    int n_nodes) {
  pdabc::Dag dag(static_cast<std::size_t>(n_nodes));
  for (std::size_t i = 0; i < from.size(); ++i) pdabc::toggle_member(dag[to[i] - 1], from[i] - 1);
  return dag;
}

}  // namespace

// Which arcs of a DAG point the same way throughout its equivalence class.
// [[Rcpp::export(rng = false)]]
std::vector<bool> cpp_are_compelled(const std::vector<unsigned>& from,
                                    const std::vector<unsigned>& to, int n_nodes) {
  const pdabc::Dag parents =
      pdabc::equivalence_class(graph_of(from, to, n_nodes), [](pdabc::Arc) { return false; });
  std::vector<bool> compelled(from.size());
  for (std::size_t i = 0; i < from.size(); ++i)
    compelled[i] = !pdabc::contains(parents[from[i] - 1], to[i] - 1);
  return compelled;
}

// [[Rcpp::export(rng = false)]]
bool cpp_is_acyclic(const std::vector<unsigned>& from, const std::vector<unsigned>& to,
                    int n_nodes) {
  const pdabc::Dag dag = graph_of(from, to, n_nodes);
  return pdabc::pull_ancestors_ahead(dag, pdabc::in_order(dag.size())).size() == dag.size();
}

// For the tests, since cells cannot be made to give chosen votes. Each vote is an adjacency
// matrix of compelled arcs. The result has 1 for an arc that is kept, and -1 for one that is kept
// out.
// [[Rcpp::export(rng = false)]]
Rcpp::IntegerMatrix cpp_fuse_votes(const Rcpp::List& adjacencies, double share) {
  std::vector<pdabc::Vote> votes;
  std::size_t n_nodes = 0;
  for (SEXP adjacency : adjacencies) {
    const pdabc::Dag dag = pdabc::to_dag(Rcpp::IntegerMatrix(adjacency));
    n_nodes = dag.size();
    std::vector<pdabc::Arc> arcs;
    pdabc::list_arcs(dag, arcs);
    pdabc::Vote& vote = votes.emplace_back();
    for (const pdabc::Arc arc : arcs) vote.push_back({arc, true, 1});
  }
  const pdabc::Fusion fusion = pdabc::fuse_acyclic(votes, pdabc::ArcRules(n_nodes), share);
  Rcpp::IntegerMatrix fates(static_cast<int>(n_nodes), static_cast<int>(n_nodes));
  for (const auto& pair : fusion.pairs) fates(pair.arc.from, pair.arc.to) = pair.selected ? 1 : 0;
  for (const pdabc::Arc arc : fusion.kept_out) fates(arc.from, arc.to) = -1;
  return fates;
}
