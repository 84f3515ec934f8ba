#include "core/data/discretize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "core/data/hartemink.h"
#include "core/data/partition.h"
#include "core/stats/sorting.h"

namespace pdabc {
namespace {

using Values = std::vector<double>;

// When ties call for a search, it tries about this many places for a cut, and 16 for each level.
constexpr std::size_t kCutPlaces = 1024;
constexpr std::size_t kCutPlacesPerLevel = 16;

Values known_values(const double* column, std::size_t n_rows) {
  Values values(column, column + n_rows);
  values.erase(std::remove_if(values.begin(), values.end(), [](double x) { return std::isnan(x); }),
               values.end());
  return values;
}

// A cut `share` of the way from low to high. Rounding never moves high to the lower level.
double cut_between(double low, double high, double share) {
  const double cut = (1 - share) * low + share * high;
  return cut > low && cut < high ? cut : low;
}

// Sorts the values. Returns where each run of equal ones starts, and then their number.
std::vector<std::size_t> sort_into_runs(Values& values, const Runtime& runtime) {
  sort_range(values.begin(), values.end(), runtime);
  std::vector<std::size_t> bounds{0};
  for (std::size_t i = 1; i < values.size(); ++i) {
    if (values[i] > values[i - 1]) bounds.push_back(i);
  }
  bounds.push_back(values.size());
  return bounds;
}

// Cuts the sorted values at those `bounds` that give the least total cost.
template <typename Cost>
Cuts cheapest_cuts(const Values& sorted, const std::vector<std::size_t>& bounds, std::size_t levels,
                   const Cost& cost, const Runtime& runtime) {
  const std::size_t n_runs = bounds.size() - 1;
  Cuts cuts;
  for (const std::size_t run :
       binning::cheapest_partition(n_runs, std::min(levels, n_runs), cost, runtime)) {
    cuts.push_back(cut_between(sorted[bounds[run] - 1], sorted[bounds[run]], 0.5));
  }
  return cuts;
}

// R's default quantiles, unless ties leave a level with under half its share of the values.
std::optional<Cuts> plain_quantiles(Values& values, std::size_t levels, const Runtime& runtime) {
  const std::size_t n = values.size();
  if (n < levels) return std::nullopt;
  // The first value above each cut, were there no ties, and the end.
  std::vector<double*> above(levels);
  for (std::size_t k = 1; k <= levels; ++k) above[k - 1] = values.data() + (n - 1) * k / levels + 1;
  std::vector<double*> cut_neighbors;
  for (std::size_t k = 1; k < levels; ++k) {
    double* const upper = above[k - 1];
    if (cut_neighbors.empty() || cut_neighbors.back() < upper - 1)
      cut_neighbors.push_back(upper - 1);
    if (cut_neighbors.back() < upper) cut_neighbors.push_back(upper);
  }
  select_order_statistics(values.data(), values.data() + n, cut_neighbors.begin(),
                          cut_neighbors.end(), runtime);

  Cuts cuts;
  for (std::size_t k = 1; k < levels; ++k) {
    double* first = above[k - 1];
    const double low = first[-1];
    if (*first <= low) {
      const auto filled = std::count_if(first, above[k], [low](double x) { return x > low; });
      if (2 * levels * static_cast<std::size_t>(filled) < n) return std::nullopt;
    }
    const double share = static_cast<double>((n - 1) * k % levels) / static_cast<double>(levels);
    cuts.push_back(cut_between(low, *first, share));
  }
  return cuts;
}

// The most even levels that ties allow: those with the least sum of squared sizes.
Cuts evenest_cuts(Values& values, std::size_t levels, const Runtime& runtime) {
  const std::vector<std::size_t> runs = sort_into_runs(values, runtime);
  const std::size_t places = std::max(kCutPlaces, kCutPlacesPerLevel * levels);
  const std::size_t stride = runs.size() / places + 1;
  const auto is_long = [&](std::size_t run) {
    return runs[run + 1] - runs[run] > 2 * values.size() / places;
  };
  std::vector<std::size_t> bounds;
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    if (run % stride == 0 || is_long(run - 1) || is_long(run)) bounds.push_back(runs[run]);
  }
  bounds.push_back(values.size());
  const auto squared_size = [&](std::size_t begin, std::size_t end) {
    const auto size = static_cast<double>(bounds[end] - bounds[begin]);
    return size * size;
  };
  return cheapest_cuts(values, bounds, levels, squared_size, runtime);
}

Cuts quantile_cuts(Values& values, std::size_t levels, const Runtime& runtime) {
  std::optional<Cuts> cuts = plain_quantiles(values, levels, runtime);
  return cuts ? *std::move(cuts) : evenest_cuts(values, levels, runtime);
}

// In one dimension the best clusters are runs of the sorted values, so the optimum is exact.
Cuts kmeans_cuts(Values& values, std::size_t levels, const Runtime& runtime) {
  const std::vector<std::size_t> runs = sort_into_runs(values, runtime);
  if (runs.size() == 2) return {};
  // Centring and scaling keep the squares accurate and finite.
  const double centre = values[values.size() / 2];
  const double scale = std::max(std::abs(values.front()), std::abs(values.back()));
  std::vector<double> sums(runs.size());
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    const auto size = static_cast<double>(runs[run + 1] - runs[run]);
    sums[run + 1] = sums[run] + size * (values[runs[run]] / scale - centre / scale);
  }
  // The sum of squares within a cluster, less a term that every partition shares.
  const auto scatter = [&](std::size_t begin, std::size_t end) {
    const double sum = sums[end] - sums[begin];
    return -sum * sum / static_cast<double>(runs[end] - runs[begin]);
  };
  return cheapest_cuts(values, runs, levels, scatter, runtime);
}

// The least and greatest known value. Several running extremes keep the comparisons from waiting
// on each other. With the value as second argument, std::min and std::max pass over NaN.
std::pair<double, double> known_range(const double* column, std::size_t n_rows) {
  constexpr std::size_t kLanes = 16;
  std::array<double, kLanes> low{};
  std::array<double, kLanes> high{};
  low.fill(kInfinity);
  high.fill(-kInfinity);
  for (std::size_t row = 0; row < n_rows; ++row) {
    const double value = column[row];
    const std::size_t lane = row % kLanes;
    low[lane] = std::min(low[lane], value);
    high[lane] = std::max(high[lane], value);
  }
  return {*std::min_element(low.begin(), low.end()), *std::max_element(high.begin(), high.end())};
}

Cuts interval_cuts(const double* column, std::size_t n_rows, std::size_t levels) {
  const auto [low, high] = known_range(column, n_rows);
  Cuts grid;
  const auto n_levels = static_cast<double>(levels);
  const double width = (high / 2 - low / 2) / n_levels * 2;
  for (std::size_t k = 1; k < levels; ++k) grid.push_back(low + static_cast<double>(k) * width);
  std::vector<std::uint8_t> filled(levels);
  filled.front() = filled.back() = 1;
  std::size_t n_empty = levels - 2;
  for (std::size_t row = 0; row < n_rows && n_empty > 0; ++row) {
    if (std::exchange(filled[level_of(column[row], grid)], 1) == 0) --n_empty;
  }
  Cuts cuts;
  for (std::size_t k = 0; k < grid.size(); ++k) {
    if (filled[k] != 0 && grid[k] < high) cuts.push_back(grid[k]);
  }
  return cuts;
}

std::vector<Cuts> cut_each(const std::vector<const double*>& columns, std::size_t n_rows,
                           Discretization method, std::size_t levels, Runtime& runtime) {
  std::vector<Cuts> cuts(columns.size());
  runtime.parallel_for(columns.size(), [&](std::size_t column, std::size_t /*worker*/) {
    if (method == Discretization::kInterval) {
      cuts[column] = interval_cuts(columns[column], n_rows, levels);
    } else if (Values values = known_values(columns[column], n_rows); !values.empty()) {
      cuts[column] = method == Discretization::kKmeans ? kmeans_cuts(values, levels, runtime)
                                                       : quantile_cuts(values, levels, runtime);
    }
  });
  return cuts;
}

// bnlearn's rule, so that both packages give the same levels by default.
std::size_t default_initial_bins(std::size_t n_rows) {
  if (n_rows > 500) return 50;
  if (n_rows > 100) return 20;
  if (n_rows > 50) return 10;
  return n_rows > 10 ? 5 : n_rows;
}

}  // namespace

std::vector<Cuts> find_cuts(const std::vector<const double*>& columns, std::size_t n_rows,
                            const DiscretizeOptions& options, Runtime& runtime) {
  if (options.method != Discretization::kHartemink) {
    return cut_each(columns, n_rows, options.method, options.levels, runtime);
  }
  const std::size_t bins =
      options.initial_bins > 0 ? options.initial_bins : default_initial_bins(n_rows);
  std::vector<Cuts> cuts =
      cut_each(columns, n_rows, Discretization::kQuantile, std::max(bins, options.levels), runtime);
  // A column on its own has no mutual information to keep.
  if (std::count_if(cuts.begin(), cuts.end(), [](const Cuts& c) { return !c.empty(); }) < 2) {
    return cut_each(columns, n_rows, Discretization::kQuantile, options.levels, runtime);
  }
  binning::merge_bins(columns, n_rows, options.levels, cuts, runtime);
  return cuts;
}

}  // namespace pdabc
