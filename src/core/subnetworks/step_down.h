#pragma once

#include <vector>

#include "core/stats/step_down.h"
#include "core/subnetworks/arrangement.h"

namespace pdabc::subnetworks {

// The genes of a strong module stay alike when samples are shuffled, and so score highly in many
// draws. Westfall and Young's step-down leaves them out of the null for weaker sets. It needs each
// draw's highest score among the seeds below any observed score.
class StepDown {
 public:
  StepDown(const Arrangement& observed, std::size_t n_genes, const Runtime& runtime);

  // The record scores of one draw, as seeds enter from the lowest observed score up. The lower half
  // enters at once, as if observed at 0, which keeps the list short.
  std::vector<NullStep> steps(const Arrangement& drawn) const;

 private:
  const Runtime& runtime_;
  Genes rows_;
  Genes ascending_;
  std::vector<double> observed_;
};

}  // namespace pdabc::subnetworks
