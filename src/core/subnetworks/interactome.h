#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/stats/numbers.h"

namespace pdabc::subnetworks {

// Genes are numbered in the order of their names, so the lower number wins a tie.
using Gene = std::uint32_t;
using Genes = std::vector<Gene>;

struct GeneSpan {
  const Gene* first;
  const Gene* last;

  const Gene* begin() const { return first; }
  const Gene* end() const { return last; }
  std::size_t size() const { return static_cast<std::size_t>(last - first); }
};

inline GeneSpan span(const Genes& genes) { return {genes.data(), genes.data() + genes.size()}; }

// An undirected network without loops or repeated edges.
class Interactome {
 public:
  using Edge = std::pair<Gene, Gene>;

  Interactome(std::size_t n_genes, std::vector<Edge> edges);

  std::size_t n_genes() const { return starts_.size() - 1; }
  const std::vector<Edge>& edges() const { return edges_; }

  GeneSpan neighbours(std::size_t gene) const {
    return {neighbours_.data() + starts_[gene], neighbours_.data() + starts_[gene + 1]};
  }

  // Where a gene's neighbours begin, in a list of every gene's neighbours.
  std::size_t start(std::size_t gene) const { return starts_[gene]; }

 private:
  std::vector<Edge> edges_;
  std::vector<std::size_t> starts_;
  Genes neighbours_;
};

// Grows a connected set from `seed`, each time by the adjacent gene of highest worth. Genes worth
// less than `least` never join. Returns at most `size` genes, in the order in which they joined.
Genes grow_connected(const Interactome& network, Gene seed, const std::vector<float>& worth,
                     float least, std::size_t size);

}  // namespace pdabc::subnetworks
