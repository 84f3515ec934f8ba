#include "core/swarm/fusion.h"

#include <algorithm>
#include <tuple>

namespace pdabc {
namespace {

// A smaller lead of one direction leaves the choice to what fits the other arcs.
constexpr double kLeadThatDirects = 0.2;

class Tally {
 public:
  Tally(const std::vector<Vote>& votes, std::size_t n_nodes)
      : n_votes_(static_cast<double>(votes.size())), counts_(n_nodes) {
    for (const Vote& vote : votes) {
      for (const auto& [arc, compelled, sign] : vote) {
        counts_.at(arc.to, arc.from);
        Counts& counts = counts_.at(arc.from, arc.to);
        counts.held += 1.0;
        counts.compelled += compelled ? 1.0 : 0.0;
        counts.signs += sign;
      }
    }
  }

  double compelled(Arc arc) const { return counts_(arc.from, arc.to).compelled; }
  double arc_share(Arc arc) const { return counts_(arc.from, arc.to).held / n_votes_; }

  // Nothing is selected yet. A link that may point either way gives half to each.
  std::vector<PairSupport> pairs() const {
    std::vector<PairSupport> result;
    counts_.for_each([&](Arc reverse, const Counts& back) {
      const Counts forth = counts_(reverse.to, reverse.from);
      const double n_held = forth.held + back.held;
      const double lead = (forth.compelled - back.compelled) / n_held;
      const double sign = forth.signs + back.signs;
      result.push_back({{reverse.to, reverse.from},
                        n_held / n_votes_,
                        0.5 + 0.5 * lead,
                        static_cast<int>(sign > 0.0) - static_cast<int>(sign < 0.0)});
    });
    return result;
  }

 private:
  struct Counts {
    double held = 0.0;
    double compelled = 0.0;
    double signs = 0.0;
  };

  double n_votes_;
  SparseArcTable<Counts> counts_;  // Lists both orders of every link that has a vote.
};

// Drops the weakest parents of any node that has too many.
void enforce_parent_limit(std::vector<PairSupport>& strongest_first, const ArcRules& rules) {
  std::vector<std::size_t> n_parents;
  n_parents.reserve(rules.required.size());
  for (const Parents& required : rules.required) n_parents.push_back(required.size());
  for (PairSupport& pair : strongest_first) {
    if (pair.selected && !contains(rules.required[pair.arc.to], pair.arc.from)) {
      pair.selected = ++n_parents[pair.arc.to] <= rules.max_parents;
    }
  }
}

}  // namespace

Vote cast_vote(const Dag& dag, const Score& score, const KnownDirections& is_known) {
  const Dag equivalents = equivalence_class(dag, is_known);
  Vote vote;
  for (Node to = 0; to < dag.size(); ++to) {
    if (dag[to].empty()) continue;
    const std::vector<int> signs = score.signs(to, dag[to]);
    for (std::size_t i = 0; i < signs.size(); ++i) {
      vote.push_back({{dag[to][i], to}, !contains(equivalents[dag[to][i]], to), signs[i]});
    }
  }
  return vote;
}

Dag selected_arcs(const Fusion& fusion, std::size_t n_markers) {
  Dag dag(n_markers);
  for (const PairSupport& pair : fusion.pairs) {
    if (pair.selected && pair.arc.from < n_markers) toggle_member(dag[pair.arc.to], pair.arc.from);
  }
  return dag;
}

Fusion fuse_by_arcs(const std::vector<Vote>& votes, std::size_t n_nodes, double share) {
  const Tally tally(votes, n_nodes);
  Fusion fusion{tally.pairs(), {}};
  for (PairSupport& pair : fusion.pairs) pair.selected = tally.arc_share(pair.arc) > share;
  return fusion;
}

Fusion fuse_acyclic(const std::vector<Vote>& votes, const ArcRules& rules, double share) {
  const std::size_t n_nodes = rules.required.size();
  const Tally tally(votes, n_nodes);
  Fusion fusion{tally.pairs(), {}};
  // A link of doubtful direction must not close the way to one that is surer of its own.
  const auto precedence = [](const PairSupport& pair) {
    const double lead = pair.strength * (pair.direction - 0.5);
    return std::make_tuple(pair.is_resolved(), pair.is_resolved() ? pair.strength : lead, lead);
  };
  std::stable_sort(fusion.pairs.begin(), fusion.pairs.end(),
                   [&](const auto& a, const auto& b) { return precedence(a) > precedence(b); });

  Dag directed = rules.required;
  Dag graph = directed;
  const auto enter = [&graph](Node from, Node to) {
    if (!contains(graph[to], from)) toggle_member(graph[to], from);
  };
  PathFinder paths;
  for (const PairSupport& pair : fusion.pairs) {
    const auto [from, to] = pair.arc;
    const double lead = 2.0 * pair.direction - 1.0;
    if (pair.strength <= share || lead < 0.0 || contains(directed[to], from)) continue;
    const bool is_directed = lead >= kLeadThatDirects;
    if (is_directed && !paths.has_path(directed, to, from)) {
      toggle_member(directed[to], from);
      enter(from, to);
    } else if (is_directed && (pair.is_resolved() || rules.cost(to, from) == kInfinity)) {
      fusion.kept_out.push_back(pair.arc);
    } else {
      enter(from, to);
      enter(to, from);
    }
  }

  const Dag dag = direct_links(graph, [&tally](Arc arc) { return tally.compelled(arc); });
  for (PairSupport& pair : fusion.pairs) pair.selected = contains(dag[pair.arc.to], pair.arc.from);
  std::stable_sort(fusion.pairs.begin(), fusion.pairs.end(),
                   [](const auto& a, const auto& b) { return a.strength > b.strength; });
  enforce_parent_limit(fusion.pairs, rules);
  return fusion;
}

}  // namespace pdabc
