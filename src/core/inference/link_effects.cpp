#include "core/inference/link_effects.h"

#include <cmath>
#include <map>
#include <optional>

#include "core/sem/total_effects.h"
#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/matrices.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr Estimate kUnknown{kNaN, kNaN, kNaN, kNaN};
constexpr double kMinDegreesOfFreedom = 5.0;
constexpr double kSlopeRidge = 1e-12;

// The products of a family's residuals: the parents, and then the child.
struct Squares {
  explicit Squares(Index size) : sums(MatrixXd::Zero(size, size)) {}
  void add(const Squares& other) {
    sums += other.sums;
    degrees_of_freedom += other.degrees_of_freedom;
  }

  MatrixXd sums;
  double degrees_of_freedom = 0.0;
};

// One estimate for each parent.
using Estimates = std::vector<Estimate>;

Estimates regress(const Squares& squares, const VectorXd& bias) {
  const Index count = bias.size();
  const double degrees_of_freedom = squares.degrees_of_freedom - static_cast<double>(count);
  Estimates estimates(static_cast<std::size_t>(count), kUnknown);
  if (degrees_of_freedom < kMinDegreesOfFreedom) return estimates;
  const MatrixXd& sums = squares.sums;
  const MatrixXd identity = MatrixXd::Identity(count, count);
  const MatrixXd inverse = solve_positive_definite(
      sums.topLeftCorner(count, count) + kSlopeRidge * degrees_of_freedom * identity, identity);
  const VectorXd slopes = inverse * sums.col(count).head(count);
  const double variance =
      std::max(sums(count, count) - slopes.dot(sums.col(count).head(count)), 0.0) /
      degrees_of_freedom;
  for (Index i = 0; i < count; ++i) {
    if (sums(i, i) < 1e-6 * degrees_of_freedom || sums(count, count) < 1e-6 * degrees_of_freedom)
      continue;
    estimates[static_cast<std::size_t>(i)] = {
        slopes(i) - bias(i), std::sqrt(variance * inverse(i, i)), degrees_of_freedom,
        sums(i, count) / std::sqrt(sums(i, i) * sums(count, count))};
  }
  return estimates;
}

// Over donors if at least two show the slope, and otherwise unknown but for its size.
Estimate average_over_donors(const std::vector<Estimates>& donors, std::size_t parent,
                             Estimate pooled) {
  std::vector<double> slopes;
  for (const Estimates& donor : donors) {
    if (!std::isnan(donor[parent].effect)) slopes.push_back(donor[parent].effect);
  }
  if (slopes.size() < 2) return {pooled.effect, kNaN, kNaN, pooled.correlation};
  const Eigen::Map<const Eigen::ArrayXd> all(slopes.data(), eigen_index(slopes.size()));
  const double degrees_of_freedom = static_cast<double>(slopes.size()) - 1.0;
  const double standard_error = std::sqrt((all - all.mean()).square().sum() / degrees_of_freedom /
                                          (degrees_of_freedom + 1.0));
  return {all.mean(), standard_error, degrees_of_freedom, pooled.correlation};
}

class FamilyEffects {
 public:
  FamilyEffects(const Cells& cells, const PreprocessedData& data,
                const std::vector<Rows>& sample_rows, const std::vector<Node>& family)
      : cells_(cells), samples_(data.samples), size_(eigen_index(family.size())) {
    std::vector<Node> incomplete_markers;
    std::copy_if(family.begin(), family.end(), std::back_inserter(incomplete_markers),
                 [&](Node marker) { return data.overlap(marker, marker) < 1.0; });
    const double centring_degrees =
        samples_.is_bulk ? 1.0 - data.n / static_cast<double>(samples_.rows.size()) : 1.0;
    MatrixXd values;
    for (const Rows& own : sample_rows) {
      // Imputed values show nothing of a slope.
      Rows complete;
      std::copy_if(own.begin(), own.end(), std::back_inserter(complete), [&](Row index) {
        return std::none_of(incomplete_markers.begin(), incomplete_markers.end(), [&](Node marker) {
          return std::isnan(cells.markers[marker][samples_.rows[index]]);
        });
      });
      values.resize(eigen_index(complete.size()), size_);
      for (Node i = 0; i < family.size(); ++i) {
        for (Row row = 0; row < complete.size(); ++row)
          values(row, i) = data.residuals(complete[row], family[i]);
      }
      Squares& squares = sample_squares_.emplace_back(size_);
      squares.sums.noalias() = values.transpose() * values;
      squares.degrees_of_freedom =
          std::max(static_cast<double>(complete.size()) - centring_degrees, 0.0);
    }
  }

  // The regression in each group of samples.
  template <typename GetGroup>
  std::map<std::size_t, Estimates> regress_by_group(const GetGroup& get_group,
                                                    const VectorXd& bias) const {
    std::map<std::size_t, Squares> groups;
    for (std::size_t sample = 0; sample < samples_.count(); ++sample) {
      groups.try_emplace(get_group(sample), size_).first->second.add(sample_squares_[sample]);
    }
    std::map<std::size_t, Estimates> result;
    for (const auto& [group, squares] : groups) result[group] = regress(squares, bias);
    return result;
  }

  void describe(const VectorXd& bias, double overdispersion, LinkEffect* links) const {
    const std::size_t donor_count = cells_.donor.count;
    const Estimates pooled =
        regress_by_group([](std::size_t) { return std::size_t{0}; }, bias).at(0);
    const auto conditions =
        regress_by_group([&](std::size_t sample) { return samples_.condition[sample]; }, bias);
    const auto strata =
        regress_by_group([&](std::size_t sample) { return samples_.stratum[sample]; }, bias);
    std::vector<Estimates> donors(donor_count, Estimates(pooled.size(), kUnknown));
    std::vector<std::vector<Estimates>> donors_in(cells_.condition.count);
    if (donor_count > 1) {
      for (auto& [donor, own] :
           regress_by_group([&](std::size_t sample) { return samples_.donor[sample]; }, bias))
        donors[donor] = own;
      const auto get_unit = [&](std::size_t sample) {
        return samples_.condition[sample] * donor_count + samples_.donor[sample];
      };
      for (auto& [unit, own] : regress_by_group(get_unit, bias))
        donors_in[unit / donor_count].push_back(own);
    }
    for (std::size_t parent = 0; parent < pooled.size(); ++parent) {
      LinkEffect& link = links[parent];
      link.overall =
          donor_count > 1 ? average_over_donors(donors, parent, pooled[parent]) : pooled[parent];
      if (donor_count == 1) link.overall.standard_error *= overdispersion;
      link.within_log_odds = compute_log_odds(pooled[parent]);
      link.by_condition.assign(cells_.condition.count, kUnknown);
      for (const auto& [condition, own] : conditions) {
        link.by_condition[condition] =
            donor_count > 1 ? average_over_donors(donors_in[condition], parent, own[parent])
                            : own[parent];
        link.within_log_odds =
            std::max(link.within_log_odds, compute_log_odds(own[parent]) -
                                               std::log(static_cast<double>(conditions.size())));
      }
      for (std::size_t donor = 0; donor_count > 1 && donor < donor_count; ++donor)
        link.by_donor.push_back(donors[donor][parent]);
      for (const auto& [stratum, own] : strata) link.by_stratum.push_back(own[parent]);
    }
  }

 private:
  static double compute_log_odds(const Estimate& estimate) {
    if (std::isnan(estimate.effect)) return -kInfinity;
    return 0.5 * std::pow(estimate.effect / (estimate.standard_error + 1e-12), 2) -
           std::log(estimate.degrees_of_freedom);
  }

  const Cells& cells_;
  const Samples& samples_;
  Index size_;
  std::vector<Squares> sample_squares_;
};

// What the model's factors, confounders and cycles add to the plain slopes.
VectorXd compute_slope_bias(const PreprocessedData& data, const LatentSem& model,
                            const TotalEffects& effects, const std::vector<Node>& family) {
  const Index count = eigen_index(family.size()) - 1;
  // The covariance of each marker's disturbance with each parent's activity.
  const MatrixXd disturbed =
      model.multiply_by_disturbances(effects.on({family.begin(), family.end() - 1}));
  const MatrixXd loadings = rows_of(model.loadings, family);
  MatrixXd plain = submatrix(data.correlations, family).topRows(count);
  plain.diagonal().array() += kSlopeRidge;
  MatrixXd net = plain - loadings.topRows(count).lazyProduct(loadings.transpose());
  net.col(count) -= disturbed.row(family.back()).transpose();
  if (net.isApprox(plain, 1e-14)) return VectorXd::Zero(count);
  if (!compute_cholesky_factor(net.leftCols(count))) return VectorXd::Zero(count);
  const VectorXd bias = solve_positive_definite(plain.leftCols(count), plain.col(count)) -
                        solve_positive_definite(net.leftCols(count), net.col(count));
  // A correction of more than a whole standard deviation comes from a nearly singular model.
  return bias.cwiseAbs().maxCoeff() < 1.0 ? bias : VectorXd::Zero(count);
}

// Categories have no slope. Their tables within samples say whether they depend on each other.
double compute_table_log_odds(const Cells& cells, const Samples& samples,
                              const std::vector<Rows>& sample_rows, Arc arc) {
  const Marker& a = cells.markers[arc.from];
  const Marker& b = cells.markers[arc.to];
  double gain = 0.0;
  double degrees_of_freedom = 0.0;
  for (const Rows& own : sample_rows) {
    Eigen::ArrayXXd counts = Eigen::ArrayXXd::Zero(eigen_index(a.levels), eigen_index(b.levels));
    for (const Row index : own) {
      const Row row = samples.rows[index];
      if (a.codes[row] > 0 && b.codes[row] > 0) ++counts(a.codes[row] - 1, b.codes[row] - 1);
    }
    if (counts.sum() == 0.0) continue;
    const Eigen::ArrayXXd expected =
        counts.rowwise().sum().matrix() * counts.colwise().sum().matrix() / counts.sum();
    gain += (counts > 0.0).select(counts * (counts / expected).log(), 0.0).sum();
    degrees_of_freedom += static_cast<double>(((counts.rowwise().sum() > 0.0).count() - 1) *
                                              ((counts.colwise().sum() > 0.0).count() - 1));
  }
  return gain - 0.5 * degrees_of_freedom - 2.0 * std::sqrt(degrees_of_freedom) -
         0.5 * std::log(static_cast<double>(samples.rows.size()));
}

}  // namespace

std::vector<LinkEffect> measure_links(const Cells& cells, const PreprocessedData& data,
                                      const Dag& parents, const LatentSem* model,
                                      double effective_sample_size, Runtime& runtime) {
  std::vector<Rows> sample_rows(data.samples.count());
  for (Row index = 0; index < data.samples.rows.size(); ++index)
    sample_rows[data.samples.of_place[index]].push_back(index);
  std::vector<LinkEffect> links;
  std::vector<std::size_t> offsets;
  for (Node to = 0; to < parents.size(); ++to) {
    offsets.push_back(links.size());
    for (const Node from : parents[to]) links.emplace_back().arc = {from, to};
  }
  std::optional<TotalEffects> effects;
  if (model != nullptr) effects.emplace(*model);
  runtime.parallel_for(parents.size(), [&](std::size_t to, std::size_t /*worker*/) {
    if (parents[to].empty()) return;
    std::vector<Node> family = parents[to];
    family.push_back(static_cast<Node>(to));
    const VectorXd bias = effects ? compute_slope_bias(data, *model, *effects, family)
                                  : VectorXd::Zero(eigen_index(parents[to].size()));
    FamilyEffects(cells, data, sample_rows, family)
        .describe(bias, std::sqrt(data.n / effective_sample_size), &links[offsets[to]]);
    for (std::size_t i = offsets[to]; i < offsets[to] + parents[to].size(); ++i) {
      if (!cells.markers[to].is_discrete() || !cells.markers[links[i].arc.from].is_discrete())
        continue;
      links[i].within_log_odds =
          std::max(links[i].within_log_odds,
                   compute_table_log_odds(cells, data.samples, sample_rows, links[i].arc));
    }
  });
  return links;
}

}  // namespace pdabc
