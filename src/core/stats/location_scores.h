#pragma once

#include <cstdint>
#include <vector>

#include "core/stats/ranks.h"

namespace pdabc {

// Puts ranked values on the scale on which every group is normal with variance 1, and groups differ
// by a shift alone. Plain normal scores would squeeze a group that lies far from the rest. Only
// ranks count, so no monotone transform changes the result. Writes to out[place].
void location_scores(const Ranking& ranking, const std::vector<std::uint32_t>& groups,
                     std::size_t n_groups, double* out);

}  // namespace pdabc
