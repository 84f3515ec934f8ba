#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/lanes.h"
#include "core/subnetworks/interactome.h"
#include "core/subnetworks/words.h"

namespace pdabc::subnetworks {

// Over a set of genes: the series that hold a word, the number expected to, and all that vary.
struct Tally {
  double observed = 0.0;
  double expected = 0.0;
  double trials = 0.0;

  void operator+=(const Tally& other) {
    *this = {observed + other.observed, expected + other.expected, trials + other.trials};
  }

  // The binomial log likelihood ratio for an excess; 0 if there is none.
  double score() const;
};

// Observed and expected counts for each gene and each word that occurs.
class Evidence {
 public:
  // Words are stored in blocks of this many, padded with zeros.
  static constexpr std::size_t kBlock = 32;

  // Expects of each gene what its stratum shows, as far as strata differ by more than chance.
  void against_strata(const WordCounts& counts, const std::vector<Genes>& strata);

  // Expects of each gene what it shows in both groups of patients together.
  void against_group(const WordCounts& counts, const WordCounts& others);

  std::size_t n_words() const { return codes_.size(); }
  std::size_t n_blocks() const { return blocks_of(n_words(), kBlock); }
  std::size_t code(std::size_t word) const { return codes_[word]; }
  const std::vector<float>& trials() const { return varying_; }
  const std::vector<float>& measured() const { return measured_; }

  // kBlock observed counts, then kBlock expected ones.
  const float* row(std::size_t block, std::size_t gene) const { return &cells_[at(block, gene)]; }

  Tally tally(std::size_t word, std::size_t gene) const {
    const float* cell = row(word / kBlock, gene) + word % kBlock;
    return {cell[0], cell[kBlock], varying_[gene]};
  }

 private:
  std::size_t at(std::size_t block, std::size_t gene) const {
    return (block * varying_.size() + gene) * 2 * kBlock;
  }

  void observe(const WordCounts& counts);

  std::vector<std::size_t> codes_;
  AlignedFloats cells_;
  std::vector<float> varying_;
  std::vector<float> measured_;
};

}  // namespace pdabc::subnetworks
