#include "core/estimators/vote.h"

#include <algorithm>

#include "core/data/row_order.h"
#include "core/swarm/narrowing.h"

namespace pdabc {
namespace {

// Larger subsamples would let ever smaller flaws of the model show as links.
constexpr std::size_t kSubsampleCells = 4000;
constexpr std::size_t kSubsampleCellsPerCondition = 100;
constexpr std::size_t kPseudoCount = 3;
constexpr std::size_t kWarmStarts = 4;
constexpr std::size_t kWarmStartIterations = 8;

// Beyond this many subsamples' worth of cells, more would hardly change the votes.
constexpr std::size_t kSubsamplesPerPool = 16;

std::size_t subsample_size(const Cells& cells) {
  return std::max(kSubsampleCells, kSubsampleCellsPerCondition * cells.condition.count);
}

Vote required_vote(const ArcRules& rules) {
  Vote vote;
  for (Node to = 0; to < rules.required.size(); ++to) {
    for (const Node from : rules.required[to]) vote.push_back({{from, to}, true, 0});
  }
  return vote;
}

}  // namespace

Rows draw_pool(const Cells& cells, Random random, Runtime& runtime) {
  const Rows sorted = sort_rows_canonically(cells, runtime);
  Rows pool = draw_rows(split_by_condition(cells, sorted), 1.0,
                        kSubsamplesPerPool * subsample_size(cells), random);
  for (Row& index : pool) index = sorted[index];
  return pool;
}

std::vector<Harvest> find_initial_solutions(const Score& score, const FitContext& context) {
  SwarmOptions options = context.options;
  options.moves = Moves::kOrders;
  options.colonies = kWarmStarts;
  options.iterations = kWarmStartIterations;
  options.limit = options.iterations + 1;
  options.stop_when_settled = true;
  return roam_screened(score, options, context.random.stream(4), context.token, context.runtime);
}

ColonyVotes collect_votes(const FitContext& context, const Rows& pool, bool allows_warm_starts) {
  if (context.token.timed_out()) return {};
  const Cells& cells = context.problem.cells;
  const std::vector<Rows> conditions = split_by_condition(cells, pool);
  const auto factory =
      make_score_factory(context.problem, pool, context.random.stream(1), context.runtime);
  const std::vector<Harvest> initial_solutions =
      allows_warm_starts && !factory->counts_cells()
          ? find_initial_solutions(*factory->scaled_by(pool, true)(pool, 0), context)
          : std::vector<Harvest>();
  if (context.token.timed_out()) return {};
  SwarmOptions options = factory->counts_cells() ? context.options : context.gaussian_options;
  options.moves = Moves::kNearbyOrders;
  context.runtime.plan(options.colonies * (options.iterations + 1));
  std::vector<Arc> found;
  if (!initial_solutions.empty()) list_arcs(best_of(initial_solutions).best.dag, found);
  const auto score_on =
      factory->for_subsamples(options.colonies, found.size(), context.random.stream(2));

  // The colonies share nothing: agreement that they talked each other into would be no support.
  const KnownDirections known = known_directions(context.problem, true);
  std::vector<Vote> votes(options.colonies);
  std::vector<std::vector<double>> traces(options.colonies);
  context.runtime.parallel_for(options.colonies, [&](std::size_t colony, std::size_t /*worker*/) {
    if (context.token.should_stop()) return;
    const Random random = context.random.stream(3).stream(colony);
    Random own = random.stream(0);
    const Rows indices = draw_rows(conditions, kSubsampleShare, subsample_size(cells), own);
    const std::unique_ptr<Score> score = score_on(colony, indices);
    Territory territory{score.get(), {}};
    if (!initial_solutions.empty()) {
      // The best warm start carries the vote, but a link is strong only if the others found it too.
      const Harvest& warm_start = colony % 2 == 0
                                      ? best_of(initial_solutions)
                                      : initial_solutions[colony / 2 % initial_solutions.size()];
      territory.starts.push_back(warm_start.best);
    }
    const Harvest harvest =
        run_swarm({territory}, options, random.stream(1), context.token, context.runtime).front();
    if (context.token.timed_out()) return;
    votes[colony] = cast_vote(harvest.best.dag, *score, known);
    traces[colony] = harvest.trace;
  });

  ColonyVotes result;
  for (std::size_t colony = 0; colony < options.colonies; ++colony) {
    if (traces[colony].empty()) continue;
    result.votes.push_back(std::move(votes[colony]));
    result.traces.push_back(std::move(traces[colony]));
  }
  result.is_complete = result.votes.size() == options.colonies;
  return result;
}

FitResult run_vote_estimator(const FitContext& context) {
  const Problem& problem = context.problem;
  const Rows pool = draw_pool(problem.cells, context.random.stream(0), context.runtime);
  ColonyVotes colonies = collect_votes(context, pool, /*allows_warm_starts=*/true);
  // After a timeout, add kPseudoCount empty graphs, which shrinks selection frequencies toward 0.
  if (!colonies.is_complete)
    colonies.votes.resize(colonies.votes.size() + kPseudoCount, required_vote(problem.rules));
  FitResult result;
  result.fusion = fuse_acyclic(colonies.votes, problem.rules, kSelectionThreshold);
  name_evidence(problem, true, result.fusion);
  result.traces = std::move(colonies.traces);
  result.kind = problem.scoring.kind;
  result.cells_used = pool.size();
  return result;
}

}  // namespace pdabc
