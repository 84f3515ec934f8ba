#pragma once

#include <algorithm>
#include <vector>

namespace pdabc {

// The value with this share of the others below it. There must be one.
inline double quantile(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
  std::nth_element(values.begin(), place, values.end());
  return *place;
}

}  // namespace pdabc
