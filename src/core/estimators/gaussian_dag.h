#pragma once

#include "core/estimators/vote.h"

namespace pdabc {

// The best DAG of preprocessed data under the Gaussian score, by the colonies' order search.
// `shifts` is conditions by markers. If it is empty, only dependence within samples counts;
// otherwise the targets and the shifts from each baseline do too. Above `max_unscreened_size`
// markers, the colonies search screened candidate pairs.
Harvest find_gaussian_dag(const FitContext& context, const PreprocessedData& data,
                          const Eigen::MatrixXd& shifts, std::size_t max_unscreened_size,
                          const SemOptions& options);

}  // namespace pdabc
