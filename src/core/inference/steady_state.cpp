#include "core/inference/steady_state.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/numbers.h"

namespace pdabc {
namespace {

double select_limit(const SaturationLimits& limits, Eigen::Index marker, double value) {
  return value < 0.0 ? limits.lower(marker) : limits.upper(marker);
}

Eigen::VectorXd saturate_markers(Eigen::VectorXd values, const SaturationLimits& limits) {
  for (Eigen::Index marker = 0; marker < values.size(); ++marker) {
    double& value = values(marker);
    if (value != 0.0) value = saturate(value, select_limit(limits, marker, value));
  }
  return values;
}

Eigen::VectorXd compute_edge_inputs(const SaturatingNetwork& network,
                                    const Eigen::VectorXd& activity) {
  const Eigen::VectorXd outputs = saturate_markers(activity, network.limits);
  Eigen::VectorXd inputs = Eigen::VectorXd::Zero(activity.size());
  for (const UncertainEdge& edge : network.edges)
    inputs(edge.arc.to) += edge.slope * outputs(edge.arc.from);
  return inputs;
}

// Damped fixed-point iteration from `levels`. Without damping, negative feedback oscillates.
Eigen::VectorXd solve_steady_state(const SaturatingNetwork& network, const Eigen::VectorXd& direct,
                                   const Eigen::VectorXd& hidden, Eigen::VectorXd levels,
                                   double tolerance, const Runtime& runtime) {
  constexpr std::size_t kMaxIterationCount = 500;
  constexpr double kDamping = 0.4;
  runtime.checkpoint();
  for (std::size_t iteration = 0; iteration < kMaxIterationCount; ++iteration) {
    const Eigen::VectorXd change = direct + compute_edge_inputs(network, levels + hidden) - levels;
    if (change.cwiseAbs().maxCoeff() < tolerance) return levels + change;
    levels += kDamping * change;
  }
  return levels;
}

}  // namespace

std::vector<double> update_slopes(const SaturatingNetwork& network,
                                  const ResponseProfiles& profiles, const Eigen::MatrixXd& weights,
                                  const Runtime& runtime) {
  Eigen::MatrixXd outputs = profiles.levels + profiles.hidden;
  for (Eigen::Index agent = 0; agent < outputs.cols(); ++agent)
    outputs.col(agent) = saturate_markers(outputs.col(agent), network.limits);
  std::vector<std::vector<std::size_t>> incoming(static_cast<std::size_t>(outputs.rows()));
  for (std::size_t index = 0; index < network.edges.size(); ++index)
    incoming[network.edges[index].arc.to].push_back(index);

  std::vector<double> slopes(network.edges.size());
  for (Node child = 0; child < incoming.size(); ++child) {
    runtime.checkpoint();
    const std::vector<std::size_t>& indices = incoming[child];
    if (indices.empty()) continue;
    const Eigen::Index count = eigen_index(indices.size());
    Eigen::MatrixXd precision = Eigen::MatrixXd::Zero(count, count);
    Eigen::VectorXd right_side(count);
    for (Node i = 0; i < indices.size(); ++i) {
      const UncertainEdge& edge = network.edges[indices[i]];
      const Eigen::RowVectorXd weighted =
          outputs.row(edge.arc.from).cwiseProduct(weights.row(child));
      for (Node j = 0; j <= i; ++j)
        precision(i, j) = weighted.dot(outputs.row(network.edges[indices[j]].arc.from));
      const double prior_precision = 1.0 / (edge.standard_error * edge.standard_error);
      precision(i, i) += prior_precision;
      right_side(i) = weighted.dot(profiles.levels.row(child)) + prior_precision * edge.slope;
    }
    const Eigen::MatrixXd solution = solve_positive_definite(precision, right_side);
    for (Node i = 0; i < indices.size(); ++i) slopes[indices[i]] = solution(i, 0);
  }
  return slopes;
}

Eigen::VectorXd combine_responses(const SaturatingNetwork& network,
                                  const ResponseProfiles& profiles,
                                  const SaturationLimits& direct_limits, const Runtime& runtime) {
  constexpr double kTolerance = 1e-9;
  // A limit is raised to this multiple of any direct effect, so that its inverse is finite.
  constexpr double kMinLimitRatio = 1.25;
  Eigen::MatrixXd direct = profiles.levels;
  for (Eigen::Index agent = 0; agent < direct.cols(); ++agent) {
    direct.col(agent) -=
        compute_edge_inputs(network, profiles.levels.col(agent) + profiles.hidden.col(agent));
  }
  SaturationLimits limits = direct_limits;
  Eigen::VectorXd total = Eigen::VectorXd::Zero(direct.rows());
  for (Eigen::Index marker = 0; marker < direct.rows(); ++marker) {
    const Eigen::RowVectorXd effects = direct.row(marker);
    limits.lower(marker) = std::max(limits.lower(marker), -kMinLimitRatio * effects.minCoeff());
    limits.upper(marker) = std::max(limits.upper(marker), kMinLimitRatio * effects.maxCoeff());
    for (Eigen::Index agent = 0; agent < effects.size(); ++agent) {
      const double effect = effects(agent);
      const double ratio = effect / select_limit(limits, marker, effect);
      total(marker) += effect / std::sqrt(1.0 - ratio * ratio);
    }
  }
  return solve_steady_state(network, saturate_markers(total, limits),
                            profiles.hidden.rowwise().sum(), profiles.levels.rowwise().sum(),
                            kTolerance, runtime);
}

Eigen::MatrixXd sample_steady_states(const SaturatingNetwork& network,
                                     const Eigen::VectorXd& direct, const Eigen::VectorXd& hidden,
                                     std::size_t draw_count, Random random,
                                     const Runtime& runtime) {
  constexpr double kTolerance = 1e-3;
  Eigen::MatrixXd draws(direct.size(), eigen_index(draw_count));
  SaturatingNetwork sampled{{}, network.limits};
  for (std::size_t draw = 0; draw < draw_count; ++draw) {
    // Consecutive draws are antithetic, which lowers the Monte Carlo variance of their mean.
    Random stream = random.stream(draw / 2);
    const double sign = draw % 2 == 0 ? 1.0 : -1.0;
    const auto draw_uniform = [&] { return 0.5 + sign * (stream.uniform() - 0.5); };
    sampled.edges.clear();
    for (UncertainEdge edge : network.edges) {
      const bool is_present = draw_uniform() <= edge.strength;
      if (draw_uniform() > edge.direction) std::swap(edge.arc.from, edge.arc.to);
      edge.slope += sign * edge.standard_error * stream.normal();
      if (is_present) sampled.edges.push_back(edge);
    }
    draws.col(eigen_index(draw)) =
        solve_steady_state(sampled, direct, hidden, direct, kTolerance, runtime);
  }
  return draws;
}

}  // namespace pdabc
