#include "core/stats/location_scores.h"

#include <algorithm>
#include <cmath>

namespace pdabc {
namespace {

constexpr double kGridStep = 1.0 / 16.0;
constexpr std::size_t kReach = 88;  // Grid steps from a group's mean to the end of its tail.
// Ranks cannot tell how far apart two groups lie that do not overlap. Their gap grows with each
// round, and reaches about five standard deviations.
constexpr std::size_t kScaleRounds = 8;

// The quantiles at (rank + 1/2) / n of a mixture of unit normals.
void mixture_quantiles(const std::vector<double>& means, const std::vector<double>& sizes,
                       std::vector<double>& quantiles) {
  static const std::vector<double> step_masses = [] {
    const auto below = [](std::size_t step) {
      return 0.5 * std::erfc((kReach - static_cast<double>(step)) * kGridStep * std::sqrt(0.5));
    };
    std::vector<double> masses(2 * kReach);
    for (std::size_t i = 0; i < masses.size(); ++i) masses[i] = below(i + 1) - below(i);
    return masses;
  }();
  const auto [lowest, highest] = std::minmax_element(means.begin(), means.end());
  const auto step_of = [low = *lowest](double mean) {
    return static_cast<std::size_t>(std::lround((mean - low) / kGridStep));
  };
  std::vector<double> weights(step_of(*highest) + 1);
  for (std::size_t group = 0; group < means.size(); ++group) {
    weights[step_of(means[group])] += sizes[group];
  }
  std::vector<double> masses(weights.size() + step_masses.size());
  for (std::size_t first = 0; first < weights.size(); ++first) {
    for (std::size_t i = 0; weights[first] > 0.0 && i < step_masses.size(); ++i) {
      masses[first + i] += weights[first] * step_masses[i];
    }
  }

  std::size_t rank = 0;
  double ahead = 0.5;  // The mass from the start of this step to the next rank.
  for (std::size_t step = 0; step < masses.size(); ++step) {
    const double start = *lowest + (static_cast<double>(step) - kReach) * kGridStep;
    const double slope = kGridStep / masses[step];
    for (; rank < quantiles.size() && ahead < masses[step]; ++rank) {
      quantiles[rank] = start + slope * ahead;
      ahead += 1.0;
    }
    ahead -= masses[step];
  }
}

}  // namespace

void location_scores(const Ranking& ranking, const std::vector<std::uint32_t>& groups,
                     std::size_t n_groups, double* out) {
  std::vector<std::uint32_t> group_at(ranking.size());
  std::vector<double> sizes(n_groups);
  for (std::size_t rank = 0; rank < ranking.size(); ++rank) {
    ++sizes[group_at[rank] = groups[ranking.place(rank)]];
  }
  std::vector<std::size_t> tie_ends;
  ranking.for_each_tie([&](std::size_t /*first*/, std::size_t last) { tie_ends.push_back(last); });

  std::vector<double> means(n_groups);
  std::vector<double> quantiles(ranking.size());
  std::vector<double> sums;
  for (std::size_t round = 0; round < kScaleRounds; ++round) {
    mixture_quantiles(means, sizes, quantiles);
    sums.assign(n_groups, 0.0);
    double squares = 0.0;
    std::size_t first = 0;
    for (const std::size_t last : tie_ends) {
      double tied = 0.0;
      for (std::size_t rank = first; rank < last; ++rank) {
        tied += quantiles[rank];
        squares += quantiles[rank] * quantiles[rank];
      }
      if (last - first > 1) tied /= static_cast<double>(last - first);
      for (; first < last; ++first) sums[group_at[first]] += tied;
    }
    double freedom = 0.0;
    for (std::size_t group = 0; group < n_groups; ++group) {
      if (sizes[group] == 0.0) continue;
      squares -= sums[group] * sums[group] / sizes[group];
      freedom += sizes[group] - 1.0;
    }
    if (freedom == 0.0) break;
    const double spread = std::sqrt(std::max(squares / freedom, 0.01));
    double change = 0.0;
    for (std::size_t group = 0; group < n_groups; ++group) {
      const double mean = sums[group] / std::max(sizes[group], 1.0) / spread;
      change = std::max(change, std::abs(mean - means[group]));
      means[group] = mean;
    }
    if (change < kGridStep) break;
  }
  ranking.assign(quantiles, out);
}

}  // namespace pdabc
