#pragma once

#include <functional>
#include <vector>

#include "core/data/bit_planes.h"
#include "core/data/cells.h"
#include "core/data/discretize.h"

namespace pdabc {

struct LevelRules {
  // A target counts as lowest where it was inhibited, and as highest where it was activated.
  bool clamp_targets;
  // Contexts and binned covariates are parents of every marker.
  bool nuisance_as_parents;
};

// The cells in `rows` as bit planes, with measured markers cut into levels by `cut_marker`.
// A target's own term omits the cells in which it was targeted.
BitPlanes pack_levels(const Cells& cells, const Rows& rows,
                      const std::function<LevelColumn(std::size_t)>& cut_marker,
                      LevelRules level_rules, Runtime& runtime);

// Each marker's cut points from the values in `rows`; none for a discrete marker.
std::vector<Cuts> fixed_cuts(const Cells& cells, const Rows& rows, const DiscretizeOptions& options,
                             Runtime& runtime);

BitPlanes fixed_levels(const Cells& cells, const Rows& rows, const std::vector<Cuts>& cuts,
                       bool clamp_targets, Runtime& runtime);

// The rows without a value more than three standard deviations from its marker's mean.
Rows without_outliers(const Cells& cells, const Rows& rows);

}  // namespace pdabc
