#include "core/score/linear_guesses.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/score/sink_order.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/regression.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

MatrixXd ridged(const Correlations& data, Index n_first) {
  const auto size = static_cast<Index>(data.variances.size());
  MatrixXd matrix =
      Eigen::Map<const MatrixXd>(data.matrix.data(), size, size).topLeftCorner(n_first, n_first);
  matrix.diagonal().array() += 10.0 * kCopyRidge;
  return matrix;
}

// Keeps the arcs whose slopes stand out in each node's regression on all that come before it.
Dag screen_arcs(const MatrixXd& correlations, double n, const Order& order,
                const std::function<double(Arc)>& cost, const Runtime& runtime) {
  const Index size = correlations.rows();
  const auto node = [&](Index i) { return order[static_cast<std::size_t>(i)]; };
  MatrixXd sorted(size, size);
  for (Index j = 0; j < size; ++j) {
    for (Index i = 0; i < size; ++i) sorted(i, j) = correlations(node(i), node(j));
  }
  const MatrixXd weights = inverse_factor(sorted, runtime);

  Dag dag(order.size());
  VectorXd inverse_diagonal = VectorXd::Zero(size);
  for (Index i = 0; i < size && static_cast<double>(2 * i) < n; ++i) {
    for (Index j = 0; j < i; ++j) {
      const double gain = 0.5 * n * std::log1p(weights(i, j) * weights(i, j) / inverse_diagonal(j));
      if (gain > cost({node(j), node(i)})) toggle_member(dag[node(i)], node(j));
    }
    inverse_diagonal += weights.row(i).transpose().cwiseAbs2();
  }
  return dag;
}

// Takes next the node that the others leave least of. Going `forward`, those are the nodes taken,
// in the markers' own units: with equal noise, a source varies least. Going back, they are the
// nodes not yet taken: whatever the units, the markers that others explain best tend to come late.
Order order_by_residuals(const Moments& moments, const Scopes& scopes, bool forward,
                         const Runtime& runtime) {
  const std::size_t n_nodes = moments.set_of_marker.size();
  std::vector<Regression> fits(n_nodes);
  const auto entry = [&](Node node) {
    const double unit = forward ? moments.of(node).variances[scopes.slot(node, node)] : 1.0;
    return std::make_pair(fits[node].residual() * unit, node);
  };
  std::set<std::pair<double, Node>> left;
  for (Node node = 0; node < n_nodes; ++node) {
    runtime.checkpoint();
    const std::size_t size = scopes.of(node).size();
    Parents others = in_order(forward ? 0 : size);
    if (!forward) toggle_member(others, scopes.slot(node, node));
    fits[node].reset(moments.of(node).matrix.data(), size, scopes.slot(node, node), others);
    left.insert(entry(node));
  }
  Order order;
  while (!left.empty()) {
    runtime.checkpoint();
    order.push_back(left.extract(left.begin()).value().second);
    for (const Node other : scopes.of(order.back())) {
      if (left.erase(entry(other)) == 0) continue;
      fits[other].toggle(scopes.slot(other, order.back()));
      left.insert(entry(other));
    }
  }
  if (!forward) std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace

std::vector<std::pair<Order, Dag>> linear_guesses(const Moments& moments, const Scopes& scopes,
                                                  const std::function<double(Arc)>& cost,
                                                  const Runtime& runtime) {
  const Correlations& data = moments.sets.front();
  const std::size_t n_nodes = moments.set_of_marker.size();
  const Order by_units = order_by_residuals(moments, scopes, true, runtime);
  if (!scopes.is_complete()) {
    return {{by_units, Dag(n_nodes)},
            {order_by_residuals(moments, scopes, false, runtime), Dag(n_nodes)}};
  }
  const MatrixXd correlations = ridged(data, static_cast<Index>(n_nodes));
  const auto with_arcs = [&](const Order& order) {
    return std::make_pair(order, screen_arcs(correlations, data.n, order, cost, runtime));
  };
  // A node's fit to all the others says nothing unless there are far more cells than nodes.
  if (data.n < 2.0 * static_cast<double>(n_nodes)) return {with_arcs(by_units)};
  return {with_arcs(by_units), with_arcs(order_by_sinks(correlations, data.n, runtime))};
}

double rounding_error(const Correlations& data) {
  // A wider panel is searched on narrowed scores, which have bounds of their own.
  constexpr Index kMostMarkers = 512;
  const auto size = static_cast<Index>(data.variances.size());
  const auto factor = compute_cholesky_factor(ridged(data, std::min(size, kMostMarkers)));
  const double least = factor ? factor->diagonal().cwiseAbs2().minCoeff() : 0.0;
  return 1e-7 + std::min(1.0, 1e-15 * data.n / std::max(least, kCopyRidge));
}

}  // namespace pdabc
