#include "core/data/placement.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/stats/ranks.h"

namespace pdabc {
namespace {

constexpr double kCellsPerCovariateBin = 25.0;
constexpr double kMaxCovariateBins = 16.0;

// The group's cells that have a value, in ascending order and with ties in random order.
Rows sort_group(const std::vector<double>& values, const Rows& group, Random& random,
                const Runtime& runtime) {
  return Ranking(
             group, [&](Row place) { return values[place]; }, runtime)
      .break_ties(random);
}

// Uniform over the slot of the cell that has `before` of `n` cells below it.
double position(std::size_t before, std::size_t n, Random& random) {
  return (static_cast<double>(before) + random.uniform()) / static_cast<double>(n);
}

}  // namespace

std::vector<Rows> comparable_groups(const Cells& cells, const Rows& rows, Random random,
                                    const Runtime& runtime) {
  const Groups contexts(cells, rows, Groups::kContexts);
  std::vector<Rows> groups(contexts.count());
  for (Row place = 0; place < rows.size(); ++place)
    groups[contexts.of_place[place]].push_back(place);

  // Each covariate in turn splits every group, into as many bins as its conditions can fill.
  for (std::size_t covariate = 0; covariate < cells.covariates.size(); ++covariate) {
    const auto n_left = static_cast<double>(cells.covariates.size() - covariate);
    const std::vector<double> values = Marker{cells.covariates[covariate]}.in(rows);
    std::vector<Rows> bins;
    for (const Rows& group : groups) {
      const std::size_t baseline = cells.baseline[cells.condition[rows[group.front()]]];
      const auto n_conditions = std::count(cells.baseline.begin(), cells.baseline.end(), baseline);
      const double affordable = static_cast<double>(group.size()) /
                                static_cast<double>(n_conditions) / kCellsPerCovariateBin;
      const auto n_bins = static_cast<std::size_t>(
          std::clamp(std::round(std::pow(affordable, 1.0 / n_left)), 1.0, kMaxCovariateBins));
      const Rows sorted = sort_group(values, group, random, runtime);
      bins.resize(bins.size() + n_bins);
      for (std::size_t i = 0; i < sorted.size(); ++i) {
        bins[bins.size() - n_bins + i * n_bins / sorted.size()].push_back(sorted[i]);
      }
    }
    groups = std::move(bins);
  }
  return groups;
}

Placement place_cells(const Cells& cells, std::size_t marker, const Rows& rows,
                      const std::vector<Rows>& groups, Random random, const Runtime& runtime) {
  const std::size_t n_conditions = cells.condition.count;
  const auto condition_of = [&](Row place) { return cells.condition[rows[place]]; };
  Placement result{std::vector<float>(rows.size(), static_cast<float>(kNaN)),
                   std::vector<double>(rows.size(), kNaN)};
  std::vector<std::size_t> sizes(n_conditions, 0);
  std::vector<std::size_t> below(n_conditions, 0);
  const std::vector<double> values = cells.markers[marker].in(rows);

  for (const Rows& group : groups) {
    const Rows sorted = sort_group(values, group, random, runtime);
    if (sorted.empty()) continue;
    const std::size_t control = cells.baseline[condition_of(sorted.front())];
    for (const Row place : sorted) ++sizes[condition_of(place)];
    for (const Row place : sorted) {
      const std::size_t condition = condition_of(place);
      result.in_control[place] = position(below[condition]++, sizes[condition], random);
      result.in_condition[place] = static_cast<float>(result.in_control[place]);
    }

    // The cells between two control cells share that gap evenly, and keep their order.
    const auto is_control = [&](Row place) { return condition_of(place) == control; };
    const auto n_gaps = static_cast<double>(sizes[control] + 1);
    auto first = sorted.begin();
    for (std::size_t gap = 0; sizes[control] > 0 && gap <= sizes[control]; ++gap) {
      const auto last = std::find_if(first, sorted.end(), is_control);
      for (auto cell = first; cell != last; ++cell) {
        const double within = position(static_cast<std::size_t>(cell - first),
                                       static_cast<std::size_t>(last - first), random);
        result.in_control[*cell] = (static_cast<double>(gap) + within) / n_gaps;
      }
      first = last == sorted.end() ? last : last + 1;
    }
    for (const Row place : sorted) sizes[condition_of(place)] = below[condition_of(place)] = 0;
  }
  return result;
}

}  // namespace pdabc
