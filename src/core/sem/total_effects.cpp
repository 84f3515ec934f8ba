#include "core/sem/total_effects.h"

#include <Eigen/SparseLU>

#include "core/stats/eigen_index.h"

namespace pdabc {

struct TotalEffects::Solver : Eigen::SparseLU<Eigen::SparseMatrix<double>> {};

TotalEffects::TotalEffects(const LatentSem& model)
    : size_(model.marker_count()), solver_(std::make_unique<Solver>()) {
  std::vector<Eigen::Triplet<double>> entries;
  entries.reserve(model.edges.size() + static_cast<std::size_t>(size_));
  for (int marker = 0; marker < size_; ++marker) entries.emplace_back(marker, marker, 1.0);
  for (const Edge& edge : model.edges) {
    if (!edge.is_bidirected)
      entries.emplace_back(static_cast<int>(edge.from), static_cast<int>(edge.to), -edge.value);
  }
  Eigen::SparseMatrix<double> matrix(size_, size_);
  matrix.setFromTriplets(entries.begin(), entries.end());
  solver_->compute(matrix);
}

TotalEffects::~TotalEffects() = default;

Eigen::MatrixXd TotalEffects::on(const std::vector<Node>& markers) const {
  Eigen::MatrixXd units = Eigen::MatrixXd::Zero(size_, eigen_index(markers.size()));
  for (Node index = 0; index < markers.size(); ++index) units(markers[index], index) = 1.0;
  return solver_->info() == Eigen::Success ? Eigen::MatrixXd(solver_->solve(units)) : units;
}

}  // namespace pdabc
