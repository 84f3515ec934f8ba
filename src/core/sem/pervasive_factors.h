#pragma once

#include "core/data/preprocessing.h"
#include "core/sem/options.h"

namespace pdabc {

// A panel that is too wide to evaluate whole has its factors profiled out: each cell's score on
// each factor is estimated from all markers, and regressed out of `data`. `linked_count` is the
// number of markers that correlate with any other. Returns the number of factors.
std::size_t regress_out_latent_factors(PreprocessedData& data, std::size_t linked_count,
                                       const SemOptions& options, Runtime& runtime);

}  // namespace pdabc
