#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/graph/dag.h"

namespace pdabc {

// A directed edge with its coefficient, or a bidirected edge (a latent confounder) with the
// covariance of the two disturbances.
struct Edge {
  Node from = 0;
  Node to = 0;
  bool is_bidirected = false;
  double value = 0.0;

  bool joins(Node a, Node b) const { return (from == a && to == b) || (from == b && to == a); }
};

// A linear structural equation model with measurement error and latent factors. Activities are
// z = z B + e, where B may have cycles, and measurements are z + h L' + m. With A = inverse(I - B),
// the covariance of the measurements is A' Cov(e) A + L L' + Cov(m).
struct LatentSem {
  std::vector<Edge> edges;                    // At most one per pair.
  Eigen::VectorXd log_disturbance_variances;  // Of e.
  Eigen::VectorXd log_measurement_variances;  // Of m.
  Eigen::MatrixXd loadings;                   // L. The first column, if any, is cell size.
  double cost = kInfinity;                    // The negative log posterior.

  Eigen::Index marker_count() const { return log_measurement_variances.size(); }
  const Edge* find(Node a, Node b) const;
  void erase(Node a, Node b);
  // Replaces any edge between the same two markers.
  void set(const Edge& edge);
  Dag list_parents() const;
  Eigen::MatrixXd get_coefficients() const;
  // matrix += Cov(e).
  void add_disturbances(Eigen::MatrixXd& matrix) const;
  // Cov(e) * matrix.
  Eigen::MatrixXd multiply_by_disturbances(const Eigen::MatrixXd& matrix) const;
};

bool has_directed_edge(const LatentSem& model, Arc arc);

// The SEM without measurement error or factors in which each marker is regressed on its parents.
LatentSem make_regression_sem(const Dag& dag, const Eigen::MatrixXd& correlations);

// Each marker's variance given all others, under a model without measurement error or cycles.
Eigen::ArrayXd compute_conditional_variances(const LatentSem& model);

// Inverts I - B in place by Gauss-Jordan elimination that skips zeros, and returns its determinant.
// Returns 0 if a cycle amplifies without bound.
double invert_sparse(Eigen::MatrixXd& matrix);

}  // namespace pdabc
