#include "core/subnetworks/evidence.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace pdabc::subnetworks {
namespace {

struct StratumCounts {
  std::array<float, Evidence::kBlock> words{};
  float trials = 0.0F;
};

// Turns the strata's counts of one word into rates, each drawn towards the overall rate by the
// share of their spread that chance explains. A module can fill much of a small stratum, and would
// otherwise raise its own expectation.
void shrink_to_rates(std::vector<StratumCounts>& strata, std::size_t word) {
  double holders = 0.0;
  double trials = 0.0;
  double freedom = -1.0;
  for (const StratumCounts& stratum : strata) {
    holders += stratum.words[word];
    trials += stratum.trials;
    freedom += stratum.trials > 0 ? 1 : 0;
  }
  const double overall = holders / std::max(trials, 1.0);
  const auto gap = [&](const StratumCounts& stratum) {
    return stratum.words[word] / std::max<double>(stratum.trials, 1.0) - overall;
  };
  double spread = 0.0;
  for (const StratumCounts& stratum : strata)
    spread += stratum.trials * gap(stratum) * gap(stratum);
  const double chance = std::max(freedom, 0.0) * overall * (1 - overall);
  const double kept = spread > chance ? 1 - chance / spread : 0.0;
  for (StratumCounts& stratum : strata) {
    stratum.words[word] = static_cast<float>(overall + kept * gap(stratum));
  }
}

}  // namespace

double Tally::score() const {
  // Expected counts are sums of floats, so a smaller excess is rounding.
  constexpr double kLeastExcess = 1 + 1e-5;
  if (observed <= expected * kLeastExcess) return 0.0;
  const double rest = trials - observed;
  return observed * std::log(observed / expected) +
         (rest > 0 ? rest * std::log(rest / (trials - expected)) : 0.0);
}

void Evidence::observe(const WordCounts& counts) {
  varying_ = counts.varying;
  measured_ = counts.measured;
  codes_.clear();
  for (std::size_t code = 0; code + 1 < counts.stride; ++code) {
    if (counts.seen[code] != 0) codes_.push_back(code);
  }
  cells_.resize(at(n_blocks(), 0));
  for (std::size_t block = 0; block < n_blocks(); ++block) {
    const std::size_t* codes = &codes_[block * kBlock];
    const std::size_t width = std::min(kBlock, n_words() - block * kBlock);
    for (std::size_t gene = 0; gene < varying_.size(); ++gene) {
      float* cell = &cells_[at(block, gene)];
      const std::uint16_t* holders = counts.of(gene);
      for (std::size_t i = 0; i < width; ++i) cell[i] = holders[codes[i]];
      std::fill(cell + width, cell + kBlock, 0.0F);
    }
  }
}

void Evidence::against_strata(const WordCounts& counts, const std::vector<Genes>& strata) {
  observe(counts);
  std::vector<StratumCounts> totals(strata.size());
  for (std::size_t block = 0; block < n_blocks(); ++block) {
    for (std::size_t s = 0; s < strata.size(); ++s) {
      StratumCounts total;
      for (const Gene gene : strata[s]) {
        const float* observed = row(block, gene);
        for (std::size_t i = 0; i < kBlock; ++i) total.words[i] += observed[i];
        total.trials += varying_[gene];
      }
      totals[s] = total;
    }
    for (std::size_t i = 0; i < kBlock; ++i) shrink_to_rates(totals, i);
    for (std::size_t s = 0; s < strata.size(); ++s) {
      const std::array<float, kBlock> rates = totals[s].words;
      for (const Gene gene : strata[s]) {
        float* expected = &cells_[at(block, gene) + kBlock];
        const float series = varying_[gene];
        for (std::size_t i = 0; i < kBlock; ++i) expected[i] = series * rates[i];
      }
    }
  }
}

void Evidence::against_group(const WordCounts& counts, const WordCounts& others) {
  observe(counts);
  for (std::size_t gene = 0; gene < varying_.size(); ++gene) {
    const float share = varying_[gene] / std::max(varying_[gene] + others.varying[gene], 1.0F);
    for (std::size_t word = 0; word < n_blocks() * kBlock; ++word) {
      float* cell = &cells_[at(word / kBlock, gene) + word % kBlock];
      const float elsewhere =
          word < n_words() ? static_cast<float>(others.of(gene)[codes_[word]]) : 0.0F;
      cell[kBlock] = share * (cell[0] + elsewhere);
    }
  }
}

}  // namespace pdabc::subnetworks
