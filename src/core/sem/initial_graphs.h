#pragma once

#include "core/sem/objective.h"

namespace pdabc {

// The allowed arcs of `dag` among the panel's markers, by their indices, with the required ones.
Dag restrict_graph(const Dag& dag, const Subproblem& panel);

// `dag` after backward elimination of the arcs whose tempered gain is below the base penalty.
Dag prune_graph(Dag dag, const Subproblem& panel);

// A pruned DAG in ascending order of the markers' sums of squared correlations. Independent causes
// come first in that order, which a score that ignores measurement error can miss.
Dag make_sorted_graph(const Subproblem& panel);

}  // namespace pdabc
