#include "core/subnetworks/neighbourhoods.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>

#include "core/subnetworks/walk.h"

namespace pdabc::subnetworks {

std::vector<Genes> grow_neighbourhoods(const Interactome& network, std::size_t size,
                                       Runtime& runtime) {
  constexpr std::size_t kWidth = RandomWalk::kWidth;
  const std::size_t n_genes = network.n_genes();
  const RandomWalk walk(network, runtime);
  std::vector<Genes> growth(n_genes);
  runtime.plan(n_genes);
  runtime.parallel_for(blocks_of(n_genes, kWidth), [&](std::size_t block, std::size_t) {
    const std::size_t first = block * kWidth;
    const std::size_t n_seeds = std::min(kWidth, n_genes - first);
    std::vector<float> sources(n_genes * kWidth);
    for (std::size_t i = 0; i < n_seeds; ++i) sources[(first + i) * kWidth + i] = 1.0F;
    const std::vector<float> heat = walk.diffuse(std::move(sources));
    std::vector<float> worth(n_genes);
    for (std::size_t i = 0; i < n_seeds; ++i) {
      for (std::size_t gene = 0; gene < n_genes; ++gene) worth[gene] = heat[gene * kWidth + i];
      growth[first + i] = grow_connected(network, static_cast<Gene>(first + i), worth,
                                         std::numeric_limits<float>::lowest(), size);
    }
    runtime.advance(n_seeds);
  });
  return growth;
}

// Keeps running sums for a block of words along each neighbourhood. With D = K - E, a score is at
// most D^2 (1 / 2E + 1 / (M - E)), so logarithms are taken only where that passes the bar.
void Neighbourhoods::scan_seeds(const Evidence& evidence, const Genes& rows, std::size_t block,
                                GeneSpan seeds, Findings& findings) const {
  findings.runtime.checkpoint();
  vectorised_([&](auto lanes) {
    using Floats = typename decltype(lanes)::Floats;
    using Mask = decltype(Floats{} < Floats{});
    constexpr std::size_t kLanes = decltype(lanes)::kFloats;
    constexpr std::size_t kBlock = Evidence::kBlock;
    constexpr std::size_t kVectors = kBlock / kLanes;
    constexpr double kTwiceWithSlack = 1.99;
    const float* trials_of = evidence.trials().data();
    const float* cells = evidence.row(block, 0);

    for (const Gene seed : seeds) {
      std::array<Floats, 2 * kVectors> sums{};
      float trials = 0.0F;
      const auto add = [&](Gene gene) {
        const std::size_t row = rows[gene];
        trials += trials_of[row];
#pragma GCC unroll 16
        for (std::size_t v = 0; v < 2 * kVectors; ++v) {
          Floats value;
          load(value, cells + row * 2 * kBlock + v * kLanes);
          sums[v] += value;
        }
      };
      follow(seed, add, [&](GeneSpan set) {
        const auto bar = static_cast<float>(kTwiceWithSlack * findings.bar);
        std::array<Mask, kVectors> passing;
        Mask any{};
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) {
          const Floats expected = sums[kVectors + v];
          const Floats excess = sums[v] - expected;
          passing[v] = (excess > 0) & (excess * excess * (trials + expected) >
                                       bar * expected * (trials - expected));
          any |= passing[v];
        }
        std::array<std::uint64_t, kLanes / 2> pairs{};
        store(any, pairs.data());
        std::uint64_t found = 0;
#pragma GCC unroll 4
        for (const std::uint64_t pair : pairs) found |= pair;
        if (found == 0) return;

        std::array<float, 2 * kBlock> totals{};
        std::array<std::int32_t, kBlock> passed{};
#pragma GCC unroll 16
        for (std::size_t v = 0; v < 2 * kVectors; ++v) store(sums[v], &totals[v * kLanes]);
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) store(passing[v], &passed[v * kLanes]);
        for (std::size_t i = 0; i < kBlock; ++i) {
          if (passed[i] == 0) continue;
          const Tally tally{totals[i], totals[kBlock + i], trials};
          findings.offer(tally.score(), evidence.code(block * kBlock + i), tally,
                         [&] { return Genes(set.begin(), set.end()); });
        }
      });
    }
  });
}

}  // namespace pdabc::subnetworks
