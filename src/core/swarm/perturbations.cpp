#include "core/swarm/perturbations.h"

#include <algorithm>

namespace pdabc {
namespace {

constexpr double kArcShare = 0.3;  // Of perturbs; the others scatter.
constexpr std::size_t kMostScattered = 6;

}  // namespace

void Perturbations::reverse_next_arc(Random& random) {
  const Dag& dag = bench_.dag();
  while (!unreversed_.empty() && !contains(dag[unreversed_.back().to], unreversed_.back().from)) {
    unreversed_.pop_back();
  }
  if (unreversed_.empty()) {
    list_arcs(dag, unreversed_);
    random.shuffle(unreversed_);
    if (unreversed_.empty()) return;
  }
  climber_.make_way_for({unreversed_.back().to, unreversed_.back().from}, random);
  unreversed_.pop_back();
  climber_.refit();
}

void Perturbations::perturb_next_node(Random& random) {
  if (unvisited_.empty()) unvisited_ = random_order(Dag(bench_.dag().size()), random);
  const Node node = unvisited_.back();
  unvisited_.pop_back();
  if (random.uniform() >= kArcShare) return scatter_around(node, random);

  const Parents& scope = bench_.scorer().scopes().of(node);
  const Node other = scope[random.below(scope.size())];
  if (other == node) return;
  climber_.make_way_for({other, node}, random);
  climber_.refit();
  climber_.force({other, node});
}

void Perturbations::drop_any_parent(Random& random) {
  const auto node = static_cast<Node>(random.below(bench_.dag().size()));
  const Parents& parents = bench_.dag()[node];
  if (!parents.empty()) climber_.force({parents[random.below(parents.size())], node});
}

void Perturbations::imitate(const Dag& guide, const std::vector<Node>& nodes, Random& random) {
  for (const Node node : nodes) {
    for (const Node parent : Parents(bench_.dag()[node])) {
      if (!contains(guide[node], parent)) climber_.toggle({parent, node});
    }
  }
  for (const Node node : nodes) {
    for (const Node parent : guide[node]) {
      if (contains(bench_.dag()[node], parent)) continue;
      climber_.make_way_for({parent, node}, random);
      if (climber_.comes_before(parent, node)) climber_.toggle({parent, node});
    }
  }
  climber_.refit();
}

// Gives a few linked nodes each other's places.
void Perturbations::scatter_around(Node centre, Random& random) {
  const Dag& dag = bench_.dag();
  const std::size_t size = 2 + random.below(kMostScattered - 1);
  std::vector<Node> group{centre};
  const auto in_group = [&group](Node node) {
    return std::find(group.begin(), group.end(), node) != group.end();
  };
  for (std::size_t step = 1; step < size; ++step) {
    const Node member = group[random.below(group.size())];
    std::vector<Node> around = dag[member];
    const Parents& scope = bench_.scorer().scopes().of(member);
    for (const Node node : scope) {
      if (contains(dag[node], member)) around.push_back(node);
    }
    const Node next =
        around.empty() ? scope[random.below(scope.size())] : around[random.below(around.size())];
    if (!in_group(next)) group.push_back(next);
  }
  std::vector<Node> places = group;
  random.shuffle(places);
  climber_.exchange_places(group, places);
  climber_.refit();
}

}  // namespace pdabc
