#include "core/data/hartemink.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <stdexcept>

namespace pdabc::binning {
namespace {

constexpr double kMaxTableBytes = 2e9;

// Information is counted in fixed point, so that losses can be updated without drift and ties
// break the same way everywhere.
using Information = std::int64_t;

// Bins keep their first numbers. A merged bin lives on under the lower one.
using Bin = std::uint8_t;

// The joint counts of two columns, read from the side of one of them.
class JointCounts {
 public:
  JointCounts(std::uint32_t* counts, std::size_t own_stride, std::size_t other_stride)
      : counts_(counts), own_stride_(own_stride), other_stride_(other_stride) {}

  std::uint32_t& operator()(Bin own, Bin other) const {
    return counts_[own * own_stride_ + other * other_stride_];
  }

 private:
  std::uint32_t* counts_;
  std::size_t own_stride_;
  std::size_t other_stride_;
};

// level_of() by a binary search without branches, which is faster with dozens of cuts.
Bin bin_of(double value, const Cuts& cuts) {
  if (cuts.empty()) return 0;
  std::size_t first = 0;
  for (std::size_t left = cuts.size(); left > 1; left -= left / 2) {
    first += static_cast<std::size_t>(value > cuts[first + left / 2 - 1]) * (left / 2);
  }
  return static_cast<Bin>(first + static_cast<std::size_t>(value > cuts[first]));
}

// Counts the cells once. After that a merge costs one pass over the bins of each other column.
class Merger {
 public:
  Merger(const std::vector<const double*>& columns, std::size_t n_rows, std::vector<Cuts>& cuts,
         Runtime& runtime)
      : cuts_(cuts), bins_(cuts.size()), losses_(cuts.size()) {
    for (std::size_t column = 0; column < cuts.size(); ++column) {
      bins_[column].resize(cuts[column].size() + 1);
      std::iota(bins_[column].begin(), bins_[column].end(), Bin{0});
      width_ = std::max(width_, bins_[column].size() + 1);
    }
    count_pairs(columns, n_rows, runtime);
    tabulate_n_log_n(n_rows);
    runtime.parallel_for(cuts.size(), [&](std::size_t column, std::size_t /*worker*/) {
      for (std::size_t cut = 0; cut < cuts[column].size(); ++cut) {
        losses_[column].push_back(loss_without(column, cut));
      }
    });
  }

  void remove_cheapest_cut(std::size_t column) {
    std::vector<Information>& losses = losses_[column];
    std::vector<Bin>& bins = bins_[column];
    const auto offset = std::min_element(losses.begin(), losses.end()) - losses.begin();
    const auto cut = static_cast<std::size_t>(offset);
    for (std::size_t other = 0; other < bins_.size(); ++other) {
      if (other != column) join_bins(column, bins[cut], bins[cut + 1], other);
    }
    cuts_[column].erase(cuts_[column].begin() + offset);
    losses.erase(losses.begin() + offset);
    bins.erase(bins.begin() + offset + 1);
    if (cut > 0) losses[cut - 1] = loss_without(column, cut - 1);
    if (cut < losses.size()) losses[cut] = loss_without(column, cut);
  }

 private:
  JointCounts joint(std::size_t own, std::size_t other) {
    const auto [low, high] = std::minmax(own, other);
    std::uint32_t* counts = &counts_[high][low * width_ * width_];
    return own == high ? JointCounts(counts, width_, 1) : JointCounts(counts, 1, width_);
  }

  void count_pairs(const std::vector<const double*>& columns, std::size_t n_rows,
                   Runtime& runtime) {
    const double side = static_cast<double>(columns.size() * width_);
    if (side * side / 2 * sizeof(std::uint32_t) > kMaxTableBytes) {
      throw std::length_error(
          "Hartemink's method would need over 2 GB for this many markers. Use fewer markers, "
          "fewer initial bins or another method.");
    }
    // Missing values go to a last bin, which is never read.
    const auto missing = static_cast<Bin>(width_ - 1);
    std::vector<std::vector<Bin>> binned(columns.size());
    runtime.parallel_for(columns.size(), [&](std::size_t column, std::size_t /*worker*/) {
      const Cuts& cuts = cuts_[column];
      binned[column].resize(n_rows);
      std::transform(
          columns[column], columns[column] + n_rows, binned[column].begin(),
          [&](double value) { return std::isnan(value) ? missing : bin_of(value, cuts); });
    });
    counts_.resize(columns.size());
    runtime.parallel_for(columns.size(), [&](std::size_t own, std::size_t /*worker*/) {
      counts_[own].resize(own * width_ * width_);
      for (std::size_t other = 0; other < own; ++other) {
        runtime.checkpoint();
        const JointCounts counts = joint(own, other);
        for (std::size_t row = 0; row < n_rows; ++row) {
          ++counts(binned[own][row], binned[other][row]);
        }
      }
    });
  }

  void tabulate_n_log_n(std::size_t n_rows) {
    const auto n_log_n = [](std::size_t n) {
      return static_cast<double>(n) * std::log(static_cast<double>(n));
    };
    const double unit = 0x1.0p60 / (n_log_n(n_rows) * static_cast<double>(bins_.size()));
    n_log_n_.resize(n_rows + 1);
    for (std::size_t n = 2; n <= n_rows; ++n) {
      n_log_n_[n] = static_cast<Information>(n_log_n(n) * unit);
    }
  }

  // The entropy of a split into a and b cells, times their number.
  Information split_entropy(std::uint32_t a, std::uint32_t b) const {
    return n_log_n_[a + b] - n_log_n_[a] - n_log_n_[b];
  }

  Information loss_without(std::size_t column, std::size_t cut) {
    const Bin below = bins_[column][cut];
    const Bin above = bins_[column][cut + 1];
    Information loss = 0;
    for (std::size_t other = 0; other < bins_.size(); ++other) {
      if (other == column) continue;
      const JointCounts counts = joint(column, other);
      std::uint32_t n_below = 0;
      std::uint32_t n_above = 0;
      for (const Bin bin : bins_[other]) {
        loss -= split_entropy(counts(below, bin), counts(above, bin));
        n_below += counts(below, bin);
        n_above += counts(above, bin);
      }
      loss += split_entropy(n_below, n_above);
    }
    return loss;
  }

  // Adds bin `gone` to bin `kept` in the table with `other`, whose losses change with it.
  void join_bins(std::size_t column, Bin kept, Bin gone, std::size_t other) {
    const JointCounts counts = joint(column, other);
    const std::vector<Bin>& bins = bins_[other];
    for (std::size_t cut = 0; cut + 1 < bins.size(); ++cut) {
      const Bin below = bins[cut];
      const Bin above = bins[cut + 1];
      losses_[other][cut] += split_entropy(counts(kept, below), counts(kept, above)) +
                             split_entropy(counts(gone, below), counts(gone, above)) -
                             split_entropy(counts(kept, below) + counts(gone, below),
                                           counts(kept, above) + counts(gone, above));
    }
    for (const Bin bin : bins) counts(kept, bin) += counts(gone, bin);
  }

  std::vector<Cuts>& cuts_;
  std::vector<std::vector<Bin>> bins_;
  std::vector<std::vector<Information>> losses_;  // By column and cut.
  std::size_t width_ = 0;
  std::vector<std::vector<std::uint32_t>> counts_;  // A column's tables with those before it.
  std::vector<Information> n_log_n_;
};

}  // namespace

void merge_bins(const std::vector<const double*>& columns, std::size_t n_rows, std::size_t levels,
                std::vector<Cuts>& cuts, Runtime& runtime) {
  const auto too_fine = [&](const Cuts& column) { return column.size() >= levels; };
  if (std::none_of(cuts.begin(), cuts.end(), too_fine)) return;
  Merger merger(columns, n_rows, cuts, runtime);
  while (std::any_of(cuts.begin(), cuts.end(), too_fine)) {
    for (std::size_t column = 0; column < cuts.size(); ++column) {
      runtime.checkpoint();
      if (too_fine(cuts[column])) merger.remove_cheapest_cut(column);
    }
  }
}

}  // namespace pdabc::binning
