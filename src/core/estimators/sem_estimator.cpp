#include <algorithm>
#include <cmath>

#include "core/estimators/gaussian_dag.h"
#include "core/estimators/transform_selector.h"
#include "core/sem/blocks.h"
#include "core/sem/initial_graphs.h"
#include "core/sem/local_search.h"
#include "core/sem/misfit.h"
#include "core/sem/neighbor_selection.h"
#include "core/sem/pervasive_factors.h"
#include "core/stats/matrices.h"
#include "core/swarm/narrowing.h"

namespace pdabc {
namespace {

// At most `options.max_value_count` values of the pool.
Rows subsample_rows(const Cells& cells, const Rows& pool, const SemOptions& options) {
  const std::size_t limit =
      options.max_value_count / std::min<std::size_t>(cells.markers.size(), 6000);
  if (pool.size() <= limit) return pool;
  Random random(0);
  Rows rows = draw_rows(split_by_condition(cells, pool), 1.0, limit, random);
  for (Row& index : rows) index = pool[index];
  return rows;
}

// Whether each marker correlates with some other beyond chance.
NodeMask mark_correlated_markers(const PreprocessedData& data, const SemOptions& options) {
  const auto size = static_cast<double>(data.correlations.cols());
  const double threshold = 2.0 * (std::log(size) + options.multiple_testing_margin) / data.n;
  NodeMask mask;
  for (Eigen::Index marker = 0; marker < data.correlations.cols(); ++marker)
    mask.push_back((data.correlations.col(marker).array().square() > threshold).count() > 1 ? 1
                                                                                            : 0);
  return mask;
}

// Any other marker has no edge in the optimum, so the search leaves it out.
Parents select_linked_markers(const PreprocessedData& data, const EdgePenalties& penalties,
                              const SemOptions& options) {
  NodeMask mask = mark_correlated_markers(data, options);
  penalties.directed.for_each([&](Arc arc, double penalty) {
    if (penalty < penalties.base) mask[arc.from] = mask[arc.to] = 1;
  });
  Parents markers;
  for (Node to = 0; to < mask.size(); ++to) {
    for (const Node from : penalties.required[to]) mask[from] = mask[to] = 1;
  }
  for (Node marker = 0; marker < mask.size(); ++marker) {
    if (mask[marker] != 0) markers.push_back(marker);
  }
  return markers;
}

// An optimum of the panel as one over all `marker_count` markers.
SemOptimum expand_optimum(const SemOptimum& part, const Parents& markers,
                          std::size_t marker_count) {
  const Eigen::VectorXd zeros = Eigen::VectorXd::Zero(static_cast<Eigen::Index>(marker_count));
  SemOptimum whole{{{},
                    zeros,
                    zeros.array() - kInfinity,
                    Eigen::MatrixXd::Zero(zeros.size(), part.model.loadings.cols()),
                    part.model.cost},
                   SparseEdgeStateCosts(marker_count)};
  merge_subproblem(markers, part.model, whole.model);
  for (Node i = 0; i < markers.size(); ++i)
    whole.model.loadings.row(markers[i]) = part.model.loadings.row(i);
  for (const auto table : {&SparseEdgeStateCosts::directed, &SparseEdgeStateCosts::bidirected,
                           &SparseEdgeStateCosts::absent}) {
    (part.margins.*table).for_each([&](Arc arc, double margin) {
      (whole.margins.*table).at(markers[arc.from], markers[arc.to]) = margin;
    });
  }
  return whole;
}

// The graphs that `count` disjoint groups of colonies vote for, on subsamples of the cells.
std::vector<Dag> vote_for_graphs(const FitContext& context, const SemFit& fit, std::size_t count,
                                 const SemOptions& options, FitResult& result) {
  Problem problem = context.problem;
  if (problem.cells.markers.size() > options.max_unscreened_size)
    problem.rules.candidates = screen_candidates(problem.rules, fit.data, context.runtime);
  ColonyVotes colonies = collect_votes(context.with_problem(problem), fit.data.samples.rows,
                                       /*allows_warm_starts=*/false);
  if (!colonies.traces.empty()) result.traces = std::move(colonies.traces);
  std::vector<std::vector<Vote>> groups(std::min(count, colonies.votes.size()));
  for (std::size_t i = 0; i < colonies.votes.size(); ++i)
    groups[i % count].push_back(std::move(colonies.votes[i]));
  std::vector<Dag> graphs;
  graphs.reserve(groups.size());
  for (const std::vector<Vote>& votes : groups)
    graphs.push_back(
        selected_arcs(fuse_acyclic(votes, problem.rules, 0.5), problem.cells.markers.size()));
  return graphs;
}

// Lowers the margins of `optimum` to those of `first`, for the edges that both have.
void inherit_margins(const SemOptimum& first, SemOptimum& optimum) {
  for (const Edge& edge : optimum.model.edges) {
    if (edge.is_bidirected || !has_directed_edge(first.model, {edge.from, edge.to})) continue;
    for (const auto table : {&SparseEdgeStateCosts::directed, &SparseEdgeStateCosts::bidirected,
                             &SparseEdgeStateCosts::absent}) {
      for (const auto [from, to] : {Arc{edge.from, edge.to}, Arc{edge.to, edge.from}}) {
        double& margin = (optimum.margins.*table).at(from, to);
        margin = std::min(margin, (first.margins.*table)(from, to));
      }
    }
  }
}

// The objective over the linked markers, at one effective sample size.
struct TemperedPanel {
  std::vector<PairDependence> dependences;
  std::vector<Arc> spillover;
  Subproblem panel;
  Dag initial_graph;
};

TemperedPanel make_tempered_panel(const FitContext& context, const PreprocessedData& data,
                                  const Dag& linear, const InterventionTests& tests,
                                  const ResponseLikelihood& likelihood, double sample_size,
                                  double base_penalty, const SemOptions& options) {
  TemperedPanel result;
  result.dependences = find_pair_dependences(data, linear, base_penalty, options, context.runtime);
  result.spillover =
      find_spillover_pairs(context.problem.cells, data,
                           compute_min_detectable_correlation(base_penalty, sample_size), options);
  const EdgePenalties penalties =
      compute_edge_penalties(context.problem.rules, data, tests, result.dependences,
                             result.spillover, base_penalty, options);
  const Parents markers = select_linked_markers(data, penalties, options);
  Subproblem& panel = result.panel = {markers,
                                      NodeMask(markers.size(), 1),
                                      {submatrix(data.correlations, markers),
                                       rows_of(data.known_noise, markers),
                                       sample_size,
                                       {},
                                       {}},
                                      penalties.select(markers),
                                      std::vector<std::vector<Input>>(markers.size()),
                                      &likelihood,
                                      &options};
  const Dag allowed = restrict_graph(linear, panel);
  panel.penalties.size_factor += compute_size_factor_penalty(
      make_regression_sem(allowed, panel.statistics.covariance), sample_size, options);
  result.initial_graph = prune_graph(allowed, panel);
  return result;
}

// The first climb, and the factor by which its deviance exceeds what the edge penalty allows for.
std::pair<LatentSem, double> run_first_climb(const TemperedPanel& tempered,
                                             const PreprocessedData& data, Runtime& runtime) {
  const Subproblem& panel = tempered.panel;
  if (panel.markers.empty()) return {};
  SemSearch search(panel, runtime);
  const LatentSem model = search.climb_with_size_factor(tempered.initial_graph);
  return {model, search.estimate_dispersion(model) *
                     compute_multiple_testing_threshold(data, *panel.options) /
                     panel.penalties.base};
}

// Independent searches, best first. The first continues from `first_climb`, and chooses the number
// of factors. The others start from the colonies' votes, if local moves can improve those and the
// results can be compared.
std::vector<SemOptimum> run_searches(const FitContext& context, const TemperedPanel& tempered,
                                     const LatentSem& first_climb, const SemFit& fit,
                                     FitResult& result) {
  const Subproblem& panel = tempered.panel;
  if (panel.markers.empty()) return {SemOptimum()};
  SemSearch first_search(panel, context.runtime);
  const LatentSem first = first_search.select_factor_count(tempered.initial_graph, first_climb);
  // One search retries a rejected size factor, which may have reached a poor local optimum.
  const bool retries_size = first.loadings.cols() < first_climb.loadings.cols();
  context.runtime.advance(context.options.colonies);
  const std::vector<Dag> graphs =
      first_search.has_global_cost() && first_search.is_sparse(first)
          ? vote_for_graphs(context, fit, panel.options->search_count - 1, *panel.options, result)
          : std::vector<Dag>();
  std::vector<SemOptimum> optima(graphs.size() + 1);
  optima[0] = first_search.perturb_and_climb(first, panel.is_active);
  // The square root allows for what a smooth first search did not need to gain.
  const double max_initial_cost =
      optima[0].model.cost +
      panel.options->abandonment_factor *
          (first.cost - optima[0].model.cost +
           panel.penalties.base * std::sqrt(static_cast<double>(panel.markers.size())));
  context.runtime.parallel_for(graphs.size(), [&](std::size_t index, std::size_t /*worker*/) {
    const std::size_t i = index + 1;
    SemSearch search(panel, context.runtime);
    const Eigen::MatrixXd& loadings = (index == 0 && retries_size ? first_climb : first).loadings;
    LatentSem model =
        search.climb({search.initialize(restrict_graph(graphs[index], panel), loadings)});
    const NodeMask is_dirty = mark_endpoints(
        model.cost > max_initial_cost ? Move() : compute_graph_difference(optima[0].model, model),
        panel.markers.size());
    optima[i] = search.perturb_and_climb(std::move(model), is_dirty);
    inherit_margins(optima[0], optima[i]);
    context.runtime.advance(context.options.colonies);
  });
  if (optima.size() > 1 && retries_size &&
      !(has_lower_cost(optima[1].model, optima[0].model) &&
        first_search.has_identified_size_factor(optima[1].model)))
    optima.erase(optima.begin() + 1);
  std::stable_sort(optima.begin(), optima.end(),
                   [](auto& a, auto& b) { return has_lower_cost(a.model, b.model); });
  return optima;
}

}  // namespace

FitResult run_sem_estimator(const FitContext& context, const SemOptions& options) {
  const Problem& problem = context.problem;
  const Cells& cells = problem.cells;
  Runtime& runtime = context.runtime;
  runtime.plan((options.search_count + 1) * context.options.colonies);
  // Only the colonies' subsamples depend on the seed, so the objective does not.
  FitContext unseeded = context;
  unseeded.random = Random(0);
  const Rows pool = draw_pool(cells, Random(0), runtime);
  const Rows rows = subsample_rows(cells, pool, options);
  FitResult result;
  result.kind = problem.scoring.kind;
  SemFit& fit = result.sem.emplace(SemFit{preprocess_on_best_scale(cells, rows, runtime),
                                          problem.interventions,
                                          SearchResult(),
                                          {},
                                          {}});
  PreprocessedData& data = fit.data;
  result.cells_used = pool.size() - (rows.size() - data.samples.rows.size());
  const NodeMask is_correlated = mark_correlated_markers(data, options);
  const auto correlated_count =
      static_cast<std::size_t>(std::count(is_correlated.begin(), is_correlated.end(), 1));
  if (correlated_count > options.max_dense_size)
    fit.factor_count = regress_out_latent_factors(data, correlated_count, options, runtime);

  // Markers that nearly determine each other hide their edges from a screen.
  const Harvest linear = find_gaussian_dag(
      unseeded, data, {}, data.scale == Scale::kRanks ? options.max_dense_size : kMostGuessed,
      options);
  result.traces = {linear.trace};
  const Dag& linear_dag = linear.best.dag;
  prepare_interventions(data.correlations, options, fit.interventions);
  const InterventionTests tests(fit.interventions, cells.markers.size(), options);
  const ResponseLikelihood likelihood(fit.interventions, cells.markers.size(), options);
  fit.effective_sample_size = compute_effective_sample_size(data, linear_dag, options, runtime);
  const double base_penalty = compute_base_penalty(data, fit.effective_sample_size, options);
  const auto make_panel = [&] {
    return make_tempered_panel(context, data, linear_dag, tests, likelihood,
                               fit.effective_sample_size, base_penalty, options);
  };
  TemperedPanel tempered = make_panel();
  auto [first_climb, overdispersion] = run_first_climb(tempered, data, runtime);
  // Quasi-likelihood. Once only, since real data have residual structure at every scale.
  if (overdispersion > options.min_overdispersion) {
    fit.effective_sample_size /= std::min(overdispersion, options.max_overdispersion);
    tempered = make_panel();
    first_climb = run_first_climb(tempered, data, runtime).first;
  }
  fit.min_detectable_correlation =
      compute_min_detectable_correlation(base_penalty, fit.effective_sample_size);

  std::vector<SearchResult> searches;
  for (const SemOptimum& part : run_searches(context, tempered, first_climb, fit, result)) {
    SearchResult& search = searches.emplace_back();
    search.optimum = expand_optimum(part, tempered.panel.markers, cells.markers.size());
    search.response_arcs = explain_responses(search.optimum.model, fit.interventions, tests,
                                             problem.rules, options, runtime);
  }
  const LatentSem& model = searches.front().optimum.model;
  fit.factor_count += static_cast<std::size_t>(model.loadings.cols());
  result.fusion =
      compute_edge_support(searches, {problem.rules, fit.interventions, tests, tempered.dependences,
                                      data.correlations, fit.effective_sample_size, base_penalty,
                                      fit.factor_count > 0, context.token.timed_out(), options});
  mark_feedback(result.fusion, problem.rules.required);
  fit.excluded_pairs = list_excluded_pairs(model, result.fusion, linear_dag, tempered.spillover,
                                           data.correlations, fit.min_detectable_correlation);
  fit.link_tests = count_link_tests(model, tests);
  fit.best = std::move(searches.front());
  return result;
}

}  // namespace pdabc
