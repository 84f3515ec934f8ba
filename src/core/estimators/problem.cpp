#include "core/estimators/problem.h"

#include "core/estimators/score_factory.h"

namespace pdabc {

KnownDirections known_directions(const Problem& problem, bool use_targets) {
  // A link is directed by any condition that targets just one of its ends.
  std::vector<std::vector<std::size_t>> targeted(problem.cells.markers.size());
  for (Node marker = 0; use_targets && marker < targeted.size(); ++marker) {
    targeted[marker] = targeting_conditions(problem.cells, marker);
  }
  return [&rules = problem.rules, targeted = std::move(targeted)](Arc arc) {
    return contains(rules.required[arc.to], arc.from) ||
           rules.cost(arc.to, arc.from) == kInfinity || targeted[arc.from] != targeted[arc.to];
  };
}

void name_evidence(const Problem& problem, bool use_targets, Fusion& fusion) {
  const KnownDirections by_prior = known_directions(problem, false);
  const KnownDirections known = known_directions(problem, use_targets);
  for (PairSupport& pair : fusion.pairs) {
    if (!pair.is_resolved()) continue;
    pair.evidence = known(pair.arc) ? Evidence::kIntervention : Evidence::kPattern;
    if (by_prior(pair.arc)) pair.evidence = Evidence::kPrior;
  }
}

std::vector<double> score_graph(Problem problem, const Dag& dag, Runtime& runtime) {
  problem.rules.candidates = with_both_directions(dag);
  const Rows rows = in_order(problem.cells.n_rows);
  const auto factory = make_score_factory(problem, rows, Random(0), runtime);
  const std::unique_ptr<Score> score = factory->scaled_by(rows, true)(rows, 0);
  std::vector<double> terms(dag.size());
  runtime.parallel_for(dag.size(), [&](std::size_t node, std::size_t /*worker*/) {
    const std::unique_ptr<Family> family = score->new_family();
    family->reset(static_cast<Node>(node), dag[node]);
    terms[node] = family->score();
  });
  return terms;
}

}  // namespace pdabc
