#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "core/subnetworks/interactome.h"
#include "core/subnetworks/neighbourhoods.h"
#include "core/subnetworks/sweep.h"
#include "core/subnetworks/words.h"

namespace pdabc::subnetworks {

struct CellType {
  Series series;
  std::vector<Genes> strata;       // Genes of like level and degree.
  std::vector<double> covariates;  // Of the background course; see Courses.
};

// Everything that is tested, and how.
struct Study {
  Interactome network;
  Neighbourhoods neighbourhoods;
  Vocabulary vocabulary;
  std::vector<CellType> cell_types;
  std::vector<std::size_t> groups;  // Per patient 0 or 1, or empty if groups are not compared.
  std::optional<GeneScore> sweep;   // Without it, the neighbourhoods are the candidates.
  bool counts_words;  // The statistic: the excess of a word, or else the common course.

  bool compares_groups() const { return !groups.empty(); }
  std::size_t min_size() const { return neighbourhoods.sizes().front(); }
  std::size_t max_size() const { return neighbourhoods.sizes().back(); }

  std::optional<Sweep> new_sweep(Runtime& runtime) const {
    if (!sweep) return std::nullopt;
    return Sweep(network, *sweep, min_size(), max_size(), runtime);
  }
};

}  // namespace pdabc::subnetworks
