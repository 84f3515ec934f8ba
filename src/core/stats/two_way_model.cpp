#include "core/stats/two_way_model.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <numeric>
#include <utility>

#include "core/stats/numbers.h"

namespace pdabc {
namespace {

std::uint32_t count_levels(const TwoWayModel::Levels& levels) {
  return levels.empty() ? 0 : *std::max_element(levels.begin(), levels.end()) + 1;
}

}  // namespace

TwoWayModel::TwoWayModel(const Levels& first, const Levels& second, Eigen::VectorXd weights)
    : is_first_absorbed_(count_levels(first) >= count_levels(second)),
      absorbed_count_(count_levels(is_first_absorbed_ ? first : second)),
      node_count_(count_levels(first) + count_levels(second)),
      retained_nodes_(is_first_absorbed_ ? second : first),
      starts_(absorbed_count_ + 1),
      weights_(std::move(weights)),
      node_weights_(Eigen::VectorXd::Zero(node_count_)) {
  const Levels& absorbed_levels = is_first_absorbed_ ? first : second;
  for (std::uint32_t i = 0; i < first.size(); ++i) {
    retained_nodes_[i] += absorbed_count_;
    if (weights_(i) == 0.0) continue;
    const std::uint32_t absorbed = absorbed_levels[i];
    ++starts_[absorbed];
    node_weights_(absorbed) += weights_(i);
    node_weights_(retained_nodes_[i]) += weights_(i);
    ++residual_degrees_of_freedom_;
  }
  // A counting sort, which moves each level's entry of `starts_` from its end to its start.
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  observations_.resize(starts_.back());
  for (auto i = static_cast<std::uint32_t>(first.size()); i-- > 0;) {
    if (weights_(i) != 0.0) observations_[--starts_[absorbed_levels[i]]] = i;
  }
  find_components();
  invert_reduced_systems();
}

// Union-find. Each union is an independent parameter, and takes one degree of freedom.
void TwoWayModel::find_components() {
  components_ = in_order(node_count_);
  const auto find_root = [&](std::uint32_t node) {
    while (components_[node] != node) node = components_[node] = components_[components_[node]];
    return node;
  };
  for (std::uint32_t level = 0; level < absorbed_count_; ++level) {
    for (const std::uint32_t i : get_observations(level)) {
      const std::uint32_t root = find_root(level);
      const std::uint32_t other = find_root(retained_nodes_[i]);
      if (root != other) --residual_degrees_of_freedom_;
      components_[root] = other;
    }
  }
  for (std::uint32_t node = 0; node < node_count_; ++node) components_[node] = find_root(node);
}

void TwoWayModel::invert_reduced_systems() {
  Levels sizes(node_count_);
  local_indices_.resize(node_count_);
  for (std::uint32_t node = absorbed_count_; node < node_count_; ++node)
    local_indices_[node] = sizes[components_[node]]++;
  inverses_.reserve(node_count_);
  for (const std::uint32_t size : sizes) inverses_.emplace_back(Eigen::MatrixXd::Zero(size, size));
  for (std::uint32_t level = 0; level < absorbed_count_; ++level) {
    Eigen::MatrixXd& system = inverses_[components_[level]];
    for (const std::uint32_t i : get_observations(level)) {
      if (system.rows() == 1) break;
      const std::uint32_t row = local_indices_[retained_nodes_[i]];
      system(row, row) += weights_(i);
      for (const std::uint32_t j : get_observations(level)) {
        system(row, local_indices_[retained_nodes_[j]]) -=
            weights_(i) * weights_(j) / node_weights_(level);
      }
    }
  }
  for (Eigen::MatrixXd& system : inverses_) {
    if (system.size() == 0) continue;
    // Constraining one level gives a generalised inverse of the singular system.
    system(0, 0) += system(0, 0) > 0.0 ? system(0, 0) : 1.0;
    system = system.ldlt().solve(Eigen::MatrixXd::Identity(system.rows(), system.cols()));
  }
}

TwoWayModel::Fit TwoWayModel::fit(const Eigen::VectorXd& values) const {
  Eigen::VectorXd effects = Eigen::VectorXd::Zero(node_count_);
  const auto update_absorbed_effect = [&](std::uint32_t level) {
    effects(level) = 0.0;
    for (const std::uint32_t i : get_observations(level))
      effects(level) +=
          weights_(i) / node_weights_(level) * (values(i) - effects(retained_nodes_[i]));
  };
  std::vector<Eigen::VectorXd> right_sides;
  right_sides.reserve(inverses_.size());
  for (const Eigen::MatrixXd& inverse : inverses_)
    right_sides.emplace_back(Eigen::VectorXd::Zero(inverse.rows()));
  for (std::uint32_t level = 0; level < absorbed_count_; ++level) {
    update_absorbed_effect(level);
    for (const std::uint32_t i : get_observations(level)) {
      right_sides[components_[level]](local_indices_[retained_nodes_[i]]) +=
          weights_(i) * (values(i) - effects(level));
    }
  }
  for (std::uint32_t node = absorbed_count_; node < node_count_; ++node) {
    effects(node) =
        inverses_[components_[node]].col(local_indices_[node]).dot(right_sides[components_[node]]);
  }
  Eigen::VectorXd residuals = Eigen::VectorXd::Zero(values.size());
  for (std::uint32_t level = 0; level < absorbed_count_; ++level) {
    update_absorbed_effect(level);
    for (const std::uint32_t i : get_observations(level))
      residuals(i) = values(i) - effects(level) - effects(retained_nodes_[i]);
  }
  if (is_first_absorbed_) return {effects.head(absorbed_count_), residuals};
  return {effects.tail(node_count_ - absorbed_count_), residuals};
}

double TwoWayModel::compute_contrast_variance(std::uint32_t level, std::uint32_t other) const {
  if (get_component(level) != get_component(other)) return kNaN;
  const Eigen::MatrixXd& inverse = inverses_[get_component(level)];
  if (!is_first_absorbed_) {
    const std::uint32_t a = local_indices_[absorbed_count_ + level];
    const std::uint32_t b = local_indices_[absorbed_count_ + other];
    return inverse(a, a) + inverse(b, b) - 2.0 * inverse(a, b);
  }
  const double variance = 1.0 / node_weights_(level) + 1.0 / node_weights_(other);
  if (inverse.rows() == 1) return variance;
  Eigen::VectorXd imbalance = Eigen::VectorXd::Zero(inverse.rows());
  for (const auto& [own, sign] : {std::pair{level, 1.0}, std::pair{other, -1.0}}) {
    for (const std::uint32_t i : get_observations(own))
      imbalance(local_indices_[retained_nodes_[i]]) += sign * weights_(i) / node_weights_(own);
  }
  return variance + imbalance.dot(inverse * imbalance);
}

}  // namespace pdabc
