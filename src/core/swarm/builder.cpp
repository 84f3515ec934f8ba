#include "core/swarm/builder.h"

#include <algorithm>
#include <cmath>

namespace pdabc {

void Builder::build(Workbench& bench, const std::optional<Pheromone>& pheromone, Random& random) {
  const std::size_t n_nodes = bench.dag().size();
  bench.load(bench.scorer().rules().required);
  candidates_.resize(n_nodes);
  std::size_t n_leaves = 1;
  while (n_leaves < n_nodes) n_leaves *= 2;
  best_merits_.assign(2 * n_leaves, 0.0);
  total_weights_.assign(2 * n_leaves, 0.0);
  closing_cycles_.assign(n_nodes, {});
  for (Node node = 0; node < n_nodes; ++node) list_candidates(bench, pheromone, node);

  while (total_weights_[1] > 0.0 && !token_.should_stop()) {
    // An arc that closes a cycle always will, so it is struck out when drawn and the draw repeated.
    const bool greedy = random.uniform() < options_.q0;
    while (total_weights_[1] > 0.0) {
      const Node node = draw_node(greedy, random);
      std::vector<Candidate>& options = candidates_[node];
      weights_.clear();
      for (const Candidate& option : options) {
        weights_.push_back(greedy ? option.merit : option.weight);
      }
      const auto best = std::max_element(weights_.begin(), weights_.end());
      const std::size_t choice =
          greedy ? static_cast<std::size_t>(best - weights_.begin()) : random.weighted(weights_);
      const Node parent = options[choice].parent;
      if (!paths_.has_path(bench.dag(), node, parent)) {
        bench.toggle({parent, node});
        list_candidates(bench, pheromone, node);
        break;
      }
      toggle_member(closing_cycles_[node], parent);
      options[choice] = options.back();
      options.pop_back();
      summarize(node);
    }
  }
}

void Builder::list_candidates(const Workbench& bench, const std::optional<Pheromone>& pheromone,
                              Node node) {
  constexpr double kTiny = 1e-300;
  const Family& family = bench[node];
  const double tolerance = bench.scorer().tolerance();
  candidates_[node].clear();
  for (const Node parent : bench.scorer().scopes().of(node)) {
    const double gain = family.gain(parent);
    if (gain <= tolerance || contains(family.parents(), parent) ||
        contains(closing_cycles_[node], parent)) {
      continue;
    }
    const double appeal = std::pow(gain, options_.beta);
    const double level = pheromone ? pheromone->level({parent, node}) : 1.0;
    const double attraction = pheromone ? pheromone->attraction({parent, node}) : 1.0;
    candidates_[node].push_back(
        {parent, std::max(level * appeal, kTiny), std::max(attraction * appeal, kTiny)});
  }
  summarize(node);
}

void Builder::summarize(Node node) {
  std::size_t place = best_merits_.size() / 2 + node;
  best_merits_[place] = 0.0;
  total_weights_[place] = 0.0;
  for (const Candidate& candidate : candidates_[node]) {
    best_merits_[place] = std::max(best_merits_[place], candidate.merit);
    total_weights_[place] += candidate.weight;
  }
  for (place /= 2; place > 0; place /= 2) {
    best_merits_[place] = std::max(best_merits_[2 * place], best_merits_[2 * place + 1]);
    total_weights_[place] = total_weights_[2 * place] + total_weights_[2 * place + 1];
  }
}

Node Builder::draw_node(bool greedy, Random& random) const {
  const std::size_t n_leaves = best_merits_.size() / 2;
  double left = greedy ? 0.0 : random.uniform() * total_weights_[1];
  std::size_t place = 1;
  while (place < n_leaves) {
    place *= 2;
    const bool goes_right = greedy
                                ? best_merits_[place + 1] > best_merits_[place]
                                : left >= total_weights_[place] && total_weights_[place + 1] > 0.0;
    if (goes_right) left -= total_weights_[place++];
  }
  return static_cast<Node>(place - n_leaves);
}

}  // namespace pdabc
