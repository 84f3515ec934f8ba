#pragma once

#include <vector>

#include "core/runtime/runtime.h"
#include "core/sem/latent_sem.h"

namespace pdabc {

// The correlations between the markers' residuals given their parents, beyond those that the model
// implies.
struct ResidualCorrelations {
  struct Pair {
    double square;
    Node other;
  };

  ResidualCorrelations(const LatentSem& model, const Eigen::MatrixXd& covariances,
                       const Eigen::VectorXd& known_noise, Runtime& runtime);

  std::vector<std::vector<Pair>> largest;  // A few for each marker, largest first.
  double sum_of_squares = 0.0;             // Over all pairs.
};

}  // namespace pdabc
