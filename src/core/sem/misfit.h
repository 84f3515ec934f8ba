#pragma once

#include "core/data/preprocessing.h"
#include "core/graph/dag.h"
#include "core/sem/options.h"

namespace pdabc {

// The number of cells that the tempered likelihood counts. No linear model fits real cells exactly,
// and with enough of them its errors would become edges. The misfit is measured on each marker's
// regression on its neighbours in `linear`: the residual variance that a quadratic term and a
// separate slope per condition explain beyond chance, times the variance that the regressions
// explain.
double compute_effective_sample_size(const PreprocessedData& data, const Dag& linear,
                                     const SemOptions& options, Runtime& runtime);

}  // namespace pdabc
