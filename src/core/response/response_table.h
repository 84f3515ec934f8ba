#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <vector>

#include "core/response/sample_statistics.h"

namespace pdabc {

// A condition against its matched control, within one context.
struct Contrast {
  std::uint32_t condition = 0;
  std::uint32_t control = 0;
  std::uint32_t context = 0;
};

// A replicate that differs from the other replicates of its condition and context.
struct DiscordantReplicate {
  std::uint32_t condition = 0;
  std::uint32_t replicate = 0;
  std::uint32_t marker = 0;  // With the largest deviation.
};

using BoolMatrix = Eigen::Matrix<bool, Eigen::Dynamic, Eigen::Dynamic>;

// The result of the one response test. Matrices are contrasts by markers, and NaN where a contrast
// is not estimable. Shifts are in standard deviations of the cells within a sample; for bulk data,
// of the replicate samples.
struct ResponseTable {
  std::vector<Contrast> contrasts;
  Eigen::MatrixXd shifts;
  Eigen::MatrixXd standard_errors;
  Eigen::MatrixXd degrees_of_freedom;
  Eigen::MatrixXd adjusted_p_values;
  BoolMatrix is_significant;
  BoolMatrix is_off_target;  // Empty until find_off_target_responses() supplies it.
  // Per contrast: the fraction of its variance that comes from the control.
  Eigen::VectorXd control_fractions;
  bool has_replicates = false;
  double sample_sd = 0.0;  // Between samples, beyond the sampling of cells.
  std::vector<DiscordantReplicate> discordant;
};

// Tests each condition against `controls[condition]` in every context that holds both. Replicates
// are the unit of the test, and strata are fixed effects.
ResponseTable estimate_responses(const SampleStatistics& statistics,
                                 const std::vector<std::uint32_t>& controls,
                                 const ResponseOptions& options, Runtime& runtime);

// Sets `adjusted_p_values` and `is_significant` from the shifts and their errors.
void call_responses(const ResponseOptions& options, ResponseTable& table, Runtime& runtime);

}  // namespace pdabc
