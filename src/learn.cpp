#include <string>
#include <vector>

#include "fit_output.h"
#include "job.h"
#include "problem_input.h"
#include "r_values.h"

namespace {

using pdabc::count;

pdabc::SwarmOptions swarm_options(const Rcpp::List& control) {
  pdabc::SwarmOptions options;
  options.colonies = count(control, "colonies");
  options.bees = count(control, "bees");
  options.iterations = count(control, "iterations");
  options.stop_when_settled = control["stop_when_settled"];
  options.limit = count(control, "limit");
  options.alpha = control["alpha"];
  options.beta = control["beta"];
  options.rho = control["rho"];
  options.q0 = control["q0"];
  return options;
}

// Calls visit(from, to, row) for each row of a table of arcs, whose nodes count from 1.
template <typename Visit>
void for_each_arc(const Rcpp::List& arcs, const Visit& visit) {
  const std::vector<pdabc::Node> from = arcs["from"];
  const std::vector<pdabc::Node> to = arcs["to"];
  for (std::size_t row = 0; row < from.size(); ++row) visit(from[row] - 1, to[row] - 1, row);
}

pdabc::ArcRules arc_rules(const Rcpp::List& given, std::size_t n_markers) {
  pdabc::ArcRules rules(n_markers);
  const Rcpp::List priced = given["priced"];
  const std::vector<double> costs = priced["cost"];
  for_each_arc(priced, [&](pdabc::Node from, pdabc::Node to, std::size_t row) {
    rules.cost.at(from, to) += costs[row];
  });
  for_each_arc(given["required"], [&](pdabc::Node from, pdabc::Node to, std::size_t /*row*/) {
    pdabc::toggle_member(rules.required[to], from);
  });
  rules.max_parents = count(given, "max_parents");
  return rules;
}

// One column of each matrix per intervention, and one row of `targets` per target of each.
pdabc::Interventions read_interventions(const Rcpp::List& given) {
  const std::vector<std::size_t> contrasts = given["contrast"];
  const auto read_column = [&](const char* name, std::size_t index) -> Eigen::ArrayXd {
    return pdabc::view(Rcpp::NumericMatrix(given[name])).col(static_cast<Eigen::Index>(index));
  };
  pdabc::Interventions interventions;
  for (std::size_t i = 0; i < contrasts.size(); ++i) {
    interventions.push_back({contrasts[i] - 1,
                             {},
                             read_column("shift", i),
                             read_column("standard_error", i),
                             read_column("margin", i)});
  }
  const Rcpp::List targets = given["targets"];
  const std::vector<std::size_t> owners = targets["intervention"];
  const std::vector<pdabc::Node> nodes = targets["node"];
  const std::vector<int> effects = targets["effect"];
  for (std::size_t i = 0; i < owners.size(); ++i)
    interventions[owners[i] - 1].targets.push_back(
        {nodes[i] - 1, static_cast<pdabc::Effect>(effects[i])});
  return interventions;
}

pdabc::FitResult run_estimator(const std::string& name, const pdabc::FitContext& context,
                               const pdabc::SemOptions& options) {
  if (name == "sem") return pdabc::run_sem_estimator(context, options);
  if (name == "pooled") return pdabc::run_pooled_estimator(context);
  if (name == "published") return pdabc::run_published_estimator(context);
  return pdabc::run_vote_estimator(context);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_learn(const std::string& estimator, const Rcpp::List& input,
                     const Rcpp::List& scoring, const Rcpp::List& rules, const Rcpp::List& controls,
                     int seed, const Rcpp::List& job) {
  pdabc::Problem problem = pdabc::read_problem(input, scoring);
  problem.rules = arc_rules(rules, problem.cells.markers.size());
  const Rcpp::List control = controls["tables"];
  const pdabc::SwarmOptions options = swarm_options(control);
  const pdabc::SwarmOptions gaussian_options = swarm_options(controls["lines"]);
  const double time_limit = control["time_limit"];
  if (estimator == "sem") problem.interventions = read_interventions(input["interventions"]);
  const pdabc::SemOptions sem_options;

  pdabc::FitResult result;
  std::optional<pdabc::Summary> summary;
  const bool summarizes = input["summarizes"];
  bool timed_out = false;
  pdabc::run_job(job, [&](pdabc::Runtime& runtime) {
    pdabc::CancellationToken& token = runtime.token();
    token.set_timeout(time_limit);
    const pdabc::Random random = pdabc::seeded(seed);
    result = run_estimator(estimator, {problem, options, gaussian_options, random, token, runtime},
                           sem_options);
    if (summarizes && (result.sem || !token.timed_out()))
      summary = pdabc::summarize(problem, result, sem_options, runtime);
    timed_out = token.timed_out();
  });
  Rcpp::List found = pdabc::describe(result);
  found["timed_out"] = timed_out;
  if (summary) found["summary"] = pdabc::describe(*summary);
  return found;
}

// The summary of a network that is given.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_summarize(const Rcpp::IntegerMatrix& adjacency, const Rcpp::List& input,
                         const Rcpp::List& job) {
  const pdabc::Problem problem{pdabc::borrow_cells(input), pdabc::ArcRules(0), {}};
  std::vector<pdabc::Arc> arcs;
  pdabc::list_arcs(pdabc::to_dag(adjacency), arcs);
  pdabc::FitResult result;
  for (const pdabc::Arc arc : arcs) result.fusion.pairs.push_back({arc, 1.0, 1.0, 0, true});
  return pdabc::describe(pdabc::job_result(
      job, [&](auto& runtime) { return pdabc::summarize(problem, result, {}, runtime); }));
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_score_graph(const Rcpp::IntegerMatrix& adjacency, const Rcpp::List& input,
                                    const Rcpp::List& scoring, const Rcpp::List& job) {
  const pdabc::Problem problem = pdabc::read_problem(input, scoring);
  const pdabc::Dag dag = pdabc::to_dag(adjacency);
  return pdabc::job_result(
      job, [&](auto& runtime) { return pdabc::score_graph(problem, dag, runtime); });
}
