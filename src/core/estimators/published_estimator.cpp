#include "core/data/levels.h"
#include "core/estimators/estimators.h"
#include "core/swarm/swarm.h"

namespace pdabc {
namespace {

constexpr double kPublishedSelectionThreshold = 0.4;

}  // namespace

FitResult run_published_estimator(const FitContext& context) {
  const Problem& problem = context.problem;
  Runtime& runtime = context.runtime;
  const Rows rows = in_order(problem.cells.n_rows);
  const auto factory = make_score_factory(problem, rows, context.random.stream(0), runtime);
  std::vector<Rows> conditions = split_by_condition(problem.cells, rows);
  runtime.plan(conditions.size() * (context.options.iterations + 1));

  std::vector<std::unique_ptr<Score>> scores(conditions.size());
  std::vector<Territory> territories(conditions.size());
  runtime.parallel_for(conditions.size(), [&](std::size_t i, std::size_t /*worker*/) {
    conditions[i] = without_outliers(problem.cells, conditions[i]);
    // Within one condition a clamped target would be constant, and could have no child.
    scores[i] =
        factory->scaled_by(conditions[i], false)(conditions[i], kCacheBytes / conditions.size());
    territories[i].score = scores[i].get();
  });

  SwarmOptions options = context.options;
  options.moves = Moves::kArcs;
  const std::vector<Harvest> harvests =
      run_swarm(territories, options, context.random.stream(1), context.token, runtime);

  FitResult result;
  const KnownDirections known = known_directions(problem, false);
  std::vector<Vote> votes;
  for (std::size_t i = 0; i < harvests.size(); ++i) {
    votes.push_back(cast_vote(harvests[i].best.dag, *scores[i], known));
    result.traces.push_back(harvests[i].trace);
    result.cells_used += conditions[i].size();
  }
  result.fusion = fuse_by_arcs(votes, problem.cells.markers.size(), kPublishedSelectionThreshold);
  name_evidence(problem, false, result.fusion);
  result.kind = problem.scoring.kind;
  return result;
}

}  // namespace pdabc
