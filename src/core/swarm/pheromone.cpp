#include "core/swarm/pheromone.h"

#include <algorithm>
#include <cmath>

namespace pdabc {
namespace {

// Gaussian scores can pass through zero.
double magnitude(double score) { return std::max(std::abs(score), 1.0); }

}  // namespace

Pheromone::Pheromone(std::size_t n_nodes, double empty_score, const SwarmOptions& options)
    : alpha_(options.alpha),
      rho_(options.rho),
      floor_(1.0 / (static_cast<double>(n_nodes) * magnitude(empty_score))),
      levels_(n_nodes, floor_),
      attractions_(n_nodes, 1.0) {}

void Pheromone::reinforce(const Solution& best) {
  // Long runs would otherwise evaporate unused arcs to exactly zero.
  constexpr double kLeastShare = 1e-9;
  const double deposit = rho_ / magnitude(best.score);
  floor_ = std::max(floor_ * (1.0 - rho_), kLeastShare / magnitude(best.score));
  for (double& level : levels_.values()) level = std::max(level * (1.0 - rho_), floor_);
  for (Node to = 0; to < best.dag.size(); ++to) {
    for (const Node from : best.dag[to]) levels_(from, to) += deposit;
  }
}

void Pheromone::fuse(const std::vector<Pheromone*>& colonies) {
  Pheromone& mean = *colonies.front();
  std::vector<double>& levels = mean.levels_.values();
  for (std::size_t colony = 1; colony < colonies.size(); ++colony) {
    const std::vector<double>& other = colonies[colony]->levels_.values();
    for (std::size_t i = 0; i < levels.size(); ++i) levels[i] += other[i];
    mean.floor_ += colonies[colony]->floor_;
  }
  const auto n_colonies = static_cast<double>(colonies.size());
  mean.floor_ /= n_colonies;
  for (std::size_t i = 0; i < levels.size(); ++i) {
    levels[i] /= n_colonies;
    mean.attractions_.values()[i] =
        levels[i] > mean.floor_ ? std::pow(levels[i] / mean.floor_, mean.alpha_) : 1.0;
  }
  for (std::size_t colony = 1; colony < colonies.size(); ++colony) *colonies[colony] = mean;
}

}  // namespace pdabc
