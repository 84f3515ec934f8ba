#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace pdabc {

// Weighted least squares for the additive model y = first[level] + second[level] + error. Levels of
// the first factor are comparable only within a connected component of the design.
class TwoWayModel {
 public:
  using Levels = std::vector<std::uint32_t>;

  struct Fit {
    Eigen::VectorXd first_effects;  // Up to one constant per component.
    Eigen::VectorXd residuals;      // 0 where the weight is 0.
  };

  // One entry per observation in each argument. A weight of 0 marks a missing observation.
  TwoWayModel(const Levels& first, const Levels& second, Eigen::VectorXd weights);

  Fit fit(const Eigen::VectorXd& values) const;

  // Variance of the difference of two first-factor effects, if weights are inverse variances. NaN
  // if the difference is not estimable.
  double compute_contrast_variance(std::uint32_t level, std::uint32_t other) const;

  std::uint32_t get_component(std::uint32_t first_level) const {
    return components_[first_level + (is_first_absorbed_ ? 0 : absorbed_count_)];
  }
  double get_residual_degrees_of_freedom() const { return residual_degrees_of_freedom_; }

 private:
  struct Range {
    const std::uint32_t* first;
    const std::uint32_t* last;

    const std::uint32_t* begin() const { return first; }
    const std::uint32_t* end() const { return last; }
  };

  // Those of an absorbed level that have a weight.
  Range get_observations(std::uint32_t level) const {
    return {observations_.data() + starts_[level], observations_.data() + starts_[level + 1]};
  }
  void find_components();
  void invert_reduced_systems();

  // The factor with more levels is absorbed, and the normal equations of the other are inverted per
  // component. Nodes number the absorbed levels, then the retained ones.
  bool is_first_absorbed_;
  std::uint32_t absorbed_count_;
  std::uint32_t node_count_;
  Levels retained_nodes_;  // Per observation.
  Levels observations_;    // Sorted by absorbed level.
  Levels starts_;          // Of each absorbed level in `observations_`, and its end.
  Eigen::VectorXd weights_;
  Eigen::VectorXd node_weights_;
  Levels components_;     // Per node.
  Levels local_indices_;  // Per retained node, within its component.
  std::vector<Eigen::MatrixXd> inverses_;
  double residual_degrees_of_freedom_ = 0.0;
};

}  // namespace pdabc
