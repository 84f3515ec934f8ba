#include "core/swarm/narrowing.h"

#include <algorithm>
#include <utility>

namespace pdabc {
namespace {

constexpr std::size_t kMostUnscreened = 128;
constexpr std::size_t kFirstParents = 4;
constexpr std::size_t kRunnersUp = 4;
constexpr std::size_t kRunnersUpOfAGraph = 8;
constexpr std::size_t kIterationsPerScreen = 3;

class Screen {
 public:
  // Lists each node's first few parents, taken greedily and without regard to cycles.
  Screen(const Score& score, const CancellationToken& token, Runtime& runtime)
      : score_(score), token_(token), runtime_(runtime), lists_(score.rules().required) {
    for_each_family(score.rules().required, [this](Family& family) {
      for (std::size_t step = 0; step < kFirstParents; ++step) {
        const Step best = list_additions(family, kRunnersUp);
        if (best.gain <= score_.tolerance()) return;
        family.toggle(best.parent);
      }
      list_additions(family, kRunnersUp);
    });
  }

  void widen(const Dag& dag) {
    for_each_family(dag, [this](Family& family) { list_additions(family, kRunnersUpOfAGraph); });
    // An arc that is turned round needs the other parents of its old end.
    for (Node node = 0; node < dag.size(); ++node) {
      const Parents& parents = dag[node];
      lists_[node].insert(lists_[node].end(), parents.begin(), parents.end());
      for (auto parent = parents.begin(); parent != parents.end(); ++parent) {
        lists_[*parent].insert(lists_[*parent].end(), parents.begin(), parent);
      }
    }
  }

  std::unique_ptr<Score> narrowed() {
    lists_ = with_both_directions(std::move(lists_));
    return score_.narrowed(lists_);
  }

 private:
  template <typename Visit>
  void for_each_family(const Dag& dag, const Visit& visit) {
    runtime_.parallel_for(dag.size(), [&](std::size_t node, std::size_t /*worker*/) {
      if (token_.should_stop()) return;
      const std::unique_ptr<Family> family = score_.new_family();
      family->reset(static_cast<Node>(node), dag[node]);
      visit(*family);
    });
  }

  // Lists the most promising new parents, and returns the best.
  Step list_additions(const Family& family, std::size_t count) {
    std::vector<Step> steps;
    for (const Node other : score_.scopes().of(family.node())) {
      const double gain = family.gain(other);
      if (gain != -kInfinity && !contains(family.parents(), other)) steps.push_back({other, gain});
    }
    const auto end = steps.begin() + static_cast<std::ptrdiff_t>(std::min(count, steps.size()));
    std::partial_sort(steps.begin(), end, steps.end());
    std::for_each(steps.begin(), end,
                  [&](Step step) { lists_[family.node()].push_back(step.parent); });
    return steps.empty() ? Step{} : steps.front();
  }

  const Score& score_;
  const CancellationToken& token_;
  Runtime& runtime_;
  Dag lists_;
};

}  // namespace

std::vector<Harvest> roam_screened(const Score& score, const SwarmOptions& options,
                                   const Random& random, const CancellationToken& token,
                                   Runtime& runtime) {
  if (score.n_nodes() <= kMostUnscreened || !score.scopes().is_complete()) {
    return roam(score, first_solutions(score, runtime), options, random, token, runtime);
  }
  SwarmOptions stage = options;
  stage.iterations = 0;
  std::vector<Solution> guesses;
  if (score.n_nodes() <= kMostGuessed) guesses = first_solutions(score, runtime);
  Screen screen(score, token, runtime);
  for (const Solution& guess : guesses) screen.widen(guess.dag);
  std::unique_ptr<Score> narrow = screen.narrowed();
  if (guesses.empty() && !token.should_stop()) guesses = first_solutions(*narrow, runtime);
  std::vector<Harvest> harvests = roam(*narrow, guesses, stage, random.stream(0), token, runtime);
  std::size_t done = 0;
  do {
    for (const Harvest& harvest : harvests) screen.widen(harvest.best.dag);
    if (token.should_stop()) break;
    narrow = screen.narrowed();
    std::vector<Territory> territories;
    territories.reserve(harvests.size());
    for (const Harvest& harvest : harvests) territories.push_back({narrow.get(), {harvest.best}});
    stage.iterations = std::min(options.iterations - done, std::max(kIterationsPerScreen, done));
    runtime.plan(stage.colonies * (stage.iterations + 1));
    std::vector<Harvest> next =
        run_swarm(territories, stage, random.stream(done + 1), token, runtime);
    for (std::size_t i = 0; i < next.size(); ++i) {
      next[i].trace.insert(next[i].trace.begin(), harvests[i].trace.begin(),
                           harvests[i].trace.end() - 1);
    }
    harvests = std::move(next);
    done += stage.iterations;
  } while (done < options.iterations);
  return harvests;
}

}  // namespace pdabc
