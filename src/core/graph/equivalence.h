#pragma once

#include <functional>

#include "core/graph/dag.h"

namespace pdabc {

// Whether an intervention or a prior would fix an arc's direction.
using KnownDirections = std::function<bool(Arc)>;

// The class of DAGs that the data cannot tell from this one. An arc that may point either way is
// listed both ways.
Dag equivalence_class(const Dag& dag, const KnownDirections& is_known);

// Directs the two-way links of a graph whose one-way arcs are acyclic. The result is acyclic, and
// has no new collider where that is possible. Among such choices it follows the larger `lean`.
Dag direct_links(const Dag& graph, const std::function<double(Arc)>& lean);

}  // namespace pdabc
