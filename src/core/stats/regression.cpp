#include "core/stats/regression.h"

#include <Eigen/Core>
#include <cmath>
#include <numeric>

#include "core/runtime/lanes.h"
#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

// Rounding builds up with removals, so a fit starts afresh after this many.
constexpr std::size_t kRemovalsPerFit = 64;
constexpr std::size_t kBlock = 8;

// Fits are too many to ask for the CPU each, and every width gives the same bits.
template <typename Kernel>
void vectorised(const Kernel& kernel) {
  static const Vectoriser vectoriser;
  vectoriser(kernel);
}

// sum += weight * values
template <typename Lanes>
void add_scaled(double weight, const double* values, double* sum, std::size_t size) {
  for (std::size_t j = 0; j < size; j += Lanes::kDoubles) {
    typename Lanes::Doubles term;
    typename Lanes::Doubles total;
    load(term, values + j);
    load(total, sum + j);
    store(total + weight * term, sum + j);
  }
}

}  // namespace

void Regression::reset(const double* correlations, std::size_t n_variables, Variable response,
                       const std::vector<Variable>& predictors) {
  correlations_ = correlations;
  n_variables_ = n_variables;
  response_ = response;
  removals_ = 0;
  predictors_.clear();
  column_.resize(n_variables);
  std::iota(column_.begin(), column_.end(), 0U);
  stride_ = blocks_of(n_variables + predictors.size() + 1, kBlock) * kBlock;
  basis_.clear();
  spread_.assign(stride_, 0.0);
  shared_.assign(stride_, 0.0);
  std::fill_n(spread_.begin(), n_variables, 1.0 + kCopyRidge);
  std::copy_n(correlations + response * n_variables, n_variables, shared_.begin());
  inverse_residual_ = 1.0 / residual();
  for (const Variable predictor : predictors) add(predictor);
}

void Regression::toggle(Variable variable) {
  if (!uses(variable)) return add(variable);
  remove(variable);
  if (++removals_ == kRemovalsPerFit) {
    reset(correlations_, n_variables_, response_, std::vector<Variable>(predictors_));
  }
}

Regression::Change Regression::best_addition(const double* hurdles, const double* ranks,
                                             double below) const {
  Change best{response_, 1.0};
  const auto weigh = [&](std::size_t first, std::size_t end) {
    for (auto variable = static_cast<Variable>(first); variable < end; ++variable) {
      const double factor = ratio_if_added(variable) * hurdles[variable];
      if (factor < best.factor && ranks[variable] < below && !uses(variable))
        best = {variable, factor};
    }
  };
  vectorised([&](auto lanes) {
    using Lanes = decltype(lanes);
    const double left = residual();
    // Few blocks hold a better variable, and a looser test without a division finds those.
    std::size_t first = 0;
    for (; first + Lanes::kDoubles <= n_variables_; first += Lanes::kDoubles) {
      using Doubles = typename Lanes::Doubles;
      Doubles shared;
      Doubles spread;
      Doubles hurdle;
      Doubles rank;
      load(shared, &shared_[first]);
      load(spread, &spread_[first]);
      load(hurdle, hurdles + first);
      load(rank, ranks + first);
      spread = spread > kCopyRidge ? spread : Doubles{} + kCopyRidge;
      const Doubles needed = spread * left * (hurdle - best.factor * (1.0 + 1e-12));
      const auto passes = (rank < below) & (shared * shared * hurdle > needed);
      auto any = passes[0];
      for (std::size_t lane = 1; lane < Lanes::kDoubles; ++lane) any |= passes[lane];
      if (any != 0) weigh(first, first + Lanes::kDoubles);
    }
    weigh(first, n_variables_);
  });
  return best;
}

// Adds to `sum` each basis vector times `scale` and its own entry in `column`.
void Regression::combine_rows(std::size_t column, double scale, double* sum) {
  vectorised([&](auto lanes) {
    using Lanes = decltype(lanes);
    constexpr std::size_t kVectors = kBlock / Lanes::kDoubles;
    const double* end = row(predictors_.size());
    const std::size_t stride = stride_;
    for (std::size_t first = 0; first < width(); first += kBlock) {
      typename Lanes::Doubles totals[kVectors] = {};
      for (const double* values = row(0); values != end; values += stride) {
#pragma GCC unroll 4
        for (std::size_t k = 0; k < kVectors; ++k) {
          typename Lanes::Doubles term;
          load(term, values + first + k * Lanes::kDoubles);
          totals[k] += values[column] * term;
        }
      }
#pragma GCC unroll 4
      for (std::size_t k = 0; k < kVectors; ++k) {
        typename Lanes::Doubles old;
        load(old, sum + first + k * Lanes::kDoubles);
        store(old + scale * totals[k], sum + first + k * Lanes::kDoubles);
      }
    }
  });
}

void Regression::account_for(const double* basis_vector, double sign) {
  vectorised([&](auto lanes) {
    using Lanes = decltype(lanes);
    add_scaled<Lanes>(sign * basis_vector[response_], basis_vector, shared_.data(), width());
    double* spreads = spread_.data();
    for (std::size_t j = 0, end = width(); j < end; j += Lanes::kDoubles) {
      typename Lanes::Doubles part;
      typename Lanes::Doubles spread;
      load(part, basis_vector + j);
      load(spread, spreads + j);
      store(spread + sign * part * part, spreads + j);
    }
  });
  inverse_residual_ = 1.0 / residual();
}

void Regression::add(Variable variable) {
  const std::size_t n_rows = predictors_.size();
  const std::size_t column = width();
  if (column == stride_) {
    std::vector<double> wider(n_rows * (stride_ + kBlock));
    for (std::size_t i = 0; i < n_rows; ++i) {
      std::copy_n(row(i), stride_, &wider[i * (stride_ + kBlock)]);
    }
    basis_.swap(wider);
    stride_ += kBlock;
    spread_.resize(stride_);
    shared_.resize(stride_);
  }
  basis_.resize((n_rows + 1) * stride_);

  double* fresh = row(n_rows);
  std::copy_n(correlations_ + variable * n_variables_, n_variables_, fresh);
  fresh[variable] += kCopyRidge;
  fresh[column] = 1.0;
  combine_rows(variable, -1.0, fresh);
  const double scale = 1.0 / std::sqrt(std::max(fresh[variable], kCopyRidge));
  Eigen::Map<Eigen::ArrayXd>(fresh, eigen_index(stride_)) *= scale;

  predictors_.push_back(variable);
  column_[variable] = static_cast<std::uint32_t>(column);
  account_for(fresh, -1.0);
}

void Regression::remove(Variable variable) {
  const std::size_t last = predictors_.size() - 1;
  const std::size_t column = column_[variable];
  const std::size_t last_column = width() - 1;
  basis_.resize((last + 2) * stride_);

  // The one direction of the span that needs this predictor.
  double* lost = row(last + 1);
  double squares = 0.0;
  for (std::size_t i = 0; i <= last; ++i) squares += row(i)[column] * row(i)[column];
  const double inverse_norm = 1.0 / std::sqrt(squares);
  combine_rows(column, inverse_norm, lost);
  account_for(lost, 1.0);

  // Reflect that direction onto the last row, which then goes.
  const double last_weight = row(last)[column] * inverse_norm;
  const double step = inverse_norm / (1.0 + std::abs(last_weight));
  vectorised([&](auto lanes) {
    using Lanes = decltype(lanes);
    add_scaled<Lanes>(std::copysign(1.0, last_weight), row(last), lost, width());
    for (std::size_t i = 0; i < last; ++i) {
      add_scaled<Lanes>(-step * row(i)[column], lost, row(i), width());
    }
  });
  basis_.resize(last * stride_);

  const auto close_gap = [&](double* values) {
    values[column] = values[last_column];
    values[last_column] = 0.0;
  };
  for (std::size_t i = 0; i < last; ++i) close_gap(row(i));
  close_gap(spread_.data());
  close_gap(shared_.data());
  const Variable moved = predictors_.back();
  predictors_[column - n_variables_] = moved;
  column_[moved] = static_cast<std::uint32_t>(column);
  column_[variable] = variable;
  predictors_.pop_back();
}

}  // namespace pdabc
