#include "core/dynamics/increment.h"

#include <atomic>
#include <cmath>
#include <utility>

#include "core/dynamics/elastic_net.h"

namespace pdabc::dynamics {
namespace {

// Fills in the coefficient of a predictor that was partialled out, given all later ones.
void restore(const Regression::Direction& direction, Index predictor, Vector& coefficients) {
  if (!direction.independent) return;
  coefficients[predictor] = (direction.response - direction.predictors.dot(coefficients)) /
                            direction.predictors[predictor];
}

}  // namespace

IncrementPath fit_increments(const Design& design, const MatrixIn& rates, const MatrixIn& factors,
                             const VectorIn& lambdas, double ridge, bool keep_path,
                             Runtime& runtime) {
  constexpr double kRounding = 1e-12;
  const Index size = design.gram.rows();
  const Index targets = rates.cols();
  const Index intercept = size - 1;
  IncrementPath path{Matrix::Zero(size, targets), Matrix::Zero(size, targets),
                     Matrix(size, keep_path ? targets * lambdas.size() : 0)};
  std::atomic<bool> converged{true};
  for_each_index(runtime, targets, [&](Index target) {
    Regression regression(design, rates.col(target));
    const double total = regression.response_squares();
    const Regression::Direction constant = regression.partial_out(intercept);
    const Regression::Direction own = regression.partial_out(target);
    const bool explained = regression.response_squares() <= kRounding * total;
    const double spread =
        std::sqrt(regression.response_squares() / static_cast<double>(regression.rows()));
    Vector penalised = factors.col(target);
    penalised[intercept] = penalised[target] = kInfinity;
    ElasticNet net(regression, std::move(penalised), Vector::Zero(size), ridge);

    for (Index k = 0; k < lambdas.size(); ++k) {
      Vector coefficients = Vector::Zero(size);
      if (!explained) {
        if (!net.solve(lambdas[k] * spread, runtime)) converged = false;
        coefficients = net.coefficients();
        const double share = 1.0 / (spread * static_cast<double>(lambdas.size()));
        path.mean_size.col(target) += share * coefficients.cwiseAbs();
        path.mean_value.col(target) += share * coefficients;
      }
      if (keep_path) {
        restore(own, target, coefficients);
        restore(constant, intercept, coefficients);
        path.coefficients.col(k * targets + target) = coefficients;
      }
    }
  });
  path.converged = converged;
  return path;
}

}  // namespace pdabc::dynamics
