#include "core/swarm/swarm.h"

#include <algorithm>
#include <memory>

#include "core/swarm/colony.h"

namespace pdabc {
namespace {

// Half the colonies hold the best score, and it has stood for a while. An iteration on few nodes
// tries few moves and costs little, so there it must stand for longer.
bool is_settled(const std::vector<Harvest>& harvests, const Score& score) {
  constexpr std::size_t kQuietNodeVisits = 48;
  const std::size_t quiet =
      std::max<std::size_t>(2, (kQuietNodeVisits + score.n_nodes() - 1) / score.n_nodes());
  const std::size_t length = harvests.front().trace.size();
  if (length <= quiet) return false;
  double best = -kInfinity;
  for (const Harvest& harvest : harvests) best = std::max(best, harvest.trace.back());
  const auto n_at_best = [&](std::size_t iteration) {
    return static_cast<std::size_t>(std::count_if(
        harvests.begin(), harvests.end(),
        [&](const Harvest& h) { return h.trace[iteration] >= best - 2.0 * score.tolerance(); }));
  };
  return n_at_best(length - 1 - quiet) > 0 && 2 * n_at_best(length - 1) >= harvests.size();
}

// By turns the best colony, and each of the others.
const Harvest& guide_for(std::size_t colony, const std::vector<Harvest>& harvests,
                         std::size_t iteration) {
  const Harvest& best = best_of(harvests);
  if (iteration % 2 == 1 && &best != &harvests[colony]) return best;
  return harvests[(colony + 1 + iteration % (harvests.size() - 1)) % harvests.size()];
}

void fuse_pheromone(const std::vector<std::unique_ptr<Colony>>& colonies) {
  std::vector<Pheromone*> pheromones;
  for (const auto& colony : colonies) {
    if (std::optional<Pheromone>& own = colony->pheromone()) pheromones.push_back(&*own);
  }
  Pheromone::fuse(pheromones);
}

}  // namespace

std::vector<Solution> first_solutions(const Score& score, const Runtime& runtime) {
  const ArcRules& rules = score.rules();
  std::vector<Solution> solutions;
  for (const auto& [order, dag] : score.first_guesses(runtime)) {
    Solution solution{rules.required, order};
    for (Node node = 0; node < dag.size(); ++node) {
      Parents& parents = solution.dag[node];
      for (const Node parent : dag[node]) {
        if (parents.size() < rules.max_parents && !contains(parents, parent)) {
          toggle_member(parents, parent);
        }
      }
    }
    solutions.push_back(solution);
  }
  return solutions;
}

std::vector<Harvest> run_swarm(const std::vector<Territory>& territories,
                               const SwarmOptions& options, const Random& random,
                               const CancellationToken& token, Runtime& runtime) {
  std::vector<std::unique_ptr<Colony>> colonies(territories.size());
  std::vector<Harvest> harvests(territories.size());
  std::vector<Dag> guides(territories.size());
  for (std::size_t iteration = 0; iteration <= options.iterations; ++iteration) {
    runtime.parallel_for(colonies.size(), [&](std::size_t i, std::size_t /*worker*/) {
      if (iteration == 0) {
        colonies[i] = std::make_unique<Colony>(*territories[i].score, territories[i].starts,
                                               options, random.stream(i), token);
      } else {
        colonies[i]->iterate(guides[i]);
      }
      harvests[i].best = colonies[i]->best();
      harvests[i].trace.push_back(harvests[i].best.score);
      runtime.advance();
    });
    if (iteration == options.iterations || token.should_stop()) break;
    if (options.stop_when_settled && is_settled(harvests, *territories.front().score)) break;
    if (options.moves == Moves::kArcs) {
      fuse_pheromone(colonies);
    } else if (colonies.size() > 1) {
      for (std::size_t i = 0; i < guides.size(); ++i)
        guides[i] = guide_for(i, harvests, iteration).best.dag;
    }
  }
  return harvests;
}

std::vector<Harvest> roam(const Score& score, const std::vector<Solution>& guesses,
                          const SwarmOptions& options, const Random& random,
                          const CancellationToken& token, Runtime& runtime) {
  std::vector<Territory> territories(options.colonies, {&score, {}});
  for (std::size_t i = 0; !guesses.empty() && i < std::max(guesses.size(), territories.size());
       ++i) {
    territories[i % territories.size()].starts.push_back(guesses[i % guesses.size()]);
  }
  runtime.plan(options.colonies * (options.iterations + 1));
  return run_swarm(territories, options, random, token, runtime);
}

const Harvest& best_of(const std::vector<Harvest>& harvests) {
  return *std::max_element(harvests.begin(), harvests.end(), [](const auto& a, const auto& b) {
    return a.best.score < b.best.score;
  });
}

}  // namespace pdabc
