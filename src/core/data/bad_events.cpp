#include "core/data/bad_events.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "core/stats/quantile.h"
#include "core/stats/sorting.h"

namespace pdabc {

Rows without_copies(const Cells& cells, const Rows& rows, Runtime& runtime) {
  // Markers with few values can depend on each other so closely that their chances do not multiply.
  constexpr std::size_t kFewValues = 10;
  std::vector<std::pair<std::uint64_t, Row>> keys(rows.size());
  for (Row place = 0; place < rows.size(); ++place) keys[place].second = place;
  for (const Marker& marker : cells.markers) {
    runtime.checkpoint();
    const std::vector<double> values = marker.in(rows);
    for (auto& [key, place] : keys) key = scramble(key + bits_of(values[place]));
  }
  sort_range(keys.begin(), keys.end(), runtime);
  Rows firsts;
  Rows repeats;
  for (std::size_t i = 0; i < keys.size(); ++i) {
    (i > 0 && keys[i].first == keys[i - 1].first ? repeats : firsts).push_back(keys[i].second);
  }
  if (repeats.empty()) return rows;

  // The log of the number of pairs of cells that would agree like this by chance.
  const auto n_distinct = static_cast<double>(firsts.size());
  std::vector<double> log_chances(repeats.size(), 2.0 * std::log(n_distinct));
  std::unordered_map<std::uint64_t, double> counts;
  for (const Marker& marker : cells.markers) {
    runtime.checkpoint();
    counts.clear();
    const std::vector<double> values = marker.in(rows);
    for (const Row place : firsts) ++counts[bits_of(values[place])];
    for (std::size_t i = 0; counts.size() > kFewValues && i < repeats.size(); ++i) {
      log_chances[i] += std::log(counts[bits_of(values[repeats[i]])] / n_distinct);
    }
  }
  for (std::size_t i = 0; i < repeats.size(); ++i) {
    if (log_chances[i] > std::log(0.01)) firsts.push_back(repeats[i]);
  }
  sort_range(firsts.begin(), firsts.end(), runtime);
  for (Row& place : firsts) place = rows[place];
  return firsts;
}

Rows ordinary_cells(const Eigen::Ref<const Eigen::MatrixXd>& scores) {
  constexpr double kFarOut = 4.0;  // Standard deviations, which one normal cell in 16,000 passes.
  constexpr double kMedianDeviation = 0.6745;
  Eigen::ArrayXd levels = Eigen::ArrayXd::Zero(scores.rows());
  for (Eigen::Index marker = 0; marker < scores.cols(); ++marker) {
    levels += scores.col(marker).array().isNaN().select(0.0, scores.col(marker).array());
  }
  const double spread = std::sqrt(levels.square().mean());
  levels = (levels - quantile({levels.data(), levels.data() + levels.size()}, 0.5)).abs();
  // Where most cells are alike, as in sparse counts, the median deviation says too little.
  const double robust = quantile({levels.data(), levels.data() + levels.size()}, 0.5);
  const double limit = kFarOut * std::max(robust / kMedianDeviation, 0.7 * spread);
  Rows kept;
  for (Row place = 0; place < levels.size(); ++place) {
    if (levels(place) <= limit) kept.push_back(place);
  }
  return kept;
}

}  // namespace pdabc
