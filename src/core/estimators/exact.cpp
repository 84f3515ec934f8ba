#include "core/estimators/exact.h"

#include <vector>

namespace pdabc {
namespace {

using Subset = std::size_t;  // A bit for each node.

Subset bit(std::size_t node) { return Subset{1} << node; }

struct Choice {
  double score = -kInfinity;
  Subset nodes = 0;
};

// A family knows the score of all its neighbours, and every subset is a word of a Hamming code or
// next to one. So visiting the code's words, an eighth of all subsets, scores them all.
bool is_code_word(Subset subset, std::size_t n_bits) {
  const std::size_t coded_bits = n_bits >= 7 ? 7 : (n_bits >= 3 ? 3 : 0);
  std::size_t syndrome = 0;
  for (std::size_t i = 0; i < coded_bits; ++i) syndrome ^= (subset & bit(i)) != 0 ? i + 1 : 0;
  return syndrome == 0;
}

// For each subset of the nodes, the best parents within it.
std::vector<Choice> best_parents(const Score& score, Node node, const CancellationToken& token) {
  const ArcRules& rules = score.rules();
  std::vector<Node> optional;
  for (const Node other : score.scopes().of(node)) {
    if (rules.cost(other, node) != kInfinity && !contains(rules.required[node], other)) {
      optional.push_back(other);
    }
  }

  std::vector<Choice> best(bit(score.n_nodes()));
  const std::unique_ptr<Family> family = score.new_family();
  for (Subset word = 0; word < bit(optional.size()); ++word) {
    if (!is_code_word(word, optional.size())) continue;
    Parents parents = rules.required[node];
    for (std::size_t i = 0; i < optional.size(); ++i) {
      if ((word & bit(i)) != 0) toggle_member(parents, optional[i]);
    }
    if (parents.size() > rules.max_parents + 1 || token.should_stop()) continue;
    Subset subset = 0;
    for (const Node parent : parents) subset |= bit(parent);
    family->reset(node, parents);
    if (parents.size() <= rules.max_parents) best[subset] = {family->score(), subset};
    for (const Node other : optional) {
      const Subset next = subset ^ bit(other);
      const double next_score = family->score() + family->gain(other);
      if (best[next].score == -kInfinity) best[next] = {next_score, next};
    }
  }

  for (Subset subset = 0; subset < best.size(); ++subset) {
    for (const Node other : optional) {
      const Choice& smaller = best[subset & ~bit(other)];
      if (smaller.score >= best[subset].score) best[subset] = smaller;
    }
  }
  Subset usable = 0;
  for (const Node other : optional) usable |= bit(other);
  for (const Node other : rules.required[node]) usable |= bit(other);
  for (Subset subset = 0; subset < best.size(); ++subset) best[subset] = best[subset & usable];
  return best;
}

}  // namespace

Solution exact_optimum(const Score& score, const CancellationToken& token, Runtime& runtime) {
  const std::size_t n_nodes = score.n_nodes();
  std::vector<std::vector<Choice>> parents(n_nodes);
  runtime.parallel_for(n_nodes, [&](std::size_t node, std::size_t /*worker*/) {
    parents[node] = best_parents(score, static_cast<Node>(node), token);
  });
  if (token.timed_out()) return {};

  std::vector<double> best(bit(n_nodes), -kInfinity);
  std::vector<Node> sinks(best.size());
  best[0] = 0.0;
  for (Subset subset = 1; subset < best.size(); ++subset) {
    for (Node sink = 0; sink < n_nodes; ++sink) {
      const Subset rest = subset & ~bit(sink);
      if (rest == subset || best[rest] + parents[sink][rest].score <= best[subset]) continue;
      best[subset] = best[rest] + parents[sink][rest].score;
      sinks[subset] = sink;
    }
  }

  // Adding the arcs one by one lets the score bar a family that has too few cells for them.
  Workbench bench(score);
  for (Subset subset = best.size() - 1; subset != 0; subset &= ~bit(sinks[subset])) {
    const Node sink = sinks[subset];
    for (Node parent = 0; parent < n_nodes; ++parent) {
      const bool is_wanted = (parents[sink][subset & ~bit(sink)].nodes & bit(parent)) != 0;
      if (is_wanted && bench[sink].gain(parent) != -kInfinity) bench.toggle({parent, sink});
    }
  }
  return {bench.dag(), {}, bench.score()};
}

}  // namespace pdabc
