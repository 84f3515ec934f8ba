#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/sem/latent_sem.h"

namespace pdabc {

// The derivative of the implied covariance by one parameter: scale * (u v' + v u'), where u and v
// index direction vectors.
struct RankTwoTerm {
  Eigen::Index u;
  Eigen::Index v;
  double scale;

  // The Fisher information of one cell, from the Gram matrix of the whitened directions.
  double compute_information(const RankTwoTerm& other, const Eigen::MatrixXd& gram) const {
    return scale * other.scale *
           (gram(other.u, u) * gram(other.v, v) + gram(other.v, u) * gram(other.u, v));
  }
};

// Second-order approximation of the change in negative log posterior when an edge is added (the
// score test), removed (the Wald test) or both.
class QuadraticApproximation {
 public:
  struct Outcome {
    double value;  // Of the added edge.
    double gain;
  };

  // With all other parameters fixed, which takes constant time and is a lower bound.
  Outcome estimate_addition_gain(const Edge& added) const;
  // With all other parameters free. `removed` is an edge of `model`. Either edge may be null.
  Outcome estimate_swap_gain(const LatentSem& model, const Edge* removed, const Edge* added) const;
  const Eigen::MatrixXd& get_activity_covariance() const { return activity_covariance_; }

 private:
  friend class FisherScoring;

  RankTwoTerm make_term(const Edge& edge) const;

  double sample_size_ = 0.0;
  std::vector<RankTwoTerm> terms_;
  Eigen::MatrixXd gram_;
  Eigen::MatrixXd scores_;
  Eigen::MatrixXd activity_covariance_;
  Eigen::MatrixXd information_factor_;  // Lower Cholesky factor.
};

}  // namespace pdabc
