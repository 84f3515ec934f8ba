#pragma once

#include <cmath>

namespace pdabc {

inline double compute_normal_density(double value, double variance) {
  constexpr double kTwoPi = 6.283185307179586;
  return std::exp(-0.5 * value * value / variance) / std::sqrt(kTwoPi * variance);
}

inline double compute_normal_cdf(double z_score) {
  return 0.5 * std::erfc(-z_score * std::sqrt(0.5));
}

// Student's t with 4 degrees of freedom and the given squared scale.
inline double compute_t4_density(double value, double squared_scale) {
  const double inverse = 1.0 / (squared_scale + 0.25 * value * value);
  return 0.375 * (squared_scale * inverse) * (squared_scale * inverse) * std::sqrt(inverse);
}

}  // namespace pdabc
