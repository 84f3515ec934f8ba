#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/stats/numbers.h"

namespace pdabc::binning {

// Splits items 0..n_items into n_groups runs of least total cost(begin, end), and returns where
// each run but the first begins. The cost must obey the quadrangle inequality: the best start of a
// run then never moves left as its end moves right, so each pass can halve its ranges.
template <typename Cost>
std::vector<std::size_t> cheapest_partition(std::size_t n_items, std::size_t n_groups,
                                            const Cost& cost, const Runtime& runtime) {
  struct Range {
    std::size_t first_end, last_end, first_start, last_start;
  };
  std::vector<double> before(n_items + 1);
  std::vector<double> after(n_items + 1);
  for (std::size_t end = 1; end <= n_items; ++end) before[end] = cost(0, end);

  std::vector<std::vector<std::uint32_t>> starts(n_groups);
  std::vector<Range> pending;
  for (std::size_t group = 1; group < n_groups; ++group) {
    starts[group].resize(n_items + 1);
    const std::size_t last_end = n_items - (n_groups - 1 - group);
    pending.push_back({group + 1 == n_groups ? n_items : group + 1, last_end, group, last_end - 1});
    while (!pending.empty()) {
      runtime.checkpoint();
      const Range range = pending.back();
      pending.pop_back();
      const std::size_t end = (range.first_end + range.last_end) / 2;
      std::size_t best = range.first_start;
      double least = kInfinity;
      for (std::size_t start = best; start <= range.last_start && start < end; ++start) {
        const double total = before[start] + cost(start, end);
        if (total < least) {
          least = total;
          best = start;
        }
      }
      after[end] = least;
      starts[group][end] = static_cast<std::uint32_t>(best);
      if (end > range.first_end) {
        pending.push_back({range.first_end, end - 1, range.first_start, best});
      }
      if (end < range.last_end) {
        pending.push_back({end + 1, range.last_end, best, range.last_start});
      }
    }
    before.swap(after);
  }

  std::vector<std::size_t> result(n_groups - 1);
  std::size_t end = n_items;
  for (std::size_t group = n_groups - 1; group > 0; --group) {
    end = starts[group][end];
    result[group - 1] = end;
  }
  return result;
}

}  // namespace pdabc::binning
