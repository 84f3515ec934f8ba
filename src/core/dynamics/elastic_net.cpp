#include "core/dynamics/elastic_net.h"

#include <algorithm>
#include <cmath>
#include <functional>

namespace pdabc::dynamics {

// The objective is multiplied by the number of rows throughout.
ElasticNet::ElasticNet(const Regression& regression, Vector factors, Vector bounds, double ridge)
    : regression_(regression),
      factors_(std::move(factors)),
      bounds_(std::move(bounds)),
      ridge_(ridge * static_cast<double>(regression.rows())),
      linear_(regression.response_products() - ridge_ * bounds_),
      signs_(regression.size()),
      excess_(regression.size()),
      goal_(regression.size()),
      gradient_(regression.size()) {
  for (Index predictor = 0; predictor < bounds_.size(); ++predictor) {
    if (bounds_[predictor] == 0.0) continue;
    regression.products(predictor, gradient_);
    linear_ -= bounds_[predictor] * gradient_;
  }
  constexpr double kRelativeTolerance = 1e-11;
  tolerance_ = kRelativeTolerance * linear_.cwiseAbs().maxCoeff();
  columns_.resize(regression.size(), 0);
}

bool ElasticNet::solve(double lambda, const Runtime& runtime) {
  if (regression_.rows() == 0) return true;
  const double penalty = lambda * static_cast<double>(regression_.rows());
  for (Index round = 0; round < 100 + 4 * regression_.size(); ++round) {
    settle(penalty, runtime);
    if (!admit_violators(penalty)) return true;
  }
  return false;
}

Vector ElasticNet::coefficients() const {
  Vector result = bounds_;
  for (Index slot = 0; slot < active(); ++slot) result[member(slot)] += excess_[slot];
  return result;
}

// Moves to the optimum over the active set, and dismisses those that would change sign on the way.
void ElasticNet::settle(double penalty, const Runtime& runtime) {
  while (active() > 0) {
    runtime.checkpoint();
    const Index count = active();
    for (Index slot = 0; slot < count; ++slot) {
      goal_[slot] = linear_[member(slot)] - penalty * factors_[member(slot)] * signs_[slot];
    }
    factor_.solve(goal_);
    const auto crossing = [&](Index slot) {
      if (goal_[slot] * signs_[slot] > 0.0) return 2.0;
      return excess_[slot] == 0.0 ? 0.0 : excess_[slot] / (excess_[slot] - goal_[slot]);
    };
    double step = 2.0;
    for (Index slot = 0; slot < count; ++slot) step = std::min(step, crossing(slot));
    if (step > 1.0) {
      excess_.head(count) = goal_.head(count);
      return;
    }
    for (Index slot = count - 1; slot >= 0; --slot) {
      if (crossing(slot) <= step) {
        dismiss(slot);
      } else {
        excess_[slot] += step * (goal_[slot] - excess_[slot]);
      }
    }
  }
}

// Admits the predictors that most violate the optimality conditions. Returns whether any does.
bool ElasticNet::admit_violators(double penalty) {
  gradient_ = linear_;
  if (active() > 0) gradient_.noalias() -= columns_.leftCols(active()) * excess_.head(active());
  for (const Index predictor : members_) gradient_[predictor] = 0.0;
  violators_.clear();
  for (Index predictor = 0; predictor < gradient_.size(); ++predictor) {
    const double violation = std::abs(gradient_[predictor]) - penalty * factors_[predictor];
    if (violation > tolerance_ && gradient_[predictor] * bounds_[predictor] >= 0.0) {
      violators_.emplace_back(violation, predictor);
    }
  }
  std::sort(violators_.begin(), violators_.end(), std::greater<>());
  violators_.resize(std::min(violators_.size(), 4 + members_.size() / 4));
  for (const auto& violator : violators_) {
    admit(violator.second, std::copysign(1.0, gradient_[violator.second]),
          &violator == violators_.data());
  }
  return !violators_.empty();
}

// A predictor that the active ones already explain enters only if we insist. It then gets a tiny
// pivot, and the next step exchanges it for one of them.
void ElasticNet::admit(Index predictor, double sign, bool insist) {
  constexpr Index kGrowth = 64;
  constexpr double kWeakPivot = 1e-8;
  constexpr double kLeastPivot = 1e-13;
  const Index slot = active();
  if (slot == columns_.cols()) {
    const Index capacity = std::min(regression_.size(), 2 * slot + kGrowth);
    columns_.conservativeResize(Eigen::NoChange, capacity);
  }
  regression_.products(predictor, columns_.col(slot));
  const double squares = columns_(predictor, slot) + ridge_;
  if (squares <= 0.0) return;
  const double pivot =
      squares - factor_.propose([&](Index other) { return columns_(member(other), slot); });
  if (pivot < kWeakPivot * squares && !insist) return;
  factor_.accept(std::max(pivot, kLeastPivot * squares));
  members_.push_back(predictor);
  signs_[slot] = sign;
  excess_[slot] = 0.0;
}

void ElasticNet::dismiss(Index slot) {
  members_.erase(members_.begin() + slot);
  factor_.remove(slot);
  for (Index k = slot; k < active(); ++k) {
    signs_[k] = signs_[k + 1];
    excess_[k] = excess_[k + 1];
    columns_.col(k) = columns_.col(k + 1);
  }
}

}  // namespace pdabc::dynamics
