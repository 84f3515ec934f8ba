#pragma once

#include <vector>

#include "core/data/moments.h"
#include "core/score/score.h"

namespace pdabc {

// The log likelihood of a linear Gaussian network, less penalty * log(cells) / 2 for each arc.
class GaussianScore : public Score {
 public:
  GaussianScore(Moments moments, double penalty, ArcRules rules);

  std::unique_ptr<Family> new_family() const override;
  double tolerance() const override { return tolerance_; }
  std::vector<int> signs(Node node, const Parents& parents) const override;
  std::unique_ptr<Score> narrowed(Dag candidates) const override;
  std::vector<std::pair<Order, Dag>> first_guesses(const Runtime& runtime) const override;

 private:
  class LinearFamily;

  double cost(Node node, Node slot) const { return costs(node)[slot] + penalties_[node]; }

  Moments moments_;
  double penalty_;
  std::vector<double> penalties_;  // For an arc into each node.
  // By node and slot, the factor by which an arc must shrink the residual variance to pay for
  // itself.
  std::vector<std::vector<double>> hurdles_;
  double tolerance_ = 0.0;
};

}  // namespace pdabc
