#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/runtime/runtime.h"
#include "core/subnetworks/findings.h"
#include "core/subnetworks/interactome.h"

namespace pdabc::subnetworks {

// For each gene, the connected set that a walk from it visits most, in the order of joining.
std::vector<Genes> grow_neighbourhoods(const Interactome& network, std::size_t size,
                                       Runtime& runtime);

// Candidates that depend on the network alone: the first genes of each neighbourhood, for each of
// some ascending sizes.
class Neighbourhoods {
 public:
  Neighbourhoods(std::vector<Genes> growth, std::vector<std::size_t> sizes)
      : growth_(std::move(growth)), sizes_(std::move(sizes)) {}

  const std::vector<std::size_t>& sizes() const { return sizes_; }

  // Calls add(gene) for each gene that joins the seed, and visit(set) at each size.
  template <typename Add, typename Visit>
  void follow(std::size_t seed, const Add& add, const Visit& visit) const {
    const Genes& genes = growth_[seed];
    const Gene* next = genes.data();
    for (const std::size_t size : sizes_) {
      if (size > genes.size()) break;
      for (; next != genes.data() + size; ++next) add(*next);
      visit(GeneSpan{genes.data(), next});
    }
  }

  // Scans one block of words in the neighbourhoods of some seeds.
  void scan_seeds(const Evidence& evidence, const Genes& rows, std::size_t block, GeneSpan seeds,
                  Findings& findings) const;

 private:
  std::vector<Genes> growth_;
  std::vector<std::size_t> sizes_;
  Vectoriser vectorised_;
};

}  // namespace pdabc::subnetworks
