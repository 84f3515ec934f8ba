#include "core/dynamics/rivals.h"

#include <algorithm>
#include <cmath>

namespace pdabc::dynamics {
namespace {

constexpr std::size_t kMostRivals = 6;
constexpr int kLookalikes = 2;
constexpr double kLeastFreedom = 3.0;
constexpr double kRounding = 1e-12;
constexpr double kSmoothingWeight = 0.3;  // Of the nearest reading in a moving average.

// Whole series if there are ten, and otherwise stretches of about 15 steps, at least 12 of them.
Eigen::VectorXi dependent_blocks(const Steps& steps) {
  const Index rows = steps.rows();
  Eigen::VectorXi blocks = Eigen::VectorXi::Zero(rows);
  for (Index row = 1; row < rows; ++row) {
    blocks[row] = blocks[row - 1] + (steps.series[row] != steps.series[row - 1] ? 1 : 0);
  }
  if (blocks[rows - 1] + 1 >= 10) return blocks;
  const Index count = std::min(rows / 2, std::max<Index>(12, rows / 15));
  for (Index row = 0; row < rows; ++row) blocks[row] = static_cast<int>(row * count / rows);
  return blocks;
}

double freedom_left(const Vector& roots, const Basis& basis) {
  return static_cast<double>((roots.array() > 0.0).count() - basis.size() - 1);
}

// The likelihood-ratio statistic of a partial correlation, with its sign.
double signed_ratio(double correlation, double freedom) {
  if (freedom < kLeastFreedom) return 0.0;
  const double left = std::max(1.0 - correlation * correlation, kRounding);
  return std::copysign(freedom * std::log(left), correlation);
}

// The weighted columns of a matrix, as a basis grows.
class Contenders {
 public:
  Contenders(const Matrix& values, const Vector& roots)
      : values_(values),
        roots_(roots),
        whole_(values.cwiseAbs2().transpose() * roots.cwiseAbs2()),
        left_(whole_) {}

  // Each column's correlation with `target`, given the basis.
  Vector correlations(const Basis& basis, const Vector& target) {
    for (; seen_ < basis.size(); ++seen_) left_ -= products(basis.columns().col(seen_)).cwiseAbs2();
    const Vector residual = basis.residual(target);
    Vector result = products(residual.normalized());
    const bool explained = Basis::is_rounding(residual.squaredNorm(), target.squaredNorm());
    for (Index k = 0; k < result.size(); ++k) {
      result[k] = explained || Basis::is_rounding(left_[k], whole_[k])
                      ? 0.0
                      : result[k] / std::sqrt(left_[k]);
    }
    return result;
  }

 private:
  Vector products(const Vector& with) const {
    return values_.transpose() * roots_.cwiseProduct(with);
  }

  const Matrix& values_;
  const Vector& roots_;
  Vector whole_;
  Vector left_;
  Index seen_ = 0;
};

Vector centred_response(const Steps& steps, Index effect, const Vector& roots) {
  const Vector unit = roots.normalized();
  const Vector response = steps.weighted_response(effect);
  return response - unit * unit.dot(response);
}

// The exponential moving average within each series, in the order of the rows.
Matrix compute_moving_average(Matrix values, const Eigen::VectorXi& series) {
  for (Index row = 1; row < values.rows(); ++row) {
    if (series[row] != series[row - 1]) continue;
    values.row(row) += (1.0 - kSmoothingWeight) * (values.row(row - 1) - values.row(row));
  }
  return values;
}

void add_quadratic(const Vector& values, const Vector& roots, Basis& basis) {
  basis.add(roots.cwiseProduct(values));
  basis.add(roots.cwiseProduct(values.cwiseAbs2()));
}

}  // namespace

Rivals::Rivals(const Steps& steps, const MatrixIn& factors, Runtime& runtime)
    : steps_(steps),
      starts_(standardised(steps.starts)),
      middles_(standardised(steps.starts + steps.ends)),
      squares_(starts_.cwiseAbs2()),
      earlier_(starts_),
      past_(compute_moving_average(starts_, steps.series)),
      future_(compute_moving_average(standardised(steps.ends).colwise().reverse(),
                                     steps.series.reverse())
                  .colwise()
                  .reverse()),
      blocks_(dependent_blocks(steps)),
      entry_(2.0 * std::log(static_cast<double>(steps.nodes()))),
      chosen_(static_cast<std::size_t>(steps.nodes())),
      evidence_(steps.nodes(), steps.nodes()) {
  for (Index row = 1; row < steps.rows(); ++row) {
    if (steps.series[row] == steps.series[row - 1]) earlier_.row(row) = starts_.row(row - 1);
  }
  // Noise makes the earlier reading count in the same sense as the last. In a smooth course it
  // counts in the other, as momentum, and would take the credit from the causes of that momentum.
  for_each_index(runtime, steps.nodes(), [&](Index node) {
    const Vector roots = steps.roots(node);
    Basis last(steps.rows());
    last.add(roots);
    last.add(roots.cwiseProduct(starts_.col(node)));
    const Vector earlier = last.residual(roots.cwiseProduct(earlier_.col(node)));
    if (earlier.dot(steps.weighted_response(node)) <= 0.0) earlier_.col(node).setZero();
  });
  for_each_index(runtime, steps.nodes(), [&](Index effect) { select(effect, factors, runtime); });
}

Basis Rivals::last_reading(Index effect, const Vector& roots) const {
  Basis basis(steps_.rows());
  basis.add(roots);
  add_quadratic(starts_.col(effect), roots, basis);
  return basis;
}

void Rivals::add_rival(Index rival, const Vector& roots, Basis& basis) const {
  add_quadratic(middles_.col(rival), roots, basis);
  basis.add(roots.cwiseProduct(earlier_.col(rival)));
}

void Rivals::select(Index effect, const MatrixIn& factors, const Runtime& runtime) {
  const Vector roots = steps_.roots(effect);
  const Vector response = centred_response(steps_, effect, roots);
  Basis own = last_reading(effect, roots);
  own.add(roots.cwiseProduct(earlier_.col(effect)));
  std::vector<Index>& chosen = chosen_[static_cast<std::size_t>(effect)];
  auto evidence = evidence_.col(effect);
  Basis basis = own;
  Contenders contenders(middles_, roots);
  for (Index best = 0;; add_rival(best, roots, basis)) {
    runtime.checkpoint();
    const double freedom = freedom_left(roots, basis);
    evidence = contenders.correlations(basis, response).unaryExpr([&](double r) {
      return signed_ratio(r, freedom);
    });
    evidence = factors.col(effect).array().isInf().select(0.0, evidence);
    if (evidence.cwiseAbs().maxCoeff(&best) < entry_ || chosen.size() == kMostRivals) break;
    chosen.push_back(best);
  }
  const Vector curves = Contenders(squares_, roots).correlations(basis, response);
  const double freedom = freedom_left(roots, basis);
  for (const Index cause : chosen) {
    runtime.checkpoint();
    basis = own;
    for (const Index rival : chosen) {
      if (rival != cause) add_rival(rival, roots, basis);
    }
    const Matrix alone = middles_.col(cause);
    evidence[cause] = signed_ratio(Contenders(alone, roots).correlations(basis, response)[0],
                                   freedom_left(roots, basis));
  }
  // A curve counts as far as it would have entered too.
  for (Index cause = 0; cause < curves.size(); ++cause) {
    if (std::isinf(factors(cause, effect))) continue;
    const double excess = std::abs(signed_ratio(curves[cause], freedom)) - entry_;
    evidence[cause] += std::copysign(std::max(0.0, excess), evidence[cause]);
  }
}

// Of two residuals. The variance is the largest of three: the plain one, White's, and that of a
// jackknife over blocks.
double Rivals::robust_t(const Vector& cause, const Vector& response, double freedom) const {
  const Vector unit = cause.normalized();
  const double slope = unit.dot(response);
  const Vector errors = response - slope * unit;
  Vector pulls = Vector::Zero(blocks_[blocks_.size() - 1] + 1);
  Vector leverages = pulls;
  for (Index row = 0; row < unit.size(); ++row) {
    pulls[blocks_[row]] += unit[row] * errors[row];
    leverages[blocks_[row]] += unit[row] * unit[row];
  }
  const auto rows = static_cast<double>((unit.array() != 0.0).count());
  const double jackknife =
      (pulls.array() / (1.0 - leverages.array()).max(kRounding)).square().sum();
  const double squares =
      std::max({errors.squaredNorm(), rows * unit.cwiseProduct(errors).squaredNorm(),
                rows * jackknife, kRounding * slope * slope});
  return squares > 0.0 ? slope / std::sqrt(squares / freedom) : 0.0;
}

Rivals::Test Rivals::test(Index cause, Index effect, const IndicesIn& kin) const {
  const Vector roots = steps_.roots(effect);
  const Vector line = roots.cwiseProduct(starts_.col(cause));
  const Vector response = centred_response(steps_, effect, roots);
  Basis basis = last_reading(effect, roots);
  const auto slope = [&] {
    const Vector left = basis.residual(line);
    return left.dot(response) / left.squaredNorm();
  };
  const double unrivalled = slope();
  basis.add(roots.cwiseProduct(earlier_.col(effect)));
  for (const Index rival : chosen_[static_cast<std::size_t>(effect)]) {
    if (rival == cause) continue;
    add_rival(rival, roots, basis);
    basis.add(roots.cwiseProduct(starts_.col(rival)));
  }
  add_confounding_agents(cause, effect, basis);
  Contenders contenders(starts_, roots);
  for (int round = 0; round < kLookalikes; ++round) {
    Vector likeness = contenders.correlations(basis, line).cwiseAbs();
    likeness = (kin.array() == kin[cause]).select(0.0, likeness);
    Index likest = 0;
    if (signed_ratio(likeness.maxCoeff(&likest), freedom_left(roots, basis)) < entry_) break;
    basis.add(roots.cwiseProduct(starts_.col(likest)));
  }
  Test result;
  result.freedom = freedom_left(roots, basis) - 1.0;
  const double shrinkage = unrivalled / slope() - 1.0;
  const auto t_of = [&](const Vector& term) {
    const Vector left = basis.residual(term);
    if (result.freedom < kLeastFreedom ||
        Basis::is_rounding(left.squaredNorm(), term.squaredNorm()))
      return 0.0;
    return robust_t(left, basis.residual(response), result.freedom);
  };
  result.line = t_of(line) * (shrinkage > 0.0 ? std::max(0.0, 1.0 - 0.5 * shrinkage) : 1.0);
  result.precedence = measure_precedence(cause, effect, basis);
  basis.add(line);
  result.curve = t_of(roots.cwiseProduct(squares_.col(cause)));
  return result;
}

void Rivals::add_confounding_agents(Index cause, Index effect, Basis& basis) const {
  if (steps_.targeted.cols() == 0) return;
  const Vector roots = steps_.roots(effect);
  const Vector line = roots.cwiseProduct(starts_.col(cause));
  const Matrix targeted = steps_.targeted;
  Contenders agents(targeted, roots);
  for (int round = 0; round < kLookalikes; ++round) {
    Vector correlations = agents.correlations(basis, line).cwiseAbs();
    correlations[cause] = 0.0;
    Index target = 0;
    if (correlations.maxCoeff(&target) == 0.0) break;
    basis.add(roots.cwiseProduct(targeted.col(target)));
    basis.add(roots.cwiseProduct(middles_.col(target)));
  }
}

double Rivals::measure_precedence(Index cause, Index effect, Basis basis) const {
  const Vector roots = steps_.roots(effect);
  const Vector response = centred_response(steps_, effect, roots);
  for (const Index rival : chosen_[static_cast<std::size_t>(effect)]) {
    if (rival != cause) add_quadratic(past_.col(rival), roots, basis);
  }
  const auto extend = [&](Basis extended, const Matrix& readings) {
    add_quadratic(readings.col(cause), roots, extended);
    return extended;
  };
  const auto sum_squares = [&](const Basis& fitted) {
    return std::max(fitted.residual(response).squaredNorm(), kRounding * response.squaredNorm());
  };
  const Basis future = extend(basis, future_);
  const double future_squares = sum_squares(future);
  double statistic = 0.0;
  for (const Matrix* readings : {&middles_, &past_}) {
    if (sum_squares(extend(basis, *readings)) >= future_squares) continue;
    const Basis both = extend(future, *readings);
    statistic = std::max(statistic,
                         freedom_left(roots, both) * std::log(future_squares / sum_squares(both)));
  }
  return statistic;
}

}  // namespace pdabc::dynamics
