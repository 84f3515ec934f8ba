#include "core/dynamics/regression.h"

#include <algorithm>
#include <cmath>

#include "core/stats/cross_products.h"

namespace pdabc::dynamics {

Design::Design(const MatrixIn& values, Runtime& runtime)
    : predictors(values),
      gram(self_products(values, in_order(static_cast<std::size_t>(values.rows())), runtime)) {}

Regression::Regression(const Design& design, const Eigen::Ref<const Vector>& response)
    : design_(design),
      rows_(response.size() - response.array().isNaN().count()),
      removed_(design.gram.rows(), response.size() - rows_) {
  Vector observed = response;
  for (Index row = 0, dropped = 0; row < observed.size(); ++row) {
    if (std::isnan(observed[row])) {
      observed[row] = 0.0;
      removed_.col(dropped++) = design.predictors.row(row).transpose();
    }
  }
  cross_.noalias() = design.predictors.transpose() * observed;
  squares_ = observed.squaredNorm();
}

double Regression::product(Index a, Index b) const {
  return design_.gram(a, b) - removed_.row(a).dot(removed_.row(b));
}

void Regression::products(Index predictor, Eigen::Ref<Vector> out) const {
  out = design_.gram.col(predictor);
  for (Index k = 0; k < removed_.cols(); ++k) out -= removed_(predictor, k) * removed_.col(k);
}

bool Regression::is_independent(Index predictor, double squares) const {
  constexpr double kRounding = 1e-11;
  return squares > kRounding * design_.gram(predictor, predictor);
}

Regression::Direction Regression::partial_out(Index predictor) {
  Vector direction(size());
  products(predictor, direction);
  if (!is_independent(predictor, direction[predictor])) return {Vector::Zero(size()), 0.0, false};
  const double length = std::sqrt(direction[predictor]);
  const double response = cross_[predictor] / length;
  direction /= length;
  cross_ -= response * direction;
  squares_ = std::max(0.0, squares_ - response * response);
  removed_.conservativeResize(Eigen::NoChange, removed_.cols() + 1);
  removed_.rightCols<1>() = direction;
  return {direction, response, true};
}

}  // namespace pdabc::dynamics
