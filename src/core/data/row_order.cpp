#include "core/data/row_order.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace pdabc {

Rows sort_rows_canonically(const Cells& cells, Runtime& runtime) {
  const Rows all_rows = in_order(cells.n_rows);
  std::vector<Rows> samples = Groups(cells, all_rows, Groups::kSamples).split();
  // Index ranges of `rows` that are tied in every marker so far.
  std::vector<std::pair<std::size_t, std::size_t>> ties;
  Rows rows;
  for (const Rows& sample : samples) {
    ties.emplace_back(rows.size(), rows.size() + sample.size());
    rows.insert(rows.end(), sample.begin(), sample.end());
  }
  std::vector<std::pair<double, Row>> keys;
  for (auto marker = cells.markers.begin(); marker != cells.markers.end() && !ties.empty();
       ++marker) {
    Rows tied_rows;
    for (const auto& [first, last] : ties)
      tied_rows.insert(tied_rows.end(), rows.data() + first, rows.data() + last);
    const std::vector<double> values = marker->in(tied_rows);
    auto next_value = values.begin();
    for (const auto& [first, last] : std::exchange(ties, {})) {
      runtime.checkpoint();
      keys.clear();
      for (std::size_t i = first; i < last; ++i) {
        const double value = *next_value++;
        keys.emplace_back(std::isnan(value) ? kInfinity : value, rows[i]);
      }
      std::sort(keys.begin(), keys.end());
      for (std::size_t start = 0, end = 0; start < keys.size(); start = end) {
        for (; end < keys.size() && keys[end].first == keys[start].first; ++end)
          rows[first + end] = keys[end].second;
        if (end - start > 1) ties.emplace_back(first + start, first + end);
      }
    }
  }
  return rows;
}

}  // namespace pdabc
