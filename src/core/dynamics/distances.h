#pragma once

#include "core/runtime/lanes.h"

namespace pdabc::dynamics {

// Rows of points and centres are padded with zeros to a multiple of this.
constexpr std::size_t kLanes = WideLanes::kFloats;

// Several centres at a time, so that the point is loaded once and the sums overlap.
template <std::size_t kCentres>
[[gnu::always_inline]] inline void measure_group(const float* point, const float* centres,
                                                 std::size_t width, float* distances) {
  using Lanes = WideLanes::Floats;
  Lanes sums[kCentres] = {};
  for (std::size_t at = 0; at < width; at += kLanes) {
    Lanes own;
    load(own, point + at);
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kCentres; ++k) {
      Lanes gap;
      load(gap, centres + k * width + at);
      gap -= own;
      sums[k] += gap * gap;
    }
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < kCentres; ++k) {
    const Lanes& s = sums[k];
    distances[k] = ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
  }
}

// Writes the squared distances from a point to `count` consecutive centres. Every CPU adds in the
// same order, so all agree to the bit.
[[gnu::always_inline]] inline void measure_distances(const float* point, const float* centres,
                                                     std::size_t count, std::size_t width,
                                                     float* distances) {
  for (; count >= 4; count -= 4, centres += 4 * width, distances += 4) {
    measure_group<4>(point, centres, width, distances);
  }
  if (count == 3) measure_group<3>(point, centres, width, distances);
  if (count == 2) measure_group<2>(point, centres, width, distances);
  if (count == 1) measure_group<1>(point, centres, width, distances);
}

}  // namespace pdabc::dynamics
