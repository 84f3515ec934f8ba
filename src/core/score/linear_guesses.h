#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "core/data/moments.h"
#include "core/graph/scopes.h"

namespace pdabc {

// Orders read off the covariance matrix, with the arcs that are worth their cost in each unless
// there are candidates. They lean on assumptions, such as equal noise, that the score does not
// make, so they only start a search.
std::vector<std::pair<Order, Dag>> linear_guesses(const Moments& moments, const Scopes& scopes,
                                                  const std::function<double(Arc)>& cost,
                                                  const Runtime& runtime);

// A bound on the rounding error of a gain, which grows as markers near collinearity.
double rounding_error(const Correlations& data);

}  // namespace pdabc
