#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/subnetworks/findings.h"
#include "core/subnetworks/walk.h"

namespace pdabc::subnetworks {

enum class GeneScore : std::uint8_t { kCount, kShap };

// The published candidates: per word, diffuse the genes' scores, and take the components that the
// hottest edges form at each of six percentiles.
class Sweep {
 public:
  Sweep(const Interactome& network, GeneScore score, std::size_t min_size, std::size_t max_size,
        Runtime& runtime)
      : network_(network),
        walk_(network, runtime),
        score_(score),
        min_size_(min_size),
        max_size_(max_size) {}

  void scan(const Evidence& evidence, const Genes& rows, Findings& findings) const;

 private:
  std::vector<float> gene_scores(const Evidence& evidence, const Genes& rows,
                                 std::size_t block) const;

  const Interactome& network_;
  RandomWalk walk_;
  GeneScore score_;
  std::size_t min_size_;
  std::size_t max_size_;
};

}  // namespace pdabc::subnetworks
