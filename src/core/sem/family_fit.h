#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "core/graph/dag.h"
#include "core/stats/matrices.h"
#include "core/stats/regression.h"

namespace pdabc {

// A marker's regression on its parents, in a time that does not grow with the panel.
class FamilyFit {
 public:
  FamilyFit(const Eigen::MatrixXd& correlations, Node marker, Parents parents)
      : family_(std::move(parents)) {
    const Parents indices = in_order(family_.size());
    family_.push_back(marker);
    Eigen::MatrixXd among = submatrix(correlations, family_);
    among.diagonal().setOnes();
    fit_.reset(among.data(), family_.size(), find_index(marker), indices);
  }

  double residual() const { return fit_.residual(); }
  double slope(Node parent) const { return fit_.slope(find_index(parent)); }
  double ratio_if_removed(Node parent) const { return fit_.ratio_if_removed(find_index(parent)); }
  // The log-likelihood that `parent` adds, given the other parents, in `sample_size` cells.
  double compute_gain(Node parent, double sample_size) const {
    return 0.5 * sample_size * std::log(ratio_if_removed(parent));
  }

 private:
  Node find_index(Node member) const {
    return static_cast<Node>(std::find(family_.begin(), family_.end(), member) - family_.begin());
  }

  Parents family_;
  Regression fit_;
};

}  // namespace pdabc
