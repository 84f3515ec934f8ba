#include "core/sem/quadratic_approximation.h"

#include <algorithm>

namespace pdabc {

// The first directions are the markers' activity covariances, and the next their total effects.
RankTwoTerm QuadraticApproximation::make_term(const Edge& edge) const {
  const Eigen::Index offset = activity_covariance_.rows();
  return {edge.from + (edge.is_bidirected ? offset : 0), edge.to + offset, 1.0};
}

QuadraticApproximation::Outcome QuadraticApproximation::estimate_addition_gain(
    const Edge& added) const {
  const RankTwoTerm term = make_term(added);
  const double value = scores_(term.u, added.to) / term.compute_information(term, gram_);
  return {value, 0.5 * sample_size_ * value * scores_(term.u, added.to)};
}

QuadraticApproximation::Outcome QuadraticApproximation::estimate_swap_gain(
    const LatentSem& model, const Edge* removed, const Edge* added) const {
  Outcome outcome{0.0, 0.0};
  const auto factor = information_factor_.triangularView<Eigen::Lower>();
  Eigen::VectorXd cross_information = Eigen::VectorXd::Zero(factor.rows());
  double information = kInfinity;
  if (added != nullptr) {
    const RankTwoTerm term = make_term(*added);
    for (Eigen::Index i = 0; i < cross_information.size(); ++i) {
      cross_information(i) =
          sample_size_ * term.compute_information(terms_[static_cast<std::size_t>(i)], gram_);
    }
    factor.solveInPlace(cross_information);
    // The standard normal prior of the edge's value adds 1.
    information = 1.0 + std::max(0.0, sample_size_ * term.compute_information(term, gram_) -
                                          cross_information.squaredNorm());
    outcome.value = sample_size_ * scores_(term.u, added->to) / information;
    outcome.gain = 0.5 * information * outcome.value * outcome.value;
  }
  if (removed != nullptr) {
    Eigen::VectorXd column = Eigen::VectorXd::Unit(
        factor.rows(), model.find(removed->from, removed->to) - model.edges.data());
    factor.solveInPlace(column);
    const double coupling = column.dot(cross_information);
    const double value = removed->value - coupling * outcome.value;
    const double variance = column.squaredNorm() + coupling * coupling / information;
    outcome.gain -= 0.5 * value * value / variance;
    outcome.value += coupling / information * value / variance;
  }
  return outcome;
}

}  // namespace pdabc
