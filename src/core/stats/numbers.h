#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <vector>

namespace pdabc {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The numbers from 0 to count - 1: all rows, nodes or genes.
inline std::vector<std::uint32_t> in_order(std::size_t count) {
  std::vector<std::uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0U);
  return numbers;
}

// Has slope 1 at zero, and the asymptotes -`limit` and `limit`.
inline double saturate(double value, double limit) {
  const double ratio = value / limit;
  return value / std::sqrt(1.0 + ratio * ratio);
}

// The probability of the better of two models whose scores differ by `margin`, at temperature 2.
inline double compute_tempered_sigmoid(double margin) {
  return 1.0 / (1.0 + std::exp(-0.5 * margin));
}

}  // namespace pdabc
