#pragma once

#include <memory>

#include "core/sem/latent_sem.h"

namespace pdabc {

// A model's A = inverse(I - B), whose row i is the response of every marker to a unit shift of
// marker i. It is held as a sparse factorisation. Threads may share it.
class TotalEffects {
 public:
  explicit TotalEffects(const LatentSem& model);
  ~TotalEffects();

  // The columns of A that belong to `markers`.
  Eigen::MatrixXd on(const std::vector<Node>& markers) const;

 private:
  struct Solver;

  Eigen::Index size_;
  std::unique_ptr<Solver> solver_;
};

}  // namespace pdabc
