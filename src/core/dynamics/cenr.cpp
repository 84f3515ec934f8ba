#include "core/dynamics/cenr.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/dynamics/elastic_net.h"

namespace pdabc::dynamics {
namespace {

double strongest_lag(const Regression& centred, Index cause, Index nodes, Index lags) {
  double largest = 0.0;
  double signed_lag = 0.0;
  for (Index lag = 0; lag < lags; ++lag) {
    const Index predictor = lag * nodes + cause;
    const double squares = centred.product(predictor, predictor);
    if (!centred.is_independent(predictor, squares)) continue;
    const double along = centred.response_products()[predictor] / std::sqrt(squares);
    if (std::abs(along) > largest) {
      largest = std::abs(along);
      signed_lag = std::copysign(static_cast<double>(lag + 1), along);
    }
  }
  return signed_lag;
}

// The squares that a cause's lags explain. Those of them that are independent end up in `factor`.
double explained_by(const Regression& regression, Index cause, Index nodes, Cholesky& factor,
                    std::vector<Index>& kept) {
  factor.clear();
  kept.clear();
  const auto member = [&](Index slot) { return kept[static_cast<std::size_t>(slot)]; };
  for (Index lagged = cause; lagged + 1 < regression.size(); lagged += nodes) {
    const double pivot = regression.product(lagged, lagged) - factor.propose([&](Index slot) {
      return regression.product(member(slot), lagged);
    });
    if (!regression.is_independent(lagged, pivot)) continue;
    factor.accept(pivot);
    kept.push_back(lagged);
  }
  return factor.propose([&](Index slot) { return regression.response_products()[member(slot)]; });
}

}  // namespace

GrangerTests test_granger(const Design& design, const MatrixIn& responses, Runtime& runtime) {
  constexpr double kRounding = 1e-12;
  const Index nodes = responses.cols();
  const Index intercept = design.gram.rows() - 1;
  const Index lags = intercept / nodes;
  const Matrix blank = Matrix::Constant(nodes, nodes, kNaN);
  GrangerTests tests{blank, blank, blank, blank};
  for_each_index(runtime, nodes, [&](Index effect) {
    Regression regression(design, responses.col(effect));
    const double total = regression.response_squares();
    regression.partial_out(intercept);
    for (Index cause = 0; cause < nodes; ++cause) {
      tests.lag(cause, effect) = strongest_lag(regression, cause, nodes, lags);
    }
    auto freedom = static_cast<double>(regression.rows() - 1);
    for (Index lag = 0; lag < lags; ++lag) {
      if (regression.partial_out(lag * nodes + effect).independent) freedom -= 1.0;
    }
    if (regression.response_squares() <= kRounding * total) return;
    Cholesky factor;
    std::vector<Index> kept;
    for (Index cause = 0; cause < nodes; ++cause) {
      const double added = explained_by(regression, cause, nodes, factor, kept);
      const auto rank = static_cast<double>(factor.size());
      const double left = freedom - rank;
      if (cause == effect || rank == 0.0 || left < 1.0) continue;
      const double residual = std::max(0.0, regression.response_squares() - added);
      tests.statistic(cause, effect) = (added / rank) / (residual / left);
      tests.numerator_df(cause, effect) = rank;
      tests.denominator_df(cause, effect) = left;
    }
  });
  return tests;
}

Candidates fit_cenr(const Design& design, const MatrixIn& responses, const MatrixIn& factors,
                    const MatrixIn& bounds, const MatrixIn& penalties, Runtime& runtime) {
  const Index targets = responses.cols();
  Matrix coefficients(design.gram.rows(), targets * penalties.rows());
  Eigen::MatrixXi converged(penalties.rows(), targets);
  for_each_index(runtime, targets, [&](Index target) {
    const Regression regression(design, responses.col(target));
    std::optional<ElasticNet> net;
    for (Index k = 0; k < penalties.rows(); ++k) {
      if (!net || penalties(k, 1) != penalties(k - 1, 1)) {
        net.emplace(regression, factors.col(target), bounds.col(target), 2.0 * penalties(k, 1));
      }
      converged(k, target) = net->solve(penalties(k, 0), runtime) ? 1 : 0;
      coefficients.col(k * targets + target) = net->coefficients();
    }
  });
  return {coefficients, converged.rowwise().minCoeff(), {}};
}

}  // namespace pdabc::dynamics
