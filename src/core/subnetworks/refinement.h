#pragma once

#include <Eigen/Core>
#include <cstddef>
#include <vector>

#include "core/subnetworks/courses.h"
#include "core/subnetworks/interactome.h"

namespace pdabc::subnetworks {

// Redraws the border of a significant set around the genes that follow its course.
class Refiner {
 public:
  // A gene's profile is the sum of its patients' courses, weighted by `contrast`.
  Refiner(const Courses& courses, const std::vector<float>& contrast, const Interactome& network);

  // At most `size` connected genes that follow the set's profile at least half as strongly as its
  // typical member does. Empty if its members have no profile in common.
  Genes refine(Genes set, std::size_t size) const;

 private:
  std::vector<float> amplitudes(const Genes& set) const;

  const Interactome& network_;
  Eigen::MatrixXf profiles_;  // Time by gene.
};

}  // namespace pdabc::subnetworks
