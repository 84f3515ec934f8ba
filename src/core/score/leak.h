#pragma once

#include "core/score/family_counter.h"
#include "core/score/score.h"

namespace pdabc {

// Levels are a blurred copy of a measurement, so holding a go-between's level fixed leaves some of
// the dependence that passes through it, and a go-between that is missing holds nothing at all.
// That leak grows with the cells, just as real evidence does, but it stays a small share of the
// pair's plain dependence. This adds that share to the cost of each arc.
void charge_for_leaks(const BitPlanes& planes, bool is_blurred, const TablePrior& prior,
                      const Runtime& runtime, ArcRules& rules);

}  // namespace pdabc
