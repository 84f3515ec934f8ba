#include "core/inference/excluded_pairs.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

namespace pdabc {
namespace {

// An isotope spills into the adjacent masses, and into that of its oxide.
bool can_spill(const Marker& source, const Marker& destination) {
  constexpr double kOxygenMass = 16.0;
  const double difference = destination.mass - source.mass;
  return source.mass > 0.0 && destination.mass > 0.0 &&
         (std::abs(difference) == 1.0 || difference == kOxygenMass);
}

// Counts of `destination` per count of `source`, within samples.
double estimate_spillover(const Marker& source, const Marker& destination, const Samples& samples) {
  // No panel's counts are all this low: such values are logs or arcsinhs, which sinh inverts up to
  // a common factor.
  constexpr double kMaxLogValue = 15.0;
  const bool is_log = std::none_of(samples.rows.begin(), samples.rows.end(),
                                   [&](Row row) { return source[row] > kMaxLogValue; });
  std::vector<Eigen::Array3d> sums(samples.count(), Eigen::Array3d::Zero());
  double products = 0.0;
  double squares = 0.0;
  for (std::size_t i = 0; i < samples.rows.size(); ++i) {
    const Row row = samples.rows[i];
    const double x = is_log ? std::sinh(source[row]) : source[row];
    const double y = is_log ? std::sinh(destination[row]) : destination[row];
    if (!std::isfinite(x + y)) continue;
    sums[samples.of_place[i]] += Eigen::Array3d(1.0, x, y);
    products += x * y;
    squares += x * x;
  }
  for (const Eigen::Array3d& sum : sums) {
    products -= sum(1) * sum(2) / std::max(sum(0), 1.0);
    squares -= sum(1) * sum(1) / std::max(sum(0), 1.0);
  }
  return products / squares;
}

}  // namespace

std::vector<Arc> find_spillover_pairs(const Cells& cells, const PreprocessedData& data,
                                      double min_correlation, const SemOptions& options) {
  std::vector<Arc> pairs;
  for (Node from = 0; from < cells.markers.size(); ++from) {
    for (Node to = 0; to < cells.markers.size() && cells.markers[from].mass > 0.0; ++to) {
      if (!can_spill(cells.markers[from], cells.markers[to]) ||
          data.correlations(from, to) < min_correlation)
        continue;
      const double slope = estimate_spillover(cells.markers[from], cells.markers[to], data.samples);
      if (slope > 0.0 && slope <= options.max_spillover) pairs.push_back({from, to});
    }
  }
  return pairs;
}

std::vector<ExcludedPair> list_excluded_pairs(const LatentSem& model, const Fusion& network,
                                              const Dag& linear, const std::vector<Arc>& spillover,
                                              const Eigen::MatrixXd& correlations,
                                              double min_correlation) {
  std::set<std::pair<Node, Node>> listed;
  for (const PairSupport& pair : network.pairs) {
    if (pair.selected) listed.insert(std::minmax(pair.arc.from, pair.arc.to));
  }
  std::vector<ExcludedPair> excluded;
  const auto exclude = [&](Arc pair, ExclusionReason reason) {
    if (listed.insert(std::minmax(pair.from, pair.to)).second) excluded.push_back({pair, reason});
  };
  for (const Arc pair : spillover) {
    if (model.find(pair.from, pair.to) != nullptr || contains(linear[pair.to], pair.from) ||
        contains(linear[pair.from], pair.to))
      exclude(pair, ExclusionReason::kSpillover);
  }
  for (const Edge& edge : model.edges) {
    if (edge.is_bidirected) exclude({edge.from, edge.to}, ExclusionReason::kConfounder);
  }
  for (Node to = 0; to < linear.size() && model.loadings.cols() > 0; ++to) {
    for (const Node from : linear[to]) {
      const Eigen::ArrayXd fractions =
          model.loadings.row(from).cwiseProduct(model.loadings.row(to)).transpose() /
          correlations(from, to);
      if (std::abs(correlations(from, to)) < min_correlation || 3.0 * fractions.sum() < 1.0)
        continue;
      exclude({from, to}, 2.0 * fractions(0) >= fractions.sum() ? ExclusionReason::kSize
                                                                : ExclusionReason::kConfounder);
    }
  }
  return excluded;
}

}  // namespace pdabc
