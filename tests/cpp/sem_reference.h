#pragma once

#include <Eigen/LU>
#include <cmath>
#include <vector>

#include "core/runtime/random.h"
#include "core/sem/fisher_scoring.h"

// Dense textbook formulas for the SEM, which share no algebra with the code under test.
namespace pdabc::reference {

constexpr SemOptions kOptions;

// FisherScoring adds this to the diagonal of the sample covariance.
constexpr double kSampleRidge = 1e-12;

// A model with the edges of `edges` and random parameters. Coefficients have magnitude 0.3 to 0.6,
// and error covariances a quarter of that.
inline LatentSem make_random_model(Eigen::Index size, Eigen::Index factor_count,
                                   std::vector<Edge> edges, Random& random) {
  const auto draw = [&](double low, double high) { return low + (high - low) * random.uniform(); };
  LatentSem model{std::move(edges), Eigen::VectorXd(size), Eigen::VectorXd(size),
                  Eigen::MatrixXd(size, factor_count)};
  for (Edge& edge : model.edges)
    edge.value = std::copysign(draw(0.3, 0.6), draw(-1, 1)) * (edge.is_bidirected ? 0.25 : 1.0);
  for (Eigen::Index row = 0; row < size; ++row) {
    model.log_disturbance_variances(row) = draw(-1.0, -0.3);
    model.log_measurement_variances(row) = draw(-3.0, -2.0);
    for (Eigen::Index k = 0; k < factor_count; ++k) model.loadings(row, k) = draw(-0.3, 0.3);
  }
  return model;
}

// A' Cov(e) A + L L' + Cov(m), with A = inverse(I - B).
inline Eigen::MatrixXd compute_covariance(const LatentSem& model) {
  Eigen::MatrixXd system = Eigen::MatrixXd::Identity(model.marker_count(), model.marker_count());
  Eigen::MatrixXd errors = model.log_disturbance_variances.array().exp().matrix().asDiagonal();
  for (const Edge& edge : model.edges) {
    if (edge.is_bidirected) {
      errors(edge.from, edge.to) = errors(edge.to, edge.from) = edge.value;
    } else {
      system(edge.from, edge.to) = -edge.value;
    }
  }
  const Eigen::MatrixXd effects = system.inverse();
  Eigen::MatrixXd covariance = effects.transpose() * errors * effects;
  covariance += model.loadings * model.loadings.transpose();
  covariance.diagonal() += model.log_measurement_variances.array().exp().matrix();
  return covariance;
}

// Gaussian negative log-likelihood per observation, without its constant.
inline double compute_negative_log_likelihood(Eigen::MatrixXd implied,
                                              const SufficientStatistics& data) {
  implied.diagonal() += data.known_noise;
  Eigen::MatrixXd sample = data.covariance;
  sample.diagonal().array() += kSampleRidge;
  return 0.5 * (std::log(implied.determinant()) + (implied.inverse() * sample).trace());
}

// Statistics of `sample_size` observations whose covariance is exactly that of `model`.
inline SufficientStatistics make_population_statistics(const LatentSem& model, double sample_size,
                                                       double known_noise = 0.0) {
  Eigen::MatrixXd matrix = compute_covariance(model);
  matrix.diagonal().array() += known_noise - kSampleRidge;
  return {
      matrix, Eigen::VectorXd::Constant(model.marker_count(), known_noise), sample_size, {}, {}};
}

// The likelihood term of FisherScoring::evaluate() per observation. The prior does not depend on
// the sample size, so it cancels.
inline double evaluate_likelihood(const LatentSem& model, SufficientStatistics data) {
  data.sample_size = 0.0;
  const double prior = FisherScoring(data, kOptions).evaluate(model);
  data.sample_size = 1.0;
  return FisherScoring(data, kOptions).evaluate(model) - prior;
}

}  // namespace pdabc::reference
