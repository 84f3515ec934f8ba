#include "core/sem/neighbor_selection.h"

#include <cmath>

#include "core/sem/residual_correlations.h"

namespace pdabc {
namespace {

// The squared correlation that chance gives one of a marker's partners in about one case of twenty.
double compute_squared_correlation_threshold(Eigen::Index marker_count, double sample_size) {
  return 2.0 * (std::log(static_cast<double>(marker_count)) + 1.5) / sample_size;
}

bool add_candidate(Node a, Node b, Dag& candidates) {
  if (a == b || contains(candidates[a], b)) return false;
  toggle_member(candidates[a], b);
  toggle_member(candidates[b], a);
  return true;
}

}  // namespace

std::vector<Node> select_neighbors(const Eigen::MatrixXd& correlations, double sample_size,
                                   Node marker, Regression& fit) {
  const auto size = static_cast<std::size_t>(correlations.cols());
  fit.reset(correlations.data(), size, marker, {});
  std::vector<Node> neighbors;
  while (static_cast<double>(4 * neighbors.size()) < sample_size) {
    // Many cells make the smallest misfit significant, so the threshold grows with the neighbours.
    const double growth = 1.0 + std::pow(static_cast<double>(neighbors.size()) / 4.0, 2);
    double min_ratio =
        1.0 - growth * compute_squared_correlation_threshold(correlations.cols(), sample_size);
    Node best = marker;
    for (Node other = 0; other < size; ++other) {
      const double ratio = fit.ratio_if_added(other);
      if (ratio >= min_ratio || other == marker || fit.uses(other)) continue;
      min_ratio = ratio;
      best = other;
    }
    if (best == marker) break;
    fit.toggle(best);
    neighbors.push_back(best);
  }
  return neighbors;
}

Dag screen_candidates(const ArcRules& rules, const PreprocessedData& data, Runtime& runtime) {
  const Eigen::MatrixXd& correlations = data.correlations;
  std::vector<std::vector<Node>> selected(rules.required.size());
  runtime.parallel_for(selected.size(), [&](std::size_t task, std::size_t /*worker*/) {
    const auto marker = static_cast<Node>(task);
    Regression fit;
    selected[marker] = select_neighbors(correlations, data.n, marker, fit);
    // The marker itself, and its three closest correlates.
    Eigen::ArrayXd squares = correlations.col(marker).array().square();
    Eigen::Index other = 0;
    for (int i = 0; i < 4 && squares.maxCoeff(&other) >
                                 compute_squared_correlation_threshold(correlations.cols(), data.n);
         ++i) {
      selected[marker].push_back(static_cast<Node>(other));
      squares(other) = 0.0;
    }
  });
  Dag candidates(selected.size());
  for (Node marker = 0; marker < selected.size(); ++marker) {
    for (const Node other : selected[marker]) add_candidate(marker, other, candidates);
    for (const Node other : rules.required[marker]) add_candidate(marker, other, candidates);
  }
  rules.cost.for_each([&](Arc arc, double cost) {
    if (cost < 0.0) add_candidate(arc.from, arc.to, candidates);
  });
  std::size_t count = 0;
  for (const Parents& own : candidates) count += own.size();
  return 3 * count > candidates.size() * candidates.size() ? Dag() : candidates;
}

std::size_t add_residual_candidates(const LatentSem& model, const PreprocessedData& data,
                                    Dag& candidates, Runtime& runtime) {
  const ResidualCorrelations residuals(model, data.correlations,
                                       Eigen::VectorXd::Zero(model.marker_count()), runtime);
  // Beyond chance among all pairs.
  const double threshold =
      2.0 * compute_squared_correlation_threshold(model.marker_count(), data.n);
  std::size_t count = 0;
  for (Node marker = 0; marker < candidates.size(); ++marker) {
    for (const auto& [square, other] : residuals.largest[marker])
      count += square > threshold && add_candidate(marker, other, candidates) ? 1U : 0U;
  }
  return count;
}

}  // namespace pdabc
