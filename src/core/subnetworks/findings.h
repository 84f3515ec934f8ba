#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/subnetworks/evidence.h"
#include "core/subnetworks/interactome.h"

namespace pdabc::subnetworks {

// A connected set of genes with a high score, and the word and group that it stands for.
struct Hit {
  Genes genes;
  std::size_t code;
  std::size_t group;
  Tally tally;
  double score;
};

// Keeps the sets that pass the bar or, with nowhere to keep them, raises the bar to their score.
struct Findings {
  const Runtime& runtime;  // For the scan to check as it goes.
  double bar = 0.0;
  std::vector<Hit>* hits = nullptr;
  std::size_t group = 0;

  template <typename Members>
  void offer(double score, std::size_t code, const Tally& tally, const Members& members) {
    if (score <= bar) return;
    if (hits == nullptr) {
      bar = score;
    } else {
      hits->push_back({members(), code, group, tally, score});
    }
  }
};

}  // namespace pdabc::subnetworks
