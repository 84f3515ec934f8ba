#include "core/estimators/gaussian_dag.h"

#include <cmath>

#include "core/data/completed_cells.h"
#include "core/sem/neighbor_selection.h"
#include "core/stats/eigen_index.h"

namespace pdabc {

namespace {

// Dense graphs have many local optima, so a small panel with one is searched again, until its best
// score repeats.
Harvest search_with_restarts(const Score& score, FitContext context, const SemOptions& options) {
  Harvest best = best_of(find_initial_solutions(score, context));
  std::vector<Arc> arcs;
  list_arcs(best.best.dag, arcs);
  if (static_cast<double>(arcs.size()) <=
          options.max_sparse_in_degree * static_cast<double>(score.n_nodes()) ||
      score.n_nodes() > options.max_unscreened_size)
    return best;
  for (std::size_t restart = 1; restart < 2 * options.search_count; ++restart) {
    context.random = context.random.stream(restart);
    const Harvest next = best_of(find_initial_solutions(score, context));
    if (std::abs(next.best.score - best.best.score) < options.min_improvement) break;
    if (next.best.score > best.best.score) best = next;
  }
  return best;
}

}  // namespace

Harvest find_gaussian_dag(const FitContext& context, const PreprocessedData& data,
                          const Eigen::MatrixXd& shifts, std::size_t max_unscreened_size,
                          const SemOptions& options) {
  const Cells& original = context.problem.cells;
  const bool has_shifts = shifts.size() > 0;
  std::vector<int> conditions;
  for (const std::uint32_t sample : data.samples.of_place)
    conditions.push_back(has_shifts ? static_cast<int>(data.samples.condition[sample]) + 1 : 1);
  Problem problem{{}, context.problem.rules, context.problem.scoring};
  problem.scoring.kind = ScoreKind::kGaussian;
  charge_for_gaps(data.overlap, std::log(data.n), problem.rules.cost);
  Cells& cells = problem.cells;
  cells.n_rows = conditions.size();
  cells.condition = {conditions.data(), has_shifts ? original.condition.count : 1};
  cells.effects =
      has_shifts ? original.effects : std::vector(original.markers.size(), Effect::kNone);
  cells.baseline = has_shifts ? original.baseline : std::vector<std::size_t>{0};

  Eigen::MatrixXd values = data.residuals;
  for (Eigen::Index marker = 0; marker < values.cols(); ++marker) {
    context.runtime.checkpoint();
    for (Row row = 0; has_shifts && row < cells.n_rows; ++row) {
      const std::size_t condition = cells.condition[row];
      const double shift = shifts(eigen_index(condition), marker);
      if (cells.baseline[condition] != condition && !std::isnan(shift))
        values(row, marker) += shift;
    }
    // Units change no score, but the search tries the order of the variances first.
    values.col(marker) *= data.units(marker);
    cells.markers.push_back({values.col(marker).data()});
  }

  Dag& candidates = problem.rules.candidates;
  if (cells.markers.size() > max_unscreened_size)
    candidates = screen_candidates(problem.rules, data, context.runtime);
  const Rows rows = in_order(cells.n_rows);
  for (std::size_t round = 1;; ++round) {
    const auto factory = make_score_factory(problem, rows, Random(0), context.runtime);
    Harvest best = search_with_restarts(*factory->scaled_by(rows, true)(rows, 0),
                                        context.with_problem(problem), options);
    // A pair that the screen missed shows as a residual correlation.
    if (candidates.empty() || round == 2 || context.token.should_stop() ||
        add_residual_candidates(make_regression_sem(best.best.dag, data.correlations), data,
                                candidates, context.runtime) == 0)
      return best;
  }
}

}  // namespace pdabc
