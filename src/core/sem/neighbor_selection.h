#pragma once

#include <Eigen/Core>
#include <vector>

#include "core/data/preprocessing.h"
#include "core/score/score.h"
#include "core/sem/latent_sem.h"
#include "core/stats/regression.h"

namespace pdabc {

// Forward selection of a marker's predictors, from `sample_size` cells. `fit` is left at the
// result.
std::vector<Node> select_neighbors(const Eigen::MatrixXd& correlations, double sample_size,
                                   Node marker, Regression& fit);

// The pairs with a partial or a high marginal correlation, and those that the prior favours. Empty,
// which means all pairs, if the panel is so dense that a screen would save little and miss much.
Dag screen_candidates(const ArcRules& rules, const PreprocessedData& data, Runtime& runtime);

// Adds the pairs whose residuals correlate under `model`. Returns their number.
std::size_t add_residual_candidates(const LatentSem& model, const PreprocessedData& data,
                                    Dag& candidates, Runtime& runtime);

}  // namespace pdabc
