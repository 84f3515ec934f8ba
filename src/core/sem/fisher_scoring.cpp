#include "core/sem/fisher_scoring.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

// Kinds of direction vector: a marker's covariance with all activities, its total effects, its unit
// vector, and a factor's loadings.
enum DirectionKind : Index { kActivity, kEffects, kAxis, kFactor };

// A multivariate t prior of exchangeable values about a mean that has a wide normal prior itself.
class HierarchicalPrior {
 public:
  HierarchicalPrior(const Eigen::Ref<const VectorXd>& values, double center, double sd,
                    double degrees_of_freedom) {
    const double center_weight = 0.25 * sd * sd;
    const auto count = static_cast<double>(values.size());
    mean_ = (values.sum() + center_weight * center) / (count + center_weight);
    const double squares =
        ((values.array() - mean_).square().sum() + center_weight * std::pow(mean_ - center, 2)) /
        (sd * sd);
    cost_ = 0.5 * (degrees_of_freedom + count) * std::log1p(squares / degrees_of_freedom);
    precision_ = (degrees_of_freedom + count) / (degrees_of_freedom + squares) / (sd * sd);
  }

  double get_cost() const { return cost_; }
  double get_precision() const { return precision_; }
  double get_gradient(double value) const { return precision_ * (value - mean_); }

 private:
  double mean_;
  double cost_;
  double precision_;
};

HierarchicalPrior make_variance_prior(const VectorXd& logs, double center,
                                      const SemOptions& options) {
  return {logs, center, options.log_variance_sd, options.log_variance_degrees_of_freedom};
}

// Normal, because a heavy tail would let the size factor stand in for any other.
HierarchicalPrior make_size_prior(const LatentSem& model, const SemOptions& options) {
  return {model.loadings.col(0), 0.0, options.size_loading_sd, 1e9};
}

// Copies of a marker make the covariance singular, and pairwise corrections can make it indefinite.
MatrixXd factor_with_ridge(MatrixXd covariance) {
  for (double ridge = 1e-12; ridge < 1e3; ridge *= 10.0) {
    covariance.diagonal().array() += ridge;
    if (const std::optional<MatrixXd> lower = compute_cholesky_factor(covariance))
      return lower->transpose();
  }
  return MatrixXd::Identity(covariance.rows(), covariance.cols());
}

}  // namespace

FisherScoring::FisherScoring(const SufficientStatistics& statistics, const SemOptions& options)
    : statistics_(statistics),
      options_(options),
      size_(statistics.covariance.rows()),
      data_factor_(factor_with_ridge(statistics.covariance)) {}

// Edge values and loadings on a state have standard normal priors.
double FisherScoring::compute_prior_cost(const LatentSem& model) const {
  double squares = 0.0;
  for (const Edge& edge : model.edges) squares += edge.value * edge.value;
  double cost =
      make_variance_prior(model.log_disturbance_variances, options_.log_disturbance_mean, options_)
          .get_cost() +
      make_variance_prior(model.log_measurement_variances, options_.log_measurement_mean, options_)
          .get_cost();
  if (model.loadings.cols() > 0) {
    cost += make_size_prior(model, options_).get_cost();
    squares += model.loadings.rightCols(model.loadings.cols() - 1).squaredNorm();
  }
  return cost + 0.5 * squares;
}

double FisherScoring::evaluate(const LatentSem& model) {
  // Below this determinant of I - B, a cycle amplifies more than fivefold and is near instability.
  constexpr double kMinDeterminant = 0.2;
  const bool is_block = statistics_.external_coefficients.size() > 0;
  total_effects_.setIdentity(size_, size_);
  if (is_block) total_effects_ -= statistics_.external_coefficients;
  for (const Edge& edge : model.edges) {
    if (!edge.is_bidirected) total_effects_(edge.from, edge.to) -= edge.value;
  }
  if (invert_sparse(total_effects_) < kMinDeterminant) return kInfinity;

  if (is_block) {
    disturbances_ = statistics_.external_disturbances;
  } else {
    disturbances_.setZero(size_, size_);
  }
  model.add_disturbances(disturbances_);
  algebra_.multiply(disturbances_, total_effects_, scratch_);
  algebra_.multiply_transposed(total_effects_, scratch_, activity_covariance_);
  scratch_ = activity_covariance_;
  scratch_.diagonal().array() +=
      model.log_measurement_variances.array().exp() + statistics_.known_noise.array();
  for (Index k = 0; k < model.loadings.cols(); ++k)
    scratch_.noalias() += model.loadings.col(k) * model.loadings.col(k).transpose();
  if (!algebra_.factor(scratch_)) return kInfinity;
  algebra_.invert_transposed(scratch_, whitener_);
  algebra_.multiply(data_factor_, whitener_, whitened_data_);
  const double half_log_determinant = scratch_.diagonal().array().log().sum();
  const double cost =
      statistics_.sample_size * (half_log_determinant + 0.5 * whitened_data_.squaredNorm()) +
      compute_prior_cost(model);
  if (!std::isfinite(cost)) return kInfinity;
  return cost;
}

double FisherScoring::compute_deviance(const LatentSem& model) {
  const double saturated =
      data_factor_.diagonal().array().log().sum() + 0.5 * static_cast<double>(size_);
  return 2.0 * (evaluate(model) - compute_prior_cost(model) - statistics_.sample_size * saturated);
}

void FisherScoring::clear_parameters(const LatentSem& model) {
  const Index capacity = kFactor * size_ + model.loadings.cols();
  direction_indices_.assign(static_cast<std::size_t>(capacity), -1);
  directions_.resize(size_, capacity);
  direction_count_ = 0;
  parameters_.clear();
}

Index FisherScoring::intern_direction(Index kind, Index marker, const LatentSem& model) {
  Index& index = direction_indices_[static_cast<std::size_t>(kind * size_ + marker)];
  if (index >= 0) return index;
  index = direction_count_++;
  auto column = directions_.col(index);
  if (kind == kActivity) column = activity_covariance_.col(marker);
  if (kind == kEffects) column = total_effects_.row(marker).transpose();
  if (kind == kAxis) column = VectorXd::Unit(size_, marker);
  if (kind == kFactor) column = model.loadings.col(marker);
  return index;
}

void FisherScoring::list_marker_parameters(LatentSem& model, const NodeMask& is_free) {
  const auto is_listed = [&](Index marker) {
    return is_free.empty() || is_free[static_cast<std::size_t>(marker)] != 0;
  };
  for (Edge& edge : model.edges) {
    if (!is_listed(edge.to) && !(edge.is_bidirected && is_listed(edge.from))) continue;
    const Index source =
        intern_direction(edge.is_bidirected ? kEffects : kActivity, edge.from, model);
    parameters_.push_back(
        {{source, intern_direction(kEffects, edge.to, model), 1.0}, &edge.value, edge.value, 1.0});
  }
  const auto list_variances = [&](VectorXd& logs, Index kind, double center) {
    const HierarchicalPrior prior = make_variance_prior(logs, center, options_);
    for (Index marker = 0; marker < size_; ++marker) {
      if (!is_listed(marker)) continue;
      const Index direction = intern_direction(kind, marker, model);
      parameters_.push_back({{direction, direction, 0.5 * std::exp(logs(marker))},
                             &logs(marker),
                             prior.get_gradient(logs(marker)),
                             prior.get_precision()});
    }
  };
  list_variances(model.log_disturbance_variances, kEffects, options_.log_disturbance_mean);
  list_variances(model.log_measurement_variances, kAxis, options_.log_measurement_mean);
}

void FisherScoring::list_loadings(LatentSem& model) {
  for (Index k = 0; k < model.loadings.cols(); ++k) {
    const HierarchicalPrior size_prior = make_size_prior(model, options_);
    for (Index marker = 0; marker < size_; ++marker) {
      double& loading = model.loadings(marker, k);
      const Index axis = intern_direction(kAxis, marker, model);
      parameters_.push_back({{axis, intern_direction(kFactor, k, model), 1.0},
                             &loading,
                             k == 0 ? size_prior.get_gradient(loading) : loading,
                             k == 0 ? size_prior.get_precision() : 1.0});
    }
  }
}

void FisherScoring::list_all_parameters(LatentSem& model) {
  list_marker_parameters(model, {});
  if (statistics_.external_coefficients.size() == 0) list_loadings(model);
}

void FisherScoring::compute_gradient_and_information() {
  algebra_.multiply_transposed(whitener_, directions_.leftCols(direction_count_),
                               whitened_directions_);
  algebra_.multiply(whitened_data_, whitened_directions_, data_directions_);
  algebra_.multiply_transposed(whitened_directions_, whitened_directions_, gram_);
  const Index count = eigen_index(parameters_.size());
  gradient_.resize(count);
  information_.setZero(count, count);
  for (Index a = 0; a < count; ++a) {
    const Parameter& first = parameters_[static_cast<std::size_t>(a)];
    const double residual =
        gram_(first.u, first.v) - data_directions_.col(first.u).dot(data_directions_.col(first.v));
    gradient_(a) = statistics_.sample_size * first.scale * residual + first.prior_gradient;
    for (Index b = a; b < count; ++b) {
      information_(b, a) =
          statistics_.sample_size *
          first.compute_information(parameters_[static_cast<std::size_t>(b)], gram_);
    }
    information_(a, a) += first.prior_precision;
  }
}

template <typename ListParameters>
double FisherScoring::descend(LatentSem& model, std::size_t step_count, double goal,
                              const ListParameters& list_parameters) {
  double cost = evaluate(model);
  for (std::size_t taken = 0; taken < step_count && cost != kInfinity; ++taken) {
    clear_parameters(model);
    list_parameters();
    compute_gradient_and_information();
    if (!algebra_.factor(information_)) break;
    step_ = information_.triangularView<Eigen::Lower>().solve(gradient_);
    information_.transpose().triangularView<Eigen::Upper>().solveInPlace(step_);
    const double predicted_gain = 0.5 * step_.dot(gradient_);
    if (predicted_gain < 0.25 * options_.min_improvement ||
        (taken > 0 && cost - options_.refit_gain_factor * predicted_gain > goal))
      break;

    const auto take_step = [&](double length) {
      for (std::size_t i = 0; i < parameters_.size(); ++i)
        *parameters_[i].value -= length * step_(eigen_index(i));
      return evaluate(model);
    };
    // Backtracking line search, from a step that changes no parameter by more than 2.
    double length = std::min(1.0, 2.0 / step_.cwiseAbs().maxCoeff());
    double next = take_step(length);
    for (std::size_t i = 0; i < 4 && next >= cost; ++i) next = take_step(-(length *= 0.5));
    if (next >= cost) return take_step(-length);
    const bool has_converged = cost - next < options_.min_improvement;
    cost = next;
    if (has_converged) break;
  }
  return cost;
}

double FisherScoring::minimize(LatentSem& model, std::size_t step_count, const NodeMask& is_free,
                               double goal) {
  return descend(model, step_count, goal, [&] {
    is_free.empty() ? list_all_parameters(model) : list_marker_parameters(model, is_free);
  });
}

double FisherScoring::minimize_loadings(LatentSem& model, std::size_t step_count) {
  return descend(model, step_count, kInfinity, [&] { list_loadings(model); });
}

FisherScoring::Derivatives FisherScoring::compute_derivatives(LatentSem model) {
  evaluate(model);
  clear_parameters(model);
  list_all_parameters(model);
  compute_gradient_and_information();
  return {gradient_, information_};
}

QuadraticApproximation FisherScoring::approximate(LatentSem model) {
  evaluate(model);
  clear_parameters(model);
  for (const Index kind : {kActivity, kEffects}) {
    for (Index marker = 0; marker < size_; ++marker) intern_direction(kind, marker, model);
  }
  list_all_parameters(model);
  compute_gradient_and_information();
  QuadraticApproximation result;
  result.sample_size_ = statistics_.sample_size;
  for (const Parameter& parameter : parameters_)
    result.terms_.push_back({parameter.u, parameter.v, parameter.scale});
  algebra_.multiply_transposed(data_directions_.leftCols(2 * size_),
                               data_directions_.middleCols(size_, size_), result.scores_);
  result.scores_ -= gram_.block(0, size_, 2 * size_, size_);
  algebra_.factor(result.information_factor_ = information_);
  result.gram_ = gram_;
  result.activity_covariance_ = activity_covariance_;
  return result;
}

VectorXd FisherScoring::propose_factor(const LatentSem& model) {
  evaluate(model);
  // Power iteration.
  VectorXd vector = VectorXd::LinSpaced(size_, -1.0, 2.0);
  for (std::size_t step = 0; step < 30; ++step)
    vector = whitened_data_.transpose() * (whitened_data_ * vector.normalized());
  const double excess = std::max(vector.norm() - 1.0, 0.1);
  return std::sqrt(excess) *
         whitener_.transpose().triangularView<Eigen::Lower>().solve(vector.normalized());
}

}  // namespace pdabc
