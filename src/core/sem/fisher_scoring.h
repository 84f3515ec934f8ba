#pragma once

#include <cstdint>
#include <vector>

#include "core/sem/options.h"
#include "core/sem/quadratic_approximation.h"
#include "core/stats/small_algebra.h"

namespace pdabc {

using NodeMask = std::vector<std::uint8_t>;  // One flag per marker.

struct SufficientStatistics {
  Eigen::MatrixXd covariance;
  Eigen::VectorXd known_noise;  // Measurement variance that counting and missing values imply.
  double sample_size = 0.0;     // Effective, after tempering.
  // For a block: the paths through the markers outside it, and the disturbances that come from
  // them. Both are fixed, and so are the loadings. Empty for a whole panel.
  Eigen::MatrixXd external_coefficients;
  Eigen::MatrixXd external_disturbances;
};

// Minimises the negative log posterior of an SEM's parameters, for a fixed graph. Each derivative
// of the implied covariance has rank two, so a step takes a few small products. Not thread-safe.
class FisherScoring {
 public:
  FisherScoring(const SufficientStatistics& statistics, const SemOptions& options);

  // Infinite if the model has no steady state.
  double evaluate(const LatentSem& model);
  // Twice the log-likelihood by which the saturated model is better.
  double compute_deviance(const LatentSem& model);

  // Takes up to `step_count` steps in the parameters of the markers in `is_free`, or in all
  // parameters if it is empty. Stops early once the cost cannot reach `goal`. Returns the cost.
  double minimize(LatentSem& model, std::size_t step_count, const NodeMask& is_free = {},
                  double goal = kInfinity);
  double minimize_loadings(LatentSem& model, std::size_t step_count);

  // Parameters are ordered as edges, log disturbance variances, log measurement variances, and
  // loadings by column.
  struct Derivatives {
    Eigen::VectorXd gradient;
    Eigen::MatrixXd information;  // Lower triangle only.
  };
  // The gradient of evaluate(), which must be finite at `model`, and the expected information.
  Derivatives compute_derivatives(LatentSem model);

  // `model` must be at a minimum.
  QuadraticApproximation approximate(LatentSem model);
  // Initial loadings of a further factor: the leading eigenvector of the whitened covariance.
  Eigen::VectorXd propose_factor(const LatentSem& model);

  // Of the model that was evaluated last.
  const Eigen::MatrixXd& get_total_effects() const { return total_effects_; }

 private:
  struct Parameter : RankTwoTerm {
    double* value;
    double prior_gradient;
    double prior_precision;
  };

  double compute_prior_cost(const LatentSem& model) const;
  Eigen::Index intern_direction(Eigen::Index kind, Eigen::Index marker, const LatentSem& model);
  void clear_parameters(const LatentSem& model);
  void list_marker_parameters(LatentSem& model, const NodeMask& is_free);
  void list_loadings(LatentSem& model);
  void list_all_parameters(LatentSem& model);
  void compute_gradient_and_information();
  template <typename ListParameters>
  double descend(LatentSem& model, std::size_t step_count, double goal,
                 const ListParameters& list_parameters);

  const SufficientStatistics& statistics_;
  const SemOptions& options_;
  Eigen::Index size_;
  Eigen::MatrixXd data_factor_;  // Upper Cholesky factor of the sample covariance.
  SmallAlgebra algebra_;

  Eigen::MatrixXd total_effects_;
  Eigen::MatrixXd activity_covariance_;
  Eigen::MatrixXd whitener_;  // Inverse of the implied covariance's upper Cholesky factor.
  Eigen::MatrixXd whitened_data_;
  Eigen::MatrixXd scratch_;
  Eigen::MatrixXd disturbances_;

  std::vector<Parameter> parameters_;
  std::vector<Eigen::Index> direction_indices_;
  Eigen::Index direction_count_ = 0;
  Eigen::MatrixXd directions_;
  Eigen::MatrixXd whitened_directions_;
  Eigen::MatrixXd data_directions_;
  Eigen::MatrixXd gram_;
  Eigen::MatrixXd information_;
  Eigen::VectorXd gradient_;
  Eigen::VectorXd step_;
};

}  // namespace pdabc
