#include "core/subnetworks/walk.h"

#include <algorithm>
#include <array>
#include <cstdint>

namespace pdabc::subnetworks {
namespace {

constexpr double kRestart = 0.1;
constexpr double kLeastWeight = 0.01;
// Each Chebyshev step shrinks the error by 0.63, so these reach the precision of a float.
constexpr std::size_t kSteps = 34;

}  // namespace

RandomWalk::RandomWalk(const Interactome& network, Runtime& runtime)
    : network_(network),
      runtime_(runtime),
      strengths_(network.n_genes(), 1.0F),
      steps_(2 * network.edges().size()) {
  std::vector<std::vector<std::uint8_t>> marks(runtime.threads());
  runtime.parallel_for(network.n_genes(), [&](std::size_t gene, std::size_t worker) {
    std::vector<std::uint8_t>& adjacent = marks[worker];
    adjacent.resize(network.n_genes());
    const GeneSpan neighbours = network.neighbours(gene);
    for (const Gene other : neighbours) adjacent[other] = 1;
    std::vector<double> weights;
    double strength = 0.0;
    for (const Gene other : neighbours) {
      std::size_t shared = 0;
      for (const Gene third : network.neighbours(other)) shared += adjacent[third];
      const std::size_t either = neighbours.size() + network.neighbours(other).size() - shared;
      weights.push_back(static_cast<double>(shared) / static_cast<double>(either) + kLeastWeight);
      strength += weights.back();
    }
    for (const Gene other : neighbours) adjacent[other] = 0;
    if (!weights.empty()) strengths_[gene] = static_cast<float>(strength);
    for (std::size_t i = 0; i < weights.size(); ++i) {
      steps_[network.start(gene) + i] = static_cast<float>((1 - kRestart) * weights[i] / strength);
    }
  });
}

// Solves y = steps y + restart f / strength by Chebyshev iteration.
std::vector<float> RandomWalk::diffuse(std::vector<float> sources) const {
  const std::size_t n_genes = network_.n_genes();
  for (std::size_t gene = 0; gene < n_genes; ++gene) {
    const float scale = static_cast<float>(kRestart) / strengths_[gene];
    for (std::size_t i = 0; i < kWidth; ++i) sources[gene * kWidth + i] *= scale;
  }
  AlignedFloats current(sources.begin(), sources.end());
  AlignedFloats previous(sources.size());
  double relaxation = 2.0;
  for (std::size_t step = 1; step < kSteps; ++step) {
    runtime_.checkpoint();
    relaxation = 1 / (1 - (1 - kRestart) * (1 - kRestart) * relaxation / 4);
    vectorised_([&, omega = static_cast<float>(relaxation)](auto lanes) {
      using Floats = typename decltype(lanes)::Floats;
      constexpr std::size_t kLanes = decltype(lanes)::kFloats;
      constexpr std::size_t kVectors = kWidth / kLanes;
      const float* chance = steps_.data();
      const float* heat = current.data();
      for (std::size_t gene = 0; gene < n_genes; ++gene) {
        std::array<Floats, kVectors> sum{};
        Floats value;
        for (const Gene other : network_.neighbours(gene)) {
#pragma GCC unroll 8
          for (std::size_t v = 0; v < kVectors; ++v) {
            load(value, heat + other * kWidth + v * kLanes);
            sum[v] += *chance * value;
          }
          ++chance;
        }
#pragma GCC unroll 8
        for (std::size_t v = 0; v < kVectors; ++v) {
          const std::size_t at = gene * kWidth + v * kLanes;
          Floats source;
          load(source, &sources[at]);
          load(value, &previous[at]);
          value += omega * (sum[v] + source - value);
          store(value, &previous[at]);
        }
      }
    });
    current.swap(previous);
  }
  std::copy(current.begin(), current.end(), sources.begin());
  return sources;
}

}  // namespace pdabc::subnetworks
