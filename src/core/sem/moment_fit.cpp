#include "core/sem/moment_fit.h"

#include <cmath>
#include <optional>

#include "core/sem/total_effects.h"
#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/matrices.h"

namespace pdabc {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The covariance of a family's activities. Measurement error and factors are subtracted only as far
// as every conditional variance keeps a tenth of its measured value.
MatrixXd estimate_activity_covariance(const SufficientStatistics& statistics,
                                      const LatentSem& model, const std::vector<Node>& family) {
  MatrixXd measured = submatrix(statistics.covariance, family);
  measured.diagonal().array() += 1e-12;
  const std::optional<MatrixXd> measured_factor = compute_cholesky_factor(measured);
  if (!measured_factor) return MatrixXd::Identity(measured.rows(), measured.cols());
  const MatrixXd loadings = rows_of(model.loadings, family);
  MatrixXd nuisance = loadings.lazyProduct(loadings.transpose());
  for (Node j = 0; j < family.size(); ++j) {
    const double error =
        std::exp(model.log_measurement_variances(family[j])) + statistics.known_noise(family[j]);
    nuisance(j, j) += std::min(error, 0.8 * (measured(j, j) - nuisance(j, j)));
  }
  for (const double fraction : {1.0, 0.9, 0.8, 0.6, 0.3}) {
    MatrixXd result = measured - fraction * nuisance;
    const std::optional<MatrixXd> factor = compute_cholesky_factor(result);
    if (factor &&
        factor->diagonal().cwiseQuotient(measured_factor->diagonal()).cwiseAbs2().minCoeff() > 0.1)
      return result;
  }
  return measured;
}

}  // namespace

void fit_by_moments(const SufficientStatistics& statistics, const NodeMask& is_changed,
                    LatentSem& model, const Runtime& runtime) {
  const LatentSem previous = model;
  const Dag parents = model.list_parents();
  NodeMask is_stale = is_changed;
  NodeMask is_confounded(parents.size());
  std::vector<std::vector<Edge*>> inputs(parents.size());
  for (Edge& edge : model.edges) {
    if (edge.is_bidirected) {
      is_confounded[edge.from] = is_confounded[edge.to] = 1;
    } else {
      inputs[edge.to].push_back(&edge);
      is_stale[edge.to] |= is_changed[edge.from];
    }
  }
  std::optional<TotalEffects> effects;
  PathFinder paths;
  for (Node marker = 0; marker < parents.size(); ++marker) {
    if (is_stale[marker] == 0) continue;
    runtime.checkpoint();
    std::vector<Node> family;
    // A cycle or a confounder correlates the marker's disturbance with its parents.
    bool is_endogenous = is_confounded[marker] != 0 && !inputs[marker].empty();
    for (const Edge* edge : inputs[marker]) {
      family.push_back(edge->from);
      is_endogenous = is_endogenous || paths.has_path(parents, marker, edge->from);
    }
    const Eigen::Index count = eigen_index(family.size());
    VectorXd disturbance_covariance = VectorXd::Zero(count);
    if (is_endogenous) {
      if (!effects) effects.emplace(previous);
      disturbance_covariance =
          previous.multiply_by_disturbances(effects->on(family)).row(marker).transpose();
    }
    family.push_back(marker);
    const MatrixXd covariance = estimate_activity_covariance(statistics, model, family);
    VectorXd weights = VectorXd::Ones(count + 1);
    const auto solve_weights = [&](const VectorXd& offset) {
      weights.head(count) = solve_positive_definite(covariance.topLeftCorner(count, count),
                                                    offset - covariance.col(count).head(count));
      return weights.dot(covariance * weights);
    };
    // The correction comes from the previous parameters, and must not feed a divergence.
    if (!(solve_weights(disturbance_covariance) < 2.0 * covariance(count, count)))
      solve_weights(VectorXd::Zero(count));
    for (Node i = 0; i < inputs[marker].size(); ++i) inputs[marker][i]->value = -weights(i);
    model.log_disturbance_variances(marker) =
        std::log(std::max(weights.dot(covariance * weights), 1e-12));
  }
}

}  // namespace pdabc
