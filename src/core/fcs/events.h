#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "core/runtime/runtime.h"

namespace pdabc::fcs {

// How one channel is stored, and how its stored value x becomes a scale value.
struct Channel {
  bool is_float = false;
  std::size_t bytes = 0;   // 4 or 8 for a float; 1 to 8 for an unsigned integer
  std::size_t bits = 0;    // the low bits of an integer that hold its value
  double log_slope = 0.0;  // if positive, x becomes 10^(log_slope * x)
  double divisor = 1.0;    // and is then divided by this
};

// The DATA segment of a list-mode FCS file.
struct Layout {
  std::string path;
  std::uint64_t offset = 0;
  std::size_t n_events = 0;
  bool big_endian = false;
  std::vector<Channel> channels;
  std::vector<std::size_t> compensated;  // channel numbers
  std::vector<double> unmixing;          // the inverse of their spillover matrix, by column
};

// Fills one column of n_events values per channel. Throws if the file ends early.
void read_events(const Layout& layout, const std::vector<double*>& columns, Runtime& runtime);

}  // namespace pdabc::fcs
