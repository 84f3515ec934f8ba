#include "core/subnetworks/interactome.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pdabc::subnetworks {
namespace {

// Genes in symmetric positions are worth the same but for rounding.
constexpr float kTie = 1e-5F;

}  // namespace

Interactome::Interactome(std::size_t n_genes, std::vector<Edge> edges)
    : edges_(std::move(edges)), starts_(n_genes + 1), neighbours_(2 * edges_.size()) {
  for (const auto& [from, to] : edges_) {
    ++starts_[from + 1];
    ++starts_[to + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next = starts_;
  for (const auto& [from, to] : edges_) {
    neighbours_[next[from]++] = to;
    neighbours_[next[to]++] = from;
  }
}

Genes grow_connected(const Interactome& network, Gene seed, const std::vector<float>& worth,
                     float least, std::size_t size) {
  Genes set{seed};
  Genes frontier;
  std::vector<bool> reached(network.n_genes());
  reached[seed] = true;
  while (set.size() < size) {
    for (const Gene gene : network.neighbours(set.back())) {
      if (!reached[gene] && worth[gene] >= least) frontier.push_back(gene);
      reached[gene] = true;
    }
    if (frontier.empty()) break;
    float best = least;
    for (const Gene gene : frontier) best = std::max(best, worth[gene]);
    const float tied = best - kTie * std::abs(best);
    Gene* chosen = nullptr;
    for (Gene& gene : frontier) {
      if (worth[gene] >= tied && (chosen == nullptr || gene < *chosen)) chosen = &gene;
    }
    if (chosen == nullptr) break;
    set.push_back(*chosen);
    *chosen = frontier.back();
    frontier.pop_back();
  }
  return set;
}

}  // namespace pdabc::subnetworks
