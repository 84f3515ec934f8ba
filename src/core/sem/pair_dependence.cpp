#include "core/sem/pair_dependence.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>

#include "core/sem/edge_penalties.h"
#include "core/sem/family_fit.h"
#include "core/stats/cross_products.h"
#include "core/stats/matrices.h"
#include "core/stats/quantile.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;

// Per pair, the larger correlation of one marker's magnitude with the other's value, where that
// exceeds `threshold`.
SparseArcTable<double> correlate_magnitudes(const MatrixXd& values, double threshold,
                                            Runtime& runtime) {
  const MatrixXd magnitudes = standardised(values.cwiseAbs());
  const Rows rows = in_order(static_cast<std::size_t>(values.rows()));
  const auto tiles = lower_tiles(values.cols());
  std::vector<std::vector<std::pair<Arc, double>>> found(tiles.size());
  runtime.parallel_for(tiles.size(), [&](std::size_t tile, std::size_t /*worker*/) {
    const Span a = tiles[tile].first;
    const Span b = tiles[tile].second;
    const auto correlate = [&](const MatrixXd& left, const MatrixXd& right) -> MatrixXd {
      return cross_products(left.middleCols(a.first, a.size), right.middleCols(b.first, b.size),
                            rows, runtime)
                 .cwiseAbs() /
             static_cast<double>(rows.size());
    };
    const MatrixXd part = correlate(magnitudes, values).cwiseMax(correlate(values, magnitudes));
    for (Index j = 0; j < b.size; ++j) {
      for (Index i = a.first == b.first ? j + 1 : 0; i < a.size; ++i) {
        if (part(i, j) <= threshold) continue;
        found[tile].push_back(
            {{static_cast<Node>(a.first + i), static_cast<Node>(b.first + j)}, part(i, j)});
      }
    }
  });
  SparseArcTable<double> table(static_cast<std::size_t>(values.cols()));
  for (const auto& pairs : found) {
    runtime.checkpoint();
    for (const auto& [pair, correlation] : pairs) {
      table.at(pair.from, pair.to) = correlation;
      table.at(pair.to, pair.from) = correlation;
    }
  }
  return table;
}

// The log-likelihood gain of a correlation by the sandwich variance of its products. Two markers
// that are mostly zero correlate strongly as soon as one cell has both.
double compute_robust_gain(const Eigen::ArrayXd& products) {
  return 0.5 * std::pow(products.sum(), 2) / (products.square().sum() + 1e-12);
}

void find_nonlinear_pairs(const PreprocessedData& data, double multiple_testing_threshold,
                          double base_penalty, const SemOptions& options, Runtime& runtime,
                          std::vector<PairDependence>& dependences) {
  // So many cells estimate a correlation to a tenth of the threshold.
  const auto row_limit = static_cast<Index>(60.0 / std::pow(options.min_nonlinear_correlation, 2));
  const Index stride = data.residuals.rows() / row_limit + 1;
  const MatrixXd values = standardised(Eigen::Map<const MatrixXd, 0, Eigen::Stride<-1, -1>>(
      data.residuals.data(), data.residuals.rows() / stride, data.residuals.cols(),
      {data.residuals.rows(), stride}));
  const double threshold = std::max(options.min_nonlinear_correlation,
                                    std::sqrt(3.0 * multiple_testing_threshold / data.n));
  const SparseArcTable<double> table = correlate_magnitudes(values, threshold, runtime);
  table.for_each([&](Arc pair, double own) {
    if (pair.from > pair.to || own < 2.0 * std::abs(data.correlations(pair.from, pair.to))) return;
    // A stronger dependence of a correlated marker shows in this pair too.
    const auto is_inherited = [&](Node end, Node far_end) {
      return std::any_of(table.into(far_end).begin(), table.into(far_end).end(), [&](auto& other) {
        return other.value > own &&
               other.value * std::pow(data.correlations(other.from, end), 2) > 0.5 * own;
      });
    };
    const auto compute_gain = [&](Node magnitude, Node value) {
      const Eigen::ArrayXd magnitudes = values.col(magnitude).array().abs();
      return compute_robust_gain((magnitudes - magnitudes.mean()) * values.col(value).array());
    };
    if (is_inherited(pair.from, pair.to) || is_inherited(pair.to, pair.from) ||
        std::max(compute_gain(pair.from, pair.to), compute_gain(pair.to, pair.from)) <
            multiple_testing_threshold)
      return;
    dependences.push_back({pair, base_penalty * std::pow(own / threshold, 2), 0});
  });
}

double compute_partial_correlation(const MatrixXd& correlations, Arc pair, Parents given) {
  given.push_back(pair.from);
  const FamilyFit fit(correlations, pair.to, std::move(given));
  const double square = std::clamp(1.0 - 1.0 / fit.ratio_if_removed(pair.from), 0.0, 0.98);
  return std::copysign(std::sqrt(square), fit.slope(pair.from));
}

void add_neighbors(Dag& neighbors, Arc pair) {
  toggle_member(neighbors[pair.from], pair.to);
  toggle_member(neighbors[pair.to], pair.from);
}

// The correlations in one condition, and in all others.
class ConditionCorrelations {
 public:
  ConditionCorrelations(const PreprocessedData& data, const Rows& indices, Runtime& runtime)
      : data_(data), indices_(indices), own_(self_products(data.residuals, indices, runtime)) {
    to_correlations(data.n * data.correlations - own_, others_, runtime);
    // A marker that barely varies here correlates only through what was regressed out of it.
    const Eigen::VectorXd is_varying =
        (4.0 * own_.diagonal().array() > static_cast<double>(indices.size())).cast<double>();
    to_correlations(own_, own_, runtime);
    own_ = is_varying.asDiagonal() * own_ * is_varying.asDiagonal();
    own_.diagonal().setOnes();
    const double fraction =
        static_cast<double>(indices.size()) / static_cast<double>(data.samples.rows.size());
    sample_size_ = data.n * fraction * (1.0 - fraction);
  }

  // Each pair's squared difference, less its expectation under sampling alone.
  MatrixXd compute_excess_variances() const {
    return (own_ - others_).array().square() - 1.0 / sample_size_;
  }

  // `variances` are those of each pair's difference beyond sampling. Gains are net of `threshold`.
  std::vector<PairDependence> find_pairs(const MatrixXd& variances, Dag neighbors, double threshold,
                                         const Runtime& runtime) const {
    const auto compute_gain = [&](double difference, Arc pair) {
      return 0.5 * std::pow(std::atanh(std::min(std::abs(difference), 0.99)), 2) /
                 (1.0 / sample_size_ + variances(pair.from, pair.to)) -
             threshold;
    };
    std::multimap<double, Arc, std::greater<>> candidates;
    for (Node b = 1; b < neighbors.size(); ++b) {
      for (Node a = 0; a < b; ++a) {
        const double difference = own_(a, b) - others_(a, b);
        if (sample_size_ * difference * difference < threshold ||
            std::abs(own_(a, b)) < std::abs(others_(a, b)) || contains(neighbors[a], b))
          continue;
        const double gain = compute_gain(difference, {a, b});
        if (gain > 0.0) candidates.emplace(gain, Arc{a, b});
      }
    }
    std::vector<PairDependence> found;
    for (const auto& [marginal_gain, pair] : candidates) {
      runtime.checkpoint();
      Parents given;
      std::set_union(neighbors[pair.from].begin(), neighbors[pair.from].end(),
                     neighbors[pair.to].begin(), neighbors[pair.to].end(),
                     std::back_inserter(given));
      // Imputed values would make one condition differ from the others.
      if (2.0 * static_cast<double>(given.size()) > sample_size_ ||
          std::pow(data_.overlap(pair.from, pair.to), 2) < 0.75 ||
          compute_robust_gain(list_products(pair)) < threshold)
        continue;
      const double partial = compute_partial_correlation(own_, pair, given);
      const double gain = std::min(marginal_gain, compute_gain(partial, pair));
      if (gain <= 0.0 || compute_partial_correlation(others_, pair, given) / partial > 0.5 ||
          partial * own_(pair.from, pair.to) < 0.0)
        continue;
      found.push_back({pair, gain, partial > 0.0 ? 1 : -1});
      add_neighbors(neighbors, pair);
    }
    return found;
  }

 private:
  Eigen::ArrayXd list_products(Arc pair) const {
    Eigen::ArrayXd products(indices_.size());
    for (Row i = 0; i < indices_.size(); ++i)
      products(i) = data_.residuals(indices_[i], pair.from) * data_.residuals(indices_[i], pair.to);
    return products;
  }

  const PreprocessedData& data_;
  const Rows& indices_;
  MatrixXd own_;
  MatrixXd others_;
  double sample_size_;
};

// The indices of the cells of each condition that has enough of them, as its complement has.
std::vector<Rows> list_large_conditions(const PreprocessedData& data) {
  std::map<std::size_t, Rows> by_condition;
  for (Row i = 0; i < data.samples.rows.size(); ++i)
    by_condition[data.samples.condition[data.samples.of_place[i]]].push_back(i);
  const auto min_size = static_cast<std::size_t>(std::max<Index>(100, data.residuals.cols()) / 2);
  std::vector<Rows> conditions;
  for (auto& [condition, indices] : by_condition) {
    if (std::min(indices.size(), data.samples.rows.size() - indices.size()) >= min_size)
      conditions.push_back(std::move(indices));
  }
  return conditions;
}

// Edges that the covariance supports in every condition. Weaker ones may come from a single one.
Dag list_pooled_neighbors(const PreprocessedData& data, const Dag& linear,
                          const SemOptions& options) {
  Dag neighbors(linear.size());
  for (Node to = 0; to < linear.size(); ++to) {
    const FamilyFit fit(data.correlations, to, linear[to]);
    for (const Node from : linear[to]) {
      if (std::log(fit.ratio_if_removed(from)) > std::pow(options.min_nonlinear_correlation, 2))
        add_neighbors(neighbors, {from, to});
    }
  }
  return neighbors;
}

void find_condition_specific_pairs(const PreprocessedData& data, const Dag& linear,
                                   double multiple_testing_threshold, double base_penalty,
                                   const SemOptions& options, Runtime& runtime,
                                   std::vector<PairDependence>& dependences) {
  const std::vector<Rows> conditions = list_large_conditions(data);
  if (conditions.empty()) return;
  const Dag neighbors = list_pooled_neighbors(data, linear, options);
  // With many conditions, such as patients, each pair's own variance between them is estimable.
  const auto count = static_cast<double>(conditions.size());
  const bool has_pair_variances = conditions.size() >= 8;
  MatrixXd excess = MatrixXd::Zero(data.correlations.rows(), data.correlations.cols());
  for (std::size_t i = 0; has_pair_variances && i < conditions.size(); ++i)
    excess += ConditionCorrelations(data, conditions[i], runtime).compute_excess_variances();
  std::vector<std::vector<PairDependence>> found(conditions.size());
  runtime.parallel_for(conditions.size(), [&](std::size_t i, std::size_t /*worker*/) {
    const ConditionCorrelations correlations(data, conditions[i], runtime);
    const MatrixXd own = correlations.compute_excess_variances();
    // A mixture of cell types raises most correlations of a sample.
    const double median = quantile({own.data(), own.data() + own.size()}, 0.5);
    MatrixXd variances = MatrixXd::Constant(own.rows(), own.cols(), std::max(median, 0.0));
    if (has_pair_variances) variances += ((excess - own) / (count - 1.0)).cwiseMax(0.0);
    // Doubled, because differences between samples have heavier tails than a normal distribution.
    variances = 2.0 * variances.array() + std::pow(options.condition_correlation_sd, 2);
    found[i] = correlations.find_pairs(variances, neighbors,
                                       multiple_testing_threshold + std::log(count), runtime);
  });
  for (const auto& own : found) {
    for (const auto& [pair, gain, sign] : own)
      dependences.push_back({pair, base_penalty + gain, sign});
  }
}

}  // namespace

std::vector<PairDependence> find_pair_dependences(const PreprocessedData& data, const Dag& linear,
                                                  double base_penalty, const SemOptions& options,
                                                  Runtime& runtime) {
  const double multiple_testing_threshold = compute_base_penalty(data, data.n, options);
  std::vector<PairDependence> dependences;
  find_nonlinear_pairs(data, multiple_testing_threshold, base_penalty, options, runtime,
                       dependences);
  find_condition_specific_pairs(data, linear, multiple_testing_threshold, base_penalty, options,
                                runtime, dependences);
  const auto get_key = [](const PairDependence& own) {
    return std::pair{own.pair.from, own.pair.to};
  };
  std::stable_sort(dependences.begin(), dependences.end(), [&](auto& a, auto& b) {
    return std::pair{get_key(a), -a.gain} < std::pair{get_key(b), -b.gain};
  });
  dependences.erase(std::unique(dependences.begin(), dependences.end(),
                                [&](auto& a, auto& b) { return get_key(a) == get_key(b); }),
                    dependences.end());
  return dependences;
}

}  // namespace pdabc
