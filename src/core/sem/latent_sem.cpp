#include "core/sem/latent_sem.h"

#include <algorithm>
#include <cmath>

#include "core/sem/family_fit.h"

namespace pdabc {

using Eigen::MatrixXd;

const Edge* LatentSem::find(Node a, Node b) const {
  const auto found =
      std::find_if(edges.begin(), edges.end(), [=](const Edge& edge) { return edge.joins(a, b); });
  return found == edges.end() ? nullptr : &*found;
}

void LatentSem::erase(Node a, Node b) {
  if (const Edge* edge = find(a, b)) edges.erase(edges.begin() + (edge - edges.data()));
}

void LatentSem::set(const Edge& edge) {
  erase(edge.from, edge.to);
  edges.push_back(edge);
}

Dag LatentSem::list_parents() const {
  Dag dag(static_cast<std::size_t>(marker_count()));
  for (const Edge& edge : edges) {
    if (!edge.is_bidirected) toggle_member(dag[edge.to], edge.from);
  }
  return dag;
}

MatrixXd LatentSem::get_coefficients() const {
  MatrixXd result = MatrixXd::Zero(marker_count(), marker_count());
  for (const Edge& edge : edges) {
    if (!edge.is_bidirected) result(edge.from, edge.to) = edge.value;
  }
  return result;
}

void LatentSem::add_disturbances(MatrixXd& matrix) const {
  matrix.diagonal().array() += log_disturbance_variances.array().exp();
  for (const Edge& edge : edges) {
    if (!edge.is_bidirected) continue;
    matrix(edge.from, edge.to) += edge.value;
    matrix(edge.to, edge.from) += edge.value;
  }
}

MatrixXd LatentSem::multiply_by_disturbances(const MatrixXd& matrix) const {
  MatrixXd result = log_disturbance_variances.array().exp().matrix().asDiagonal() * matrix;
  for (const Edge& edge : edges) {
    if (!edge.is_bidirected) continue;
    result.row(edge.from) += edge.value * matrix.row(edge.to);
    result.row(edge.to) += edge.value * matrix.row(edge.from);
  }
  return result;
}

bool has_directed_edge(const LatentSem& model, Arc arc) {
  const Edge* edge = model.find(arc.from, arc.to);
  return edge != nullptr && !edge->is_bidirected && edge->from == arc.from;
}

LatentSem make_regression_sem(const Dag& dag, const MatrixXd& correlations) {
  LatentSem model{{},
                  correlations.diagonal(),
                  Eigen::VectorXd::Constant(correlations.rows(), -kInfinity),
                  MatrixXd(correlations.rows(), 0)};
  for (Node to = 0; to < dag.size(); ++to) {
    const FamilyFit fit(correlations, to, dag[to]);
    model.log_disturbance_variances(to) = std::log(fit.residual());
    for (const Node from : dag[to]) model.edges.push_back({from, to, false, fit.slope(from)});
  }
  return model;
}

Eigen::ArrayXd compute_conditional_variances(const LatentSem& model) {
  const Eigen::ArrayXd precisions = (-model.log_disturbance_variances).array().exp();
  Eigen::ArrayXd totals = precisions;
  for (const Edge& edge : model.edges)
    totals(edge.from) += edge.value * edge.value * precisions(edge.to);
  return totals.inverse();
}

double invert_sparse(MatrixXd& matrix) {
  double determinant = 1.0;
  for (Eigen::Index k = 0; k < matrix.cols(); ++k) {
    const double pivot = matrix(k, k);
    if (!(pivot > 0.0)) return 0.0;
    determinant *= pivot;
    matrix(k, k) = 1.0;
    matrix.col(k) /= pivot;
    for (Eigen::Index j = 0; j < matrix.cols(); ++j) {
      const double factor = matrix(k, j);
      if (j == k || factor == 0.0) continue;
      matrix(k, j) = 0.0;
      matrix.col(j) -= factor * matrix.col(k);
    }
  }
  return determinant;
}

}  // namespace pdabc
