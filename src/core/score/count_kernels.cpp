#include "core/score/count_kernels.h"

#include <algorithm>

#ifdef PDABC_AVX
#include <immintrin.h>
#endif

namespace pdabc {
namespace {

constexpr std::size_t kLanes = BitPlanes::kLanes;

// The scalar kernels are inlined into one function per instruction set.
[[gnu::always_inline]] inline std::uint64_t intersect_scalar(const Mask& mask, const Word* plane,
                                                             Mask& out) {
  const Mask in = mask;
  std::size_t size = 0;
  std::uint64_t cells = 0;
  for (std::size_t i = 0; i < in.size; ++i) {
    const Word word = in.words[i] & plane[in.places[i]];
    out.words[size] = word;
    out.places[size] = in.places[i];
    size += word != 0 ? 1 : 0;
    cells += static_cast<std::uint64_t>(__builtin_popcountll(word));
  }
  out.size = size;
  return cells;
}

[[gnu::always_inline]] inline void count_scalar(const Mask& mask, const Word* lanes,
                                                std::size_t n_lanes, std::uint64_t* counts) {
  for (std::size_t first = 0; first < n_lanes; first += kLanes) {
    std::uint64_t sums[kLanes] = {};
    for (std::size_t i = 0; i < mask.size; ++i) {
      const Word* row = lanes + mask.places[i] * n_lanes + first;
#pragma GCC unroll 8
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        sums[lane] += static_cast<std::uint64_t>(__builtin_popcountll(mask.words[i] & row[lane]));
      }
    }
    std::copy_n(sums, kLanes, counts + first);
  }
}

void narrow_portable(const Mask& mask, const Word* plane, Mask& out) {
  intersect_scalar(mask, plane, out);
}

#ifdef PDABC_X86

[[gnu::target("popcnt")]] std::uint64_t intersect_popcount(const Mask& mask, const Word* plane,
                                                           Mask& out) {
  return intersect_scalar(mask, plane, out);
}

[[gnu::target("popcnt")]] void count_popcount(const Mask& mask, const Word* lanes,
                                              std::size_t n_lanes, std::uint64_t* counts) {
  count_scalar(mask, lanes, n_lanes, counts);
}

#endif
#ifdef PDABC_AVX

// NOLINTBEGIN(portability-simd-intrinsics)

#define PDABC_AVX2 gnu::target("avx2"), gnu::always_inline

// The set bits of each byte, by looking both nibbles up.
[[PDABC_AVX2]] inline __m256i bits_per_byte(__m256i words) {
  const __m256i table = _mm256_setr_epi8(0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4, 0, 1, 1, 2,
                                         1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4);
  const __m256i nibble = _mm256_set1_epi8(0x0f);
  return _mm256_add_epi8(_mm256_shuffle_epi8(table, words & nibble),
                         _mm256_shuffle_epi8(table, _mm256_srli_epi64(words, 4) & nibble));
}

[[PDABC_AVX2]] inline __m256i sum_bytes(__m256i bytes) {
  return _mm256_sad_epu8(bytes, _mm256_setzero_si256());
}

// The words of a block of lanes.
struct Block {
  __m256i low;
  __m256i high;
};

[[PDABC_AVX2]] inline Block masked(const Mask& mask, std::size_t i, const Word* lanes,
                                   std::size_t n_lanes) {
  const auto* row = reinterpret_cast<const __m256i*>(lanes + mask.places[i] * n_lanes);
  const __m256i word = _mm256_set1_epi64x(static_cast<long long>(mask.words[i]));
  return {word & row[0], word & row[1]};
}

// Adds two blocks to a binary digit, bit by bit, and returns what they carry.
[[PDABC_AVX2]] inline Block add_to(Block& digit, const Block& a, const Block& b) {
  const Block odd{a.low ^ b.low, a.high ^ b.high};
  const Block carry{(a.low & b.low) | (odd.low & digit.low),
                    (a.high & b.high) | (odd.high & digit.high)};
  digit = {digit.low ^ odd.low, digit.high ^ odd.high};
  return carry;
}

[[PDABC_AVX2]] inline void add_bits(Block& bytes, const Block& words) {
  bytes = {_mm256_add_epi8(bytes.low, bits_per_byte(words.low)),
           _mm256_add_epi8(bytes.high, bits_per_byte(words.high))};
}

// Harley and Seal's count: words are added as binary digits, and only every eighth is looked up.
[[gnu::target("avx2")]] void count_avx2(const Mask& cells, const Word* lanes, std::size_t n_lanes,
                                        std::uint64_t* counts) {
  const Mask mask = cells;
  const std::size_t whole = mask.size / 8 * 8;
  for (std::size_t first = 0; first < n_lanes; first += kLanes) {
    const Word* block = lanes + first;
    Block sums{};
    Block bytes{};
    if (whole > 0) {
      Block digits[3] = {};
      for (std::size_t i = 0; i < whole; i += 8) {
        Block twos[4];
        Block fours[2];
#pragma GCC unroll 4
        for (std::size_t k = 0; k < 4; ++k) {
          twos[k] = add_to(digits[0], masked(mask, i + 2 * k, block, n_lanes),
                           masked(mask, i + 2 * k + 1, block, n_lanes));
          if (k % 2 == 1) fours[k / 2] = add_to(digits[1], twos[k - 1], twos[k]);
        }
        const Block eights = add_to(digits[2], fours[0], fours[1]);
        sums.low += sum_bytes(bits_per_byte(eights.low));
        sums.high += sum_bytes(bits_per_byte(eights.high));
      }
#pragma GCC unroll 3
      for (std::size_t k = 0; k < 3; ++k) {
        bytes = {bytes.low + bytes.low, bytes.high + bytes.high};
        add_bits(bytes, digits[2 - k]);
      }
    }
    // With up to seven words more, a byte holds at most 112.
    for (std::size_t i = whole; i < mask.size; ++i)
      add_bits(bytes, masked(mask, i, block, n_lanes));
    auto* out = reinterpret_cast<__m256i*>(counts + first);
    _mm256_storeu_si256(out, _mm256_slli_epi64(sums.low, 3) + sum_bytes(bytes.low));
    _mm256_storeu_si256(out + 1, _mm256_slli_epi64(sums.high, 3) + sum_bytes(bytes.high));
  }
}

#define PDABC_AVX512 gnu::target("avx512f,avx512bw,avx512vl,avx512vpopcntdq,popcnt")

// Calls emit(words, place) for each block of the mask within the plane. Blocks spare the gathers,
// which cost more than the empty words that they skip. Several are loaded at a time, since a load
// may have to wait for the address of every store before it.
template <typename Emit>
[[PDABC_AVX512, gnu::always_inline]] inline void for_each_block(const Mask in, const Word* plane,
                                                                Emit& emit) {
  constexpr std::size_t kAtOnce = 4;
  for (std::size_t first = 0; first < in.size; first += kAtOnce) {
    __m512i words[kAtOnce];
    std::uint32_t places[kAtOnce];
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kAtOnce; ++k) {
      const std::size_t i = std::min(first + k, in.size - 1);
      const auto live = static_cast<__mmask8>(first + k < in.size ? 0xff : 0);
      places[k] = in.places[i];
      words[k] = _mm512_maskz_and_epi64(live, _mm512_load_si512(in.words + i * kLanes),
                                        _mm512_load_si512(plane + places[k]));
    }
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kAtOnce; ++k) emit(words[k], places[k]);
  }
}

struct KeepBlocks {
  Mask to;

  [[PDABC_AVX512]] void operator()(const __m512i& words, std::uint32_t place) {
    _mm512_store_si512(to.words + to.size * kLanes, words);
    to.places[to.size] = place;
    to.size += _mm512_test_epi64_mask(words, words) != 0 ? 1 : 0;
  }
};

struct KeepWords {
  Mask to;
  __m512i cells;

  [[PDABC_AVX512]] void operator()(const __m512i& words, std::uint32_t place) {
    const __m256i places = _mm256_add_epi32(_mm256_set1_epi32(static_cast<int>(place)),
                                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
    const __mmask8 kept = _mm512_test_epi64_mask(words, words);
    _mm512_storeu_si512(to.words + to.size, _mm512_maskz_compress_epi64(kept, words));
    _mm256_storeu_si256(reinterpret_cast<__m256i*>(to.places + to.size),
                        _mm256_maskz_compress_epi32(kept, places));
    to.size += static_cast<std::size_t>(__builtin_popcount(kept));
    cells = _mm512_add_epi64(cells, _mm512_popcnt_epi64(words));
  }
};

[[PDABC_AVX512]] void narrow_avx512(const Mask& mask, const Word* plane, Mask& out) {
  KeepBlocks keep{{out.words, out.places, 0}};
  for_each_block(mask, plane, keep);
  out.size = keep.to.size;
}

[[PDABC_AVX512]] std::uint64_t intersect_avx512(const Mask& mask, const Word* plane, Mask& out) {
  KeepWords keep{{out.words, out.places, 0}, _mm512_setzero_si512()};
  for_each_block(mask, plane, keep);
  out.size = keep.to.size;
  std::uint64_t sums[kLanes];
  _mm512_storeu_si512(sums, keep.cells);
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

// Counts up to kBlocks blocks of lanes, whose sums all stay in registers.
template <std::size_t kBlocks>
[[PDABC_AVX512]] void count_blocks(const Mask& mask, const Word* lanes, std::size_t n_lanes,
                                   std::size_t n_blocks, std::uint64_t* counts) {
  if constexpr (kBlocks > 1) {
    if (n_blocks < kBlocks)
      return count_blocks<kBlocks - 1>(mask, lanes, n_lanes, n_blocks, counts);
  }
  __m512i sums[kBlocks];
#pragma GCC unroll 16
  for (std::size_t b = 0; b < kBlocks; ++b) sums[b] = _mm512_setzero_si512();
  for (std::size_t i = 0; i < mask.size; ++i) {
    const Word* row = lanes + mask.places[i] * n_lanes;
    const __m512i word = _mm512_set1_epi64(static_cast<long long>(mask.words[i]));
#pragma GCC unroll 16
    for (std::size_t b = 0; b < kBlocks; ++b) {
      const __m512i both = _mm512_and_si512(word, _mm512_load_si512(row + b * kLanes));
      sums[b] = _mm512_add_epi64(sums[b], _mm512_popcnt_epi64(both));
    }
  }
#pragma GCC unroll 16
  for (std::size_t b = 0; b < kBlocks; ++b) _mm512_storeu_si512(counts + b * kLanes, sums[b]);
}

[[PDABC_AVX512]] void count_avx512(const Mask& mask, const Word* lanes, std::size_t n_lanes,
                                   std::uint64_t* counts) {
  constexpr std::size_t kMaxBlocks = 16;
  for (std::size_t first = 0; first < n_lanes; first += kMaxBlocks * kLanes) {
    count_blocks<kMaxBlocks>(mask, lanes + first, n_lanes, (n_lanes - first) / kLanes,
                             counts + first);
  }
}

// NOLINTEND(portability-simd-intrinsics)

#endif

}  // namespace

CountKernels count_kernels([[maybe_unused]] InstructionSet set) {
#ifdef PDABC_AVX
  if (set == InstructionSet::kAvx512)
    return {kLanes, narrow_avx512, intersect_avx512, count_avx512};
  if (set == InstructionSet::kAvx2) return {1, narrow_portable, intersect_popcount, count_avx2};
#endif
#ifdef PDABC_X86
  if (set == InstructionSet::kPopcount)
    return {1, narrow_portable, intersect_popcount, count_popcount};
#endif
  return {1, narrow_portable, intersect_scalar, count_scalar};
}

}  // namespace pdabc
