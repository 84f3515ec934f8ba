#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "core/swarm/builder.h"
#include "core/swarm/forager.h"

namespace pdabc {

// Bees that search one score.
class Colony {
 public:
  // The first bees take `starts`, and the others build graphs of their own.
  Colony(const Score& score, std::vector<Solution> starts, const SwarmOptions& options,
         Random random, const CancellationToken& token);

  // `guide` is what the onlookers watch.
  void iterate(const Dag& guide);

  const Solution& best() const { return best_; }
  std::optional<Pheromone>& pheromone() { return pheromone_; }

 private:
  struct Bee {
    Solution solution;
    std::size_t idle_iterations = 0;
  };

  Solution scout();
  Solution arrive(Solution solution);
  template <typename Move>
  void visit(Bee& bee, const Move& move);
  std::vector<double> roulette_weights() const;

  const SwarmOptions& options_;
  const CancellationToken& token_;
  Random random_;
  Workbench bench_;
  std::optional<Pheromone> pheromone_;
  Builder builder_;
  std::unique_ptr<Forager> forager_;
  std::vector<Bee> bees_;
  Solution best_;
};

}  // namespace pdabc
