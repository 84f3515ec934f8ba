#include "core/dynamics/cgp.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/dynamics/elastic_net.h"

namespace pdabc::dynamics {
namespace {

constexpr int kCycles = 500;
constexpr int kStepsPerBlock = 5;
constexpr int kAdjacencySteps = 200;
constexpr double kTolerance = 1e-4;

// The square of the spectral norm, a little too high so that a step of its inverse is safe.
double squared_norm_bound(const Matrix& matrix) {
  constexpr int kIterations = 20;
  constexpr double kMargin = 1.15;
  Index longest = 0;
  double value = matrix.rowwise().squaredNorm().maxCoeff(&longest);
  Vector direction = matrix.row(longest).transpose();
  for (int i = 0; i < kIterations && value > 0.0; ++i) {
    const Vector image = matrix * direction.normalized();
    value = image.squaredNorm();
    direction.noalias() = matrix.transpose() * image;
  }
  return kMargin * value;
}

// The term  weight * sum ||[R, Q]||^2  over some fixed matrices Q.
class Commutators {
 public:
  Commutators(const Matrix& filters, Index skipped_lag, double weight) : weight_(weight) {
    const Index nodes = filters.cols();
    for (Index lag = 0; lag * nodes < filters.rows() && weight > 0.0; ++lag) {
      if (lag == skipped_lag) continue;
      // The identity commutes with everything, and taking it out allows longer steps.
      Matrix other = filters.middleRows(lag * nodes, nodes);
      other.diagonal().array() -= other.diagonal().mean();
      curvature_ += 8.0 * weight * squared_norm_bound(other);
      others_.push_back(std::move(other));
    }
  }

  double curvature() const { return curvature_; }

  void add_gradient(const Matrix& at, Matrix& gradient) {
    for (const Matrix& other : others_) {
      bracket_.noalias() = at * other;
      bracket_.noalias() -= other * at;
      bracket_ *= 2.0 * weight_;
      gradient.noalias() += bracket_ * other.transpose();
      gradient.noalias() -= other.transpose() * bracket_;
    }
  }

 private:
  double weight_;
  double curvature_ = 0.0;
  std::vector<Matrix> others_;
  Matrix bracket_;
};

// Nesterov's extrapolation, which starts afresh when a step goes against it.
class Momentum {
 public:
  // Where to start the next step, after one from `start` has moved the iterate from `last` to
  // `next`.
  Matrix beyond(const Matrix& start, const Matrix& last, const Matrix& next) {
    if ((start - next).cwiseProduct(next - last).sum() > 0.0) size_ = 1.0;
    const double carried = size_ - 1.0;
    size_ = 0.5 + std::sqrt(0.25 + size_ * size_);
    return next + carried / size_ * (next - last);
  }

 private:
  double size_ = 1.0;
};

// Accelerated proximal gradient with restarts, on a quadratic, the commutators and an L1 term.
// Returns whether the iterate came to rest.
template <typename Gradient>
bool descend(Matrix& value, const Gradient& quadratic, double curvature, Commutators commutators,
             const Matrix& thresholds, int steps, const Runtime& runtime) {
  const double step = 1.0 / std::max(curvature + commutators.curvature(), 1e-300);
  Matrix ahead = value;
  Matrix gradient;
  Matrix next;
  Momentum momentum;
  for (int i = 0; i < steps; ++i) {
    runtime.checkpoint();
    quadratic(ahead, gradient);
    commutators.add_gradient(ahead, gradient);
    next = ahead - step * gradient;
    next -= next.cwiseMin(step * thresholds).cwiseMax(-step * thresholds);
    const bool resting = (next - ahead).norm() <= 0.01 * kTolerance * next.norm();
    ahead = momentum.beyond(ahead, value, next);
    value.swap(next);
    if (resting) return true;
  }
  return false;
}

// Matrices are cause by effect, and the filters of all lags are stacked.
class GraphProcess {
 public:
  GraphProcess(const Design& design, const MatrixIn& responses, Runtime& runtime)
      : design_(design),
        responses_(responses),
        runtime_(runtime),
        nodes_(responses.cols()),
        lags_(design.gram.rows() / nodes_),
        rows_(static_cast<double>(responses.rows())),
        cross_(design.gram.rows(), nodes_),
        curvatures_(lags_) {
    for (Index target = 0; target < nodes_; ++target) {
      runtime.checkpoint();
      cross_.col(target) = Regression(design, responses.col(target)).response_products();
      for (Index row = 0; row < responses.rows(); ++row) {
        if (std::isnan(responses(row, target))) unobserved_.emplace_back(row, target);
      }
    }
    if (!unobserved_.empty()) by_row_ = design.predictors.transpose();
    for (Index lag = 0; lag < lags_; ++lag) {
      const Matrix block = design.gram.block(lag * nodes_, lag * nodes_, nodes_, nodes_) / rows_;
      curvatures_[lag] = std::sqrt(squared_norm_bound(block));
    }
  }

  // Step (a): free filters that fit the data and nearly commute.
  bool fit_filters(Matrix& filters, const Matrix& thresholds, double commuting) const {
    const Matrix unpenalised = Matrix::Zero(nodes_, nodes_);
    Matrix last = filters;
    Momentum momentum;
    for (int cycle = 0; cycle < kCycles; ++cycle) {
      const Matrix before = filters;
      for (Index lag = 0; lag < lags_; ++lag) {
        const Index first = lag * nodes_;
        Matrix filter = filters.middleRows(first, nodes_);
        filters.middleRows(first, nodes_).setZero();
        Matrix fixed = -cross_.middleRows(first, nodes_);
        add_products(first, 0, filters, fixed);
        const auto loss_gradient = [&](const Matrix& at, Matrix& gradient) {
          gradient = fixed;
          add_products(first, first, at, gradient);
          gradient /= rows_;
        };
        descend(filter, loss_gradient, curvatures_[lag], Commutators(filters, lag, commuting),
                lag == 0 ? thresholds : unpenalised, kStepsPerBlock, runtime_);
        filters.middleRows(first, nodes_) = filter;
      }
      if ((filters - before).norm() <= kTolerance * filters.norm()) return true;
      // The lags stand in for each other, so plain cycles creep along a narrow valley.
      Matrix ahead = momentum.beyond(before, last, filters);
      last.swap(filters);
      filters.swap(ahead);
    }
    filters = last;
    return false;
  }

  // Step (b): a sparse matrix near the first filter that commutes with the others.
  bool fit_adjacency(Matrix& filters, const Matrix& thresholds, double commuting) const {
    Matrix adjacency = filters.topRows(nodes_);
    const auto distance_gradient = [&](const Matrix& at, Matrix& gradient) {
      gradient = at - filters.topRows(nodes_);
    };
    const bool converged =
        descend(adjacency, distance_gradient, 1.0, Commutators(filters, 0, commuting), thresholds,
                kAdjacencySteps, runtime_);
    filters.topRows(nodes_) = adjacency;
    return converged;
  }

  // Step (c): the later filters become polynomials in the adjacency.
  bool fit_polynomials(Matrix& filters, double lambda, Eigen::Ref<Vector> weights) const {
    if (lags_ == 1) return true;
    const Matrix adjacency = filters.topRows(nodes_);
    std::vector<std::pair<Index, Matrix>> terms;
    for (Index lag = 1; lag < lags_; ++lag) {
      terms.emplace_back(lag, Matrix::Identity(nodes_, nodes_));
      for (Index power = 0; power <= lag; ++power) {
        terms.emplace_back(lag, Matrix(terms.back().second * adjacency));
      }
    }
    const auto count = static_cast<Index>(terms.size());
    const auto observed = [&](const Matrix& values) {
      const Matrix kept = responses_.array().isNaN().select(0.0, values);
      return Vector(VectorIn(kept.data(), kept.size()));
    };
    Matrix stacked(responses_.size(), count);
    Index column = 0;
    for (const auto& [lag, power] : terms) {
      runtime_.checkpoint();
      stacked.col(column++) = observed(design_.predictors.middleCols(lag * nodes_, nodes_) * power);
    }
    const Design design(MatrixIn(stacked.data(), stacked.rows(), count), runtime_);
    const Regression regression(
        design, observed(responses_ - design_.predictors.leftCols(nodes_) * adjacency));
    ElasticNet lasso(regression, Vector::Ones(count), Vector::Zero(count), 0.0);
    // The loss is per transition, and stacking has made a row of each node too.
    const bool converged = lasso.solve(lambda / static_cast<double>(nodes_), runtime_);
    weights = lasso.coefficients();
    filters.bottomRows((lags_ - 1) * nodes_).setZero();
    column = 0;
    for (const auto& [lag, power] : terms) {
      filters.middleRows(lag * nodes_, nodes_) += weights[column++] * power;
    }
    return converged;
  }

 private:
  // Adds the products of the lag at `first` with what `filters`, from predictor `start` on, predict
  // for the observed responses.
  void add_products(Index first, Index start, const Matrix& filters, Matrix& sum) const {
    sum.noalias() += design_.gram.block(first, start, nodes_, filters.rows()) * filters;
    for (const auto& [row, target] : unobserved_) {
      const auto predictors = by_row_.col(row);
      sum.col(target) -= predictors.segment(start, filters.rows()).dot(filters.col(target)) *
                         predictors.segment(first, nodes_);
    }
  }

  const Design& design_;
  const MatrixIn& responses_;
  Runtime& runtime_;
  Index nodes_;
  Index lags_;
  double rows_;
  Matrix cross_;
  Vector curvatures_;
  std::vector<std::pair<Index, Index>> unobserved_;
  Matrix by_row_;
};

}  // namespace

Candidates fit_cgp(const Design& design, const MatrixIn& responses, const MatrixIn& factors,
                   const MatrixIn& penalties, Runtime& runtime) {
  const GraphProcess process(design, responses, runtime);
  const Index nodes = responses.cols();
  const Index lags = design.gram.rows() / nodes;
  Candidates result{Matrix(design.gram.rows(), nodes * penalties.rows()),
                    Eigen::VectorXi(penalties.rows()),
                    Matrix((lags - 1) * (lags + 4) / 2, penalties.rows())};
  for_each_index(runtime, penalties.rows(), [&](Index k) {
    const Matrix thresholds = factors.array().isInf().select(factors, penalties(k, 0) * factors);
    Matrix filters = Matrix::Zero(design.gram.rows(), nodes);
    const bool fitted = process.fit_filters(filters, thresholds, penalties(k, 2));
    const bool projected = process.fit_adjacency(filters, thresholds, penalties(k, 2));
    const bool expanded =
        process.fit_polynomials(filters, penalties(k, 1), result.polynomials.col(k));
    result.coefficients.middleCols(k * nodes, nodes) = filters;
    result.converged[k] = fitted && projected && expanded ? 1 : 0;
  });
  return result;
}

}  // namespace pdabc::dynamics
