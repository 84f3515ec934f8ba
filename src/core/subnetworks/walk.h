#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/runtime/runtime.h"
#include "core/subnetworks/interactome.h"

namespace pdabc::subnetworks {

// A random walk with restart, over edges weighted by the Jaccard index of their ends' neighbours.
// Its matrix P is dense and is never formed.
class RandomWalk {
 public:
  // Sources are diffused this many at a time.
  static constexpr std::size_t kWidth = 32;

  RandomWalk(const Interactome& network, Runtime& runtime);

  // The summed weight of a gene's edges.
  float strength(std::size_t gene) const { return strengths_[gene]; }

  // P f divided by each gene's strength. Both f and the result hold kWidth values per gene.
  std::vector<float> diffuse(std::vector<float> sources) const;

 private:
  const Interactome& network_;
  const Runtime& runtime_;
  Vectoriser vectorised_;
  std::vector<float> strengths_;
  std::vector<float> steps_;  // The chance of each step from a gene to a neighbour.
};

}  // namespace pdabc::subnetworks
