#include "core/subnetworks/step_down.h"

#include <algorithm>
#include <cstddef>

namespace pdabc::subnetworks {

StepDown::StepDown(const Arrangement& observed, std::size_t n_genes, const Runtime& runtime)
    : runtime_(runtime), rows_(in_order(n_genes)), ascending_(rows_) {
  for (const Gene& seed : rows_) {
    Findings best{runtime};
    observed.scan_all_parts(rows_, {&seed, &seed + 1}, best);
    observed_.push_back(best.bar);
  }
  std::stable_sort(ascending_.begin(), ascending_.end(),
                   [&](Gene a, Gene b) { return observed_[a] < observed_[b]; });
}

std::vector<NullStep> StepDown::steps(const Arrangement& drawn) const {
  const GeneSpan seeds = span(ascending_);
  const Gene* middle = seeds.first + seeds.size() / 2;
  Findings lower{runtime_};
  drawn.scan_all_parts(rows_, {seeds.first, middle}, lower);
  std::vector<NullStep> records{{0.0, lower.bar}};
  for (std::size_t part = 0; part < drawn.n_parts(); ++part) {
    Findings best = lower;
    for (const Gene* seed = middle; seed != seeds.last; ++seed) {
      const double before = best.bar;
      drawn.scan_seeds(part, rows_, {seed, seed + 1}, best);
      if (best.bar > before) records.push_back({observed_[*seed], best.bar});
    }
  }
  return records;
}

}  // namespace pdabc::subnetworks
