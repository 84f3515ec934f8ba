#pragma once

#include <vector>

#include "core/data/preprocessing.h"
#include "core/sem/latent_sem.h"

namespace pdabc {

// A standardised slope. NaN where too few cells show it.
struct Estimate {
  double effect;
  double standard_error;
  double degrees_of_freedom;  // Of its t distribution.
  double correlation;
};

// An arc's slope in the regression of its end on all its parents, within samples.
struct LinkEffect {
  Arc arc{};
  // With donors, these two are means of the donors' slopes.
  Estimate overall{};
  std::vector<Estimate> by_condition;
  std::vector<Estimate> by_donor;
  std::vector<Estimate> by_stratum;
  // The log odds, by BIC, that the two depend on each other within any samples at all.
  double within_log_odds = 0.0;
};

// A `model` takes out of the slopes what its factors, confounders and cycles put in. Without
// donors, the overall standard error is that of `effective_sample_size` cells.
std::vector<LinkEffect> measure_links(const Cells& cells, const PreprocessedData& data,
                                      const Dag& parents, const LatentSem* model,
                                      double effective_sample_size, Runtime& runtime);

}  // namespace pdabc
