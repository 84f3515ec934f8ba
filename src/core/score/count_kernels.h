#pragma once

#include <cstddef>
#include <cstdint>

#include "core/data/bit_planes.h"
#include "core/runtime/cpu.h"

namespace pdabc {

// A set of cells as its non-zero units, which are words or blocks of words, and their places. A
// rare parent state thus costs what its cells cost, however many cells the subsample has.
struct Mask {
  Word* words = nullptr;
  std::uint32_t* places = nullptr;
  std::size_t size = 0;
};

// Kernels do integer work only, so every instruction set gives the same scores.
struct CountKernels {
  std::size_t unit_words;
  // Sets `out` to the cells of `mask` that are in `plane`. `out` needs room for BitPlanes::kLanes
  // more words than a plane has.
  void (*narrow)(const Mask& mask, const Word* plane, Mask& out);
  // Likewise, but the units of `out` are words. Returns the number of cells.
  std::uint64_t (*intersect)(const Mask& mask, const Word* plane, Mask& out);
  // counts[lane] = the cells of `mask`, whose units are words, in that lane's plane.
  void (*count)(const Mask& mask, const Word* lanes, std::size_t n_lanes, std::uint64_t* counts);
};

CountKernels count_kernels(InstructionSet set);

}  // namespace pdabc
