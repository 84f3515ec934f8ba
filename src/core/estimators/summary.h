#pragma once

#include "core/estimators/estimators.h"
#include "core/inference/link_effects.h"
#include "core/inference/steady_state.h"

namespace pdabc {

// What a fit keeps in place of its cells.
struct Summary {
  Eigen::MatrixXd correlations;  // Within samples. Empty for a very wide panel.
  std::vector<LinkEffect> links;
  // Per link: its support from dependence within samples alone, and from shifts alone.
  std::vector<double> within;
  std::vector<double> by_shifts;
  std::optional<std::vector<UncertainEdge>> edges;  // Of the SEM estimator.
};

// Of the selected arcs among measured markers.
Summary summarize(const Problem& problem, const FitResult& result, const SemOptions& options,
                  Runtime& runtime);

}  // namespace pdabc
