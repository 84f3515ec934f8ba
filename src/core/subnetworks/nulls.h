#pragma once

#include <cstddef>
#include <vector>

#include "core/runtime/random.h"
#include "core/runtime/runtime.h"
#include "core/subnetworks/step_down.h"
#include "core/subnetworks/study.h"

namespace pdabc::subnetworks {

// A cell type's highest statistics: the observed one, and then one for each permutation.
struct Maxima {
  std::vector<double> genes;     // Scores, with genes shuffled within their strata.
  std::vector<double> samples;   // Scores, with times or groups shuffled.
  std::vector<double> patients;  // Agreements, with patients rotated. Empty if groups are compared.
  std::vector<std::vector<NullStep>> steps;  // Of each draw that shuffled times or groups.
};

std::vector<Maxima> null_maxima(const Study& study, std::size_t n_permutations,
                                const Random& random, Runtime& runtime);

}  // namespace pdabc::subnetworks
