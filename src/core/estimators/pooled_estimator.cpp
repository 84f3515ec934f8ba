#include <algorithm>

#include "core/estimators/exact.h"
#include "core/estimators/linearity.h"
#include "core/swarm/narrowing.h"

namespace pdabc {
namespace {

// Counting takes time in proportion to the cells, and a sample of this size already shows the lie
// of the land. On far more cells, the swarm roams the sample and then climbs on them all.
constexpr std::size_t kSampleCells = 20000;
constexpr std::size_t kSampleFrom = 4 * kSampleCells;

constexpr std::size_t kFinishingColonies = 2;
constexpr std::size_t kFinishingIterations = 2;

// A best graph can hinge on a large parent set that no single step leads to. Where it takes no more
// than a few tenths of a second, every parent set is tried.
bool affords_exact_search(const Problem& problem, const ScoreFactory& factory) {
  constexpr std::size_t kMostNodes = 12;
  constexpr std::size_t kCellsAtMostNodes = 2000;
  const std::size_t n_nodes = problem.cells.markers.size();
  return n_nodes <= kMostNodes &&
         (!factory.counts_cells() || problem.cells.n_rows <= kCellsAtMostNodes
                                                                 << (kMostNodes - n_nodes));
}

FitResult find_best_graph(const FitContext& context) {
  const Problem& problem = context.problem;
  const Rows rows = in_order(problem.cells.n_rows);
  const auto factory = make_score_factory(problem, rows, Random(0), context.runtime);
  const ScoreFactory::OnRows score_on = factory->scaled_by(rows, true);
  const std::unique_ptr<Score> score = score_on(rows, kCacheBytes);
  SwarmOptions options = factory->counts_cells() ? context.options : context.gaussian_options;
  options.moves = Moves::kOrders;

  const auto roam_on = [&](const Score& subsample) {
    return roam_screened(subsample, options, context.random.stream(1), context.token,
                         context.runtime);
  };
  std::vector<Harvest> harvests;
  if (!factory->counts_cells() || rows.size() < kSampleFrom) {
    harvests = roam_on(*score);
  } else {
    Random random = context.random.stream(2);
    const double share = static_cast<double>(kSampleCells) / static_cast<double>(rows.size());
    const Rows sample =
        draw_rows(split_by_condition(problem.cells, rows), share, rows.size(), random);
    const Solution start = best_of(roam_on(*score_on(sample, kCacheBytes))).best;
    options.moves = Moves::kNearbyOrders;
    options.bees = 1;
    options.iterations = std::min(options.iterations, kFinishingIterations);
    options.colonies = std::min(options.colonies, kFinishingColonies);
    context.runtime.plan(options.colonies * (options.iterations + 1));
    harvests = run_swarm(std::vector<Territory>(options.colonies, {score.get(), {start}}), options,
                         context.random.stream(3), context.token, context.runtime);
  }

  FitResult result;
  Solution best = best_of(harvests).best;
  if (affords_exact_search(problem, *factory)) {
    const Solution exact = exact_optimum(*score, context.token, context.runtime);
    if (exact.score > best.score + score->tolerance()) best = exact;
  }
  const Vote vote = cast_vote(best.dag, *score, known_directions(problem, true));
  result.fusion = fuse_by_arcs({vote}, best.dag.size(), 0.0);
  for (const Harvest& harvest : harvests) result.traces.push_back(harvest.trace);
  name_evidence(problem, true, result.fusion);
  result.kind = problem.scoring.kind;
  result.cells_used = rows.size();
  result.score = best.score;
  return result;
}

}  // namespace

FitResult run_pooled_estimator(const FitContext& context) {
  Problem problem = context.problem;
  if (problem.scoring.prefers_lines && are_values_linear(context)) {
    problem.scoring.kind = ScoreKind::kGaussian;
  } else {
    problem.rules.max_parents =
        std::min(problem.rules.max_parents, problem.scoring.supported_parents);
  }
  return find_best_graph(context.with_problem(problem));
}

}  // namespace pdabc
