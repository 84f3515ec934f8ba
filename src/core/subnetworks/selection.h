#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/runtime.h"
#include "core/subnetworks/study.h"

namespace pdabc::subnetworks {

// What a set's statistics must exceed to be significant.
struct Thresholds {
  double score;
  double agreement;
};

struct SelectionRules {
  double overlap;  // Sets are the same if they share this much of the smaller one.
  bool refine;
  std::size_t most;
};

struct Subnetwork {
  Hit tested;
  Genes genes;
  double agreement;
  std::size_t module;  // Shared by sets that are the same but for their words.
};

// A cell type's significant sets, best first, without those that repeat a better one of their word.
std::vector<Subnetwork> select_subnetworks(const Study& study, const std::optional<Sweep>& sweep,
                                           const CellType& type, const Thresholds& thresholds,
                                           const SelectionRules& rules, Runtime& runtime);

}  // namespace pdabc::subnetworks
