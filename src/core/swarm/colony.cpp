#include "core/swarm/colony.h"

#include <algorithm>
#include <utility>

namespace pdabc {

Colony::Colony(const Score& score, std::vector<Solution> starts, const SwarmOptions& options,
               Random random, const CancellationToken& token)
    : options_(options),
      token_(token),
      random_(random),
      bench_(score),
      builder_(options, token),
      forager_(options.moves == Moves::kArcs
                   ? arc_forager(bench_)
                   : order_forager(bench_, options.moves == Moves::kOrders, token)) {
  if (options.moves == Moves::kArcs) pheromone_.emplace(score.n_nodes(), bench_.score(), options);
  for (Solution& start : starts) {
    bench_.load(start.dag);
    bees_.push_back({arrive(std::move(start))});
  }
  while (bees_.empty() || (bees_.size() < options.bees && !token.should_stop())) {
    bees_.push_back({scout()});
  }
}

Solution Colony::scout() {
  builder_.build(bench_, pheromone_, random_);
  return arrive({bench_.dag(), {}});
}

Solution Colony::arrive(Solution solution) {
  forager_->arrive(solution, random_);
  if (solution.score > best_.score + bench_.scorer().tolerance()) best_ = solution;
  return solution;
}

template <typename Move>
void Colony::visit(Bee& bee, const Move& move) {
  if (token_.should_stop()) return;
  const double tolerance = bench_.scorer().tolerance();
  const double before = bee.solution.score;
  bench_.load(bee.solution.dag);
  move(bee.solution);
  if (bee.solution.score > before + tolerance) bee.idle_iterations = 0;
  if (bee.solution.score > best_.score + tolerance) best_ = bee.solution;
}

void Colony::iterate(const Dag& guide) {
  for (Bee& bee : bees_) {
    ++bee.idle_iterations;
    visit(bee, [this](Solution& solution) { forager_->employed(solution, random_); });
  }
  const std::vector<double> weights = roulette_weights();
  for (std::size_t onlooker = 0; onlooker < bees_.size(); ++onlooker) {
    visit(bees_[random_.weighted(weights)],
          [&](Solution& solution) { forager_->onlooker(solution, guide, random_); });
  }
  for (Bee& bee : bees_) {
    if (bee.idle_iterations >= options_.limit && !token_.should_stop()) bee = {scout()};
  }
  if (pheromone_) pheromone_->reinforce(best_);
}

// Log scores are negative, so each counts by its lead over the worst, which keeps a small chance.
std::vector<double> Colony::roulette_weights() const {
  std::vector<double> weights;
  weights.reserve(bees_.size());
  for (const Bee& bee : bees_) weights.push_back(bee.solution.score);
  const double worst = *std::min_element(weights.begin(), weights.end());
  const double range = *std::max_element(weights.begin(), weights.end()) - worst;
  const double least = std::max(range / static_cast<double>(weights.size()), 1e-3);
  for (double& weight : weights) weight += least - worst;
  return weights;
}

}  // namespace pdabc
