#include "core/data/ranked_cells.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "core/data/levels.h"
#include "core/data/placement.h"

namespace pdabc {
namespace {

constexpr std::size_t kBins = 1024;
constexpr std::uint16_t kMissing = kBins;
constexpr double kCutRange = 0.9;  // Over which a cut wanders, in widths of an even level.
// Over which the probability wanders from which a shift counts as a response, about a half.
constexpr double kRealityRange = 0.3;

// Bins on the logit scale still tell apart the cells that a shift has carried past every control.
template <typename Real>
std::vector<std::uint16_t> to_bins(const std::vector<Real>& positions) {
  constexpr double kBinsPerLogit = 36.0;
  constexpr double kMiddle = kBins / 2.0;
  std::vector<std::uint16_t> bins(positions.size(), kMissing);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const double position = positions[i];
    if (std::isnan(position)) continue;
    const double bin = kMiddle + kBinsPerLogit * std::log(position / (1.0 - position));
    bins[i] = static_cast<std::uint16_t>(std::clamp(bin, 0.0, kBins - 1.0));
  }
  return bins;
}

void fill_gaps(Placement& placed, Random random) {
  for (std::size_t i = 0; i < placed.in_control.size(); ++i) {
    if (!std::isnan(placed.in_control[i])) continue;
    placed.in_control[i] = random.uniform();
    placed.in_condition[i] = static_cast<float>(placed.in_control[i]);
  }
}

// A Latin hypercube: each dial takes evenly spaced values over the subsamples, in an order of its
// own. It is a rule for averaging over the dials, so it does not depend on the seed.
std::vector<double> even_dials(std::size_t n_dials, std::size_t n_subsamples) {
  std::vector<double> values(n_subsamples);
  for (std::size_t subsample = 0; subsample < n_subsamples; ++subsample) {
    values[subsample] =
        (static_cast<double>(subsample) + 0.5) / static_cast<double>(n_subsamples) - 0.5;
  }
  std::vector<double> dials;
  Random random(0);
  for (std::size_t dial = 0; dial < n_dials; ++dial) {
    random.shuffle(values);
    dials.insert(dials.end(), values.begin(), values.end());
  }
  return dials;
}

// Turns bins into levels, in place, with cuts at the given shares of the cells that have a bin.
void cut_bins(std::vector<Level>& bins, const std::vector<double>& shares) {
  std::array<std::uint32_t, kBins + 1> counts{};
  for (const Level bin : bins) ++counts[bin];
  const auto n = static_cast<double>(bins.size() - counts[kMissing]);
  std::array<Level, kBins + 1> level_of_bin{};
  std::size_t level = 0;
  double below = 0.0;
  for (std::size_t bin = 0; bin < kBins; ++bin) {
    while (level < shares.size() && below + 0.5 * counts[bin] > shares[level] * n) ++level;
    level_of_bin[bin] = static_cast<Level>(level);
    below += counts[bin];
  }
  level_of_bin[kMissing] = static_cast<Level>(shares.size() + 1);
  for (Level& bin : bins) bin = level_of_bin[bin];
}

}  // namespace

RankedCells::RankedCells(const Cells& cells, Rows rows, std::size_t levels,
                         std::size_t n_subsamples, const Random& random, Runtime& runtime)
    : cells_(cells),
      rows_(std::move(rows)),
      levels_(levels),
      n_subsamples_(n_subsamples),
      markers_(cells.markers.size()),
      dials_(even_dials(1 + markers_.size() * (levels - 1), n_subsamples)) {
  const std::vector<Rows> groups = comparable_groups(cells, rows_, random.stream(0), runtime);
  runtime.parallel_for(markers_.size(), [&](std::size_t marker, std::size_t /*worker*/) {
    if (cells.markers[marker].is_discrete()) return;
    Placement placed =
        place_cells(cells, marker, rows_, groups, random.stream(marker + 1), runtime);
    // As a level of its own, a gap would stand in for the tube that has it. The model deals with
    // gaps.
    if (!cells.has_discrete_marker()) fill_gaps(placed, random.stream(marker + 1).stream(0));
    markers_[marker] = {to_bins(placed.in_condition), to_bins(placed.in_control)};
  });
}

BitPlanes RankedCells::subsample(std::size_t index, const Rows& places, Runtime& runtime) const {
  Rows rows(places.size());
  std::vector<std::uint32_t> conditions(places.size());
  for (std::size_t i = 0; i < places.size(); ++i) {
    rows[i] = rows_[places[i]];
    conditions[i] = static_cast<std::uint32_t>(cells_.condition[rows[i]]);
  }
  const double least_reality = 0.5 + kRealityRange * dial(0, index);

  const auto column = [&](std::size_t marker) {
    const Ranks& ranks = markers_[marker];
    // A clamped cell has no source: its level is set later, and must not move the cuts.
    std::vector<const Bin*> sources(cells_.condition.count, nullptr);
    for (std::size_t condition = 0; condition < sources.size(); ++condition) {
      if (clamps(cells_.effect(condition, marker))) continue;
      const bool is_nuisance = condition == cells_.baseline[condition] ||
                               cells_.get_response_probability(condition, marker) < least_reality;
      sources[condition] = (is_nuisance ? ranks.in_condition : ranks.in_control).data();
    }
    LevelColumn result{levels_, std::vector<Level>(places.size()), {}};
    for (std::size_t i = 0; i < places.size(); ++i) {
      const Bin* source = sources[conditions[i]];
      result.codes[i] = source == nullptr ? kMissing : source[places[i]];
    }
    std::vector<double> shares;
    for (std::size_t cut = 1; cut < levels_; ++cut) {
      const double offset = kCutRange * dial(marker * (levels_ - 1) + cut, index);
      shares.push_back((static_cast<double>(cut) + offset) / static_cast<double>(levels_));
    }
    cut_bins(result.codes, shares);
    return result;
  };
  // A discrete marker has no ranks to take nuisance out of it.
  return pack_levels(cells_, rows, column, {true, cells_.has_discrete_marker()}, runtime);
}

}  // namespace pdabc
