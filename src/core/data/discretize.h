#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/runtime/runtime.h"

namespace pdabc {

enum class Discretization : std::uint8_t { kQuantile, kHartemink, kKmeans, kInterval };

struct DiscretizeOptions {
  Discretization method = Discretization::kQuantile;
  std::size_t levels = 3;
  std::size_t initial_bins = 0;  // Hartemink only; 0 chooses by the number of rows.
};

// Ascending inner cut points. A value's level is the number of cuts below it, so levels are closed
// on the right.
using Cuts = std::vector<double>;

// Cut points for each column of n_rows values, ignoring NaN. Equal values share a level and no
// level is empty, so a column may get fewer levels than asked for.
std::vector<Cuts> find_cuts(const std::vector<const double*>& columns, std::size_t n_rows,
                            const DiscretizeOptions& options, Runtime& runtime);

inline std::uint8_t level_of(double value, const Cuts& cuts) {
  unsigned level = 0;
  for (const double cut : cuts) level += static_cast<unsigned>(value > cut);
  return static_cast<std::uint8_t>(level);
}

}  // namespace pdabc
