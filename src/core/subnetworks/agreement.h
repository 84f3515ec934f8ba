#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/random.h"
#include "core/runtime/runtime.h"
#include "core/subnetworks/courses.h"
#include "core/subnetworks/neighbourhoods.h"

namespace pdabc::subnetworks {

// How far the patients agree on a set's course, from 0 to 1: the share of the variation in its
// summed courses that lies along their mean. The set's size is added to that variation, so that a
// small set cannot agree by being quiet.
double agreement(const Courses& courses, GeneSpan set);

// The highest agreement of any neighbourhood: first as observed, then with the patients' mean
// replaced by each of n_draws random directions (a rotation test). Rotation keeps all correlation
// between genes and between times.
std::vector<double> highest_agreements(const Courses& courses, const Neighbourhoods& neighbourhoods,
                                       std::size_t n_draws, const Random& random, Runtime& runtime);

}  // namespace pdabc::subnetworks
