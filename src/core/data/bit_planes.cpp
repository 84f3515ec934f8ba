#include "core/data/bit_planes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/stats/numbers.h"

namespace pdabc {
namespace {

// A bit for each of up to 64 flags that are 0 or 1. The product gathers eight bytes' low bits.
Word pack_flags(const std::uint8_t* flags) {
  Word word = 0;
  for (std::size_t byte = 0; byte < 8; ++byte) {
    const std::uint8_t* f = flags + 8 * byte;
    const Word eight = Word{f[0]} | Word{f[1]} << 8U | Word{f[2]} << 16U | Word{f[3]} << 24U |
                       Word{f[4]} << 32U | Word{f[5]} << 40U | Word{f[6]} << 48U |
                       Word{f[7]} << 56U;
    word |= (eight * 0x0102040810204080ULL >> 56U) << (8 * byte);
  }
  return word;
}

// An order of the rows that puts alike cells side by side. Counts do not depend on it, but a parent
// state's cells then share few words, and masks skip the rest.
std::vector<std::uint32_t> alike_together(const std::vector<LevelColumn>& columns,
                                          std::size_t n_rows, const Runtime& runtime) {
  constexpr std::size_t kMostKeys = 4096;
  std::vector<std::uint32_t> order = in_order(n_rows);
  std::vector<std::uint32_t> sorted(n_rows);
  std::vector<Level> keys(n_rows);
  // A radix sort whose digits are runs of columns, the last run first. It reads each column
  // once and in order, where a comparison sort would read scattered rows n log n times.
  for (std::size_t left = columns.size(); left > 0;) {
    std::size_t n_keys = 1;
    std::fill(keys.begin(), keys.end(), Level{0});
    do {
      runtime.checkpoint();
      const LevelColumn& column = columns[--left];
      for (std::size_t i = 0; i < n_rows; ++i) {
        keys[i] = static_cast<Level>(keys[i] + n_keys * column.codes[i]);
      }
      n_keys *= column.levels + 1;
    } while (left > 0 && n_keys * (columns[left - 1].levels + 1) <= kMostKeys);
    std::vector<std::uint32_t> starts(n_keys + 1, 0);
    for (const Level key : keys) ++starts[key + 1U];
    std::partial_sum(starts.begin(), starts.end(), starts.begin());
    for (const std::uint32_t row : order) sorted[starts[keys[row]]++] = row;
    order.swap(sorted);
  }
  return order;
}

BitPlanes::Variable pack(const LevelColumn& column, const std::vector<std::uint32_t>& order,
                         std::size_t n_words) {
  const std::size_t n_rows = order.size();
  BitPlanes::Variable variable;
  variable.levels = column.levels;
  variable.planes.resize((column.levels + 1) * n_words);
  variable.scored.resize(n_words);
  Word any_missing = 0;
  for (std::size_t word = 0; word * kWordBits < n_rows; ++word) {
    const std::size_t first = word * kWordBits;
    const std::size_t n = std::min(kWordBits, n_rows - first);
    const Word live = ~Word{0} >> (kWordBits - n);
    Level codes[kWordBits] = {};
    std::uint8_t flags[kWordBits] = {};
    for (std::size_t i = 0; i < n; ++i) codes[i] = column.codes[order[first + i]];
    Word missing = live;
    for (std::size_t state = 0; state < column.levels; ++state) {
      const auto level = static_cast<Level>(state);
      for (std::size_t bit = 0; bit < kWordBits; ++bit) flags[bit] = codes[bit] == level ? 1 : 0;
      missing ^= variable.planes[state * n_words + word] = pack_flags(flags) & live;
    }
    variable.planes[column.levels * n_words + word] = missing;
    any_missing |= missing;
    variable.scored[word] = live & ~missing;
    if (!column.scored.empty()) {
      for (std::size_t i = 0; i < n; ++i) flags[i] = column.scored[order[first + i]];
      variable.scored[word] &= pack_flags(flags);
    }
  }
  variable.states = column.levels + (any_missing != 0 ? 1 : 0);
  return variable;
}

}  // namespace

BitPlanes::BitPlanes(std::size_t n_rows, std::size_t n_nodes, std::size_t n_variables,
                     const std::function<LevelColumn(std::size_t)>& column, Runtime& runtime)
    : n_rows_(n_rows),
      n_words_(blocks_of(n_rows, kLanes * kWordBits) * kLanes),
      n_nodes_(n_nodes),
      variables_(n_variables) {
  // Further markers would find no ties left to break.
  const auto n_bits = static_cast<std::size_t>(std::log2(static_cast<double>(n_rows + 1)));
  std::vector<LevelColumn> leading(std::min(n_nodes, n_bits * 3 / 2));
  runtime.parallel_for(leading.size(), [&](std::size_t index, std::size_t /*worker*/) {
    leading[index] = column(index);
  });
  const std::vector<std::uint32_t> order = alike_together(leading, n_rows, runtime);
  runtime.parallel_for(n_variables, [&](std::size_t index, std::size_t /*worker*/) {
    variables_[index] =
        pack(index < leading.size() ? std::move(leading[index]) : column(index), order, n_words_);
  });
}

void Lanes::fill(const BitPlanes& planes, const std::vector<std::uint32_t>& variables,
                 const Runtime& runtime) {
  constexpr std::size_t kLanes = BitPlanes::kLanes;
  sources_.clear();
  for (const std::uint32_t index : variables) {
    for (std::size_t state = 0; state + 1 < planes.variable(index).states; ++state) {
      sources_.push_back(planes.plane(index, state));
    }
  }
  const std::size_t size = size_ = blocks_of(sources_.size(), kLanes) * kLanes;
  const std::size_t n_words = planes.n_words();
  sources_.resize(size, planes.plane(0, 0));
  words_.resize(std::max(words_.size(), size * n_words));
  for (std::size_t first = 0; first < size; first += kLanes) {
    runtime.checkpoint();
    std::array<const Word*, kLanes> block{};
    std::copy_n(&sources_[first], kLanes, block.begin());
    Word* row = words_.data() + first;
    for (std::size_t word = 0; word < n_words; ++word, row += size) {
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) row[lane] = block[lane][word];
    }
  }
}

}  // namespace pdabc
