#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include "core/response/sample_statistics.h"
#include "core/stats/two_way_model.h"

namespace pdabc {

// One marker's mean in each replicate.
struct ReplicateMeans {
  Eigen::VectorXd means;
  Eigen::VectorXd sampling_variances;
  Eigen::VectorXd counts;  // Of cells. 0 if the marker was not measured.
  // Replicates are comparable within a block: a set that shared strata connect.
  TwoWayModel::Levels blocks;
};

// Groups samples into replicates, and replicates into treatments: a condition in one context.
class ReplicateDesign {
 public:
  explicit ReplicateDesign(const SampleStatistics& statistics);

  // Averages each replicate's samples, after subtracting the effects of the strata that it spans.
  ReplicateMeans compute_means(Eigen::Index marker) const;

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>
      treatment_indices;                     // By condition and context.
  TwoWayModel::Levels treatments;            // Per replicate.
  std::vector<std::uint32_t> first_samples;  // Per replicate.

 private:
  const SampleStatistics& statistics_;
  TwoWayModel::Levels replicates_;  // Per sample.
};

}  // namespace pdabc
