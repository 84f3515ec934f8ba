#include "core/sem/residual_correlations.h"

#include <cmath>
#include <numeric>

namespace pdabc {
namespace {

constexpr std::size_t kPairsPerMarker = 6;

// values * (I - B).
Eigen::VectorXd subtract_inputs(const LatentSem& model, const Eigen::VectorXd& values) {
  Eigen::VectorXd result = values;
  for (const Edge& edge : model.edges) {
    if (!edge.is_bidirected) result(edge.to) -= edge.value * values(edge.from);
  }
  return result;
}

}  // namespace

ResidualCorrelations::ResidualCorrelations(const LatentSem& model,
                                           const Eigen::MatrixXd& covariances,
                                           const Eigen::VectorXd& known_noise, Runtime& runtime)
    : largest(static_cast<std::size_t>(model.marker_count())) {
  // A marker's residual is its column of I - B, applied to the measurements.
  std::vector<std::vector<std::pair<Node, double>>> contrasts(largest.size());
  for (Node marker = 0; marker < contrasts.size(); ++marker) contrasts[marker] = {{marker, 1.0}};
  for (const Edge& edge : model.edges) {
    if (!edge.is_bidirected) contrasts[edge.to].emplace_back(edge.from, -edge.value);
  }
  Eigen::ArrayXd variances = Eigen::ArrayXd::Constant(model.marker_count(), 1e-12);
  for (Node marker = 0; marker < contrasts.size(); ++marker) {
    for (const auto& [a, first] : contrasts[marker]) {
      for (const auto& [b, second] : contrasts[marker])
        variances(marker) += first * second * covariances(a, b);
    }
  }

  std::vector<double> sums(largest.size());
  runtime.parallel_for(largest.size(), [&](std::size_t task, std::size_t /*worker*/) {
    const auto marker = static_cast<Node>(task);
    Eigen::VectorXd covariance = Eigen::VectorXd::Zero(model.marker_count());
    for (const auto& [member, weight] : contrasts[marker]) {
      covariance += weight * covariances.col(member);
      covariance(member) -=
          weight * (std::exp(model.log_measurement_variances(member)) + known_noise(member));
      for (Eigen::Index k = 0; k < model.loadings.cols(); ++k)
        covariance -= weight * model.loadings(member, k) * model.loadings.col(k);
    }
    Eigen::ArrayXd squares =
        subtract_inputs(model, covariance).array().square() / (variances * variances(marker));
    squares(marker) = 0.0;
    sums[marker] = squares.sum();
    for (const Edge& edge : model.edges) {
      if (edge.from == marker || edge.to == marker) squares(edge.from + edge.to - marker) = 0.0;
    }
    for (Eigen::Index other = 0;
         largest[marker].size() < kPairsPerMarker && squares.maxCoeff(&other) > 0.0;
         squares(other) = 0.0) {
      largest[marker].push_back({squares(other), static_cast<Node>(other)});
    }
  });
  sum_of_squares = 0.5 * std::accumulate(sums.begin(), sums.end(), 0.0);
}

}  // namespace pdabc
