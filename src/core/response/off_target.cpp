#include "core/response/off_target.h"

#include <cmath>
#include <map>
#include <tuple>

#include "core/stats/quantile.h"

namespace pdabc {
namespace {

using Eigen::Index;

// The median ratio of the sibling's shifts to the contrast's own, over the markers that respond to
// both in the same direction. 0 if there is none.
double estimate_relative_efficacy(const ResponseTable& table, Index contrast, Index sibling) {
  std::vector<double> ratios;
  for (Index marker = 0; marker < table.shifts.cols(); ++marker) {
    const double ratio = table.shifts(sibling, marker) / table.shifts(contrast, marker);
    if (table.is_significant(contrast, marker) && table.is_significant(sibling, marker) &&
        ratio > 0.0)
      ratios.push_back(ratio);
  }
  return ratios.empty() ? 0.0 : quantile(ratios, 0.5);
}

// +1 if the sibling shows the response, -1 if it contradicts it, 0 if it has no power to tell.
int compare_with_sibling(const ResponseTable& table, Index contrast, Index sibling, Index marker,
                         double efficacy, const ResponseOptions& options) {
  const double expected = efficacy * table.shifts(contrast, marker);
  const double observed = table.shifts(sibling, marker);
  const double standard_error = std::hypot(efficacy * table.standard_errors(contrast, marker),
                                           table.standard_errors(sibling, marker));
  if (table.is_significant(sibling, marker) && observed / expected > 0.25) return 1;
  return observed / expected <= 0.25 &&
                 std::abs(expected - observed) > options.contradiction_z_score * standard_error
             ? -1
             : 0;
}

}  // namespace

BoolMatrix find_off_target_responses(const ResponseTable& table, const AgentLabels& labels,
                                     const Cells& cells, const ResponseOptions& options,
                                     const Runtime& runtime) {
  std::map<std::tuple<std::uint32_t, std::uint32_t, std::uint32_t>, std::vector<Index>> families;
  for (std::uint32_t i = 0; i < table.contrasts.size(); ++i) {
    const auto [condition, control, context] = table.contrasts[i];
    if (labels.target_sets[condition] > 0)
      families[{labels.target_sets[condition], control, context}].push_back(i);
  }
  const auto get_agent = [&](Index contrast) {
    return labels.agents[table.contrasts[static_cast<std::size_t>(contrast)].condition];
  };
  const auto is_target = [&](Index contrast, Index marker) {
    return cells.effect(table.contrasts[static_cast<std::size_t>(contrast)].condition,
                        static_cast<std::size_t>(marker)) != Effect::kNone;
  };
  // Per agent and marker, over all doses and contexts: confirmations, then contradictions.
  std::map<std::pair<std::uint32_t, Index>, std::pair<int, int>> votes;
  for (const auto& [key, family] : families) {
    for (const Index contrast : family) {
      runtime.checkpoint();
      for (const Index sibling : family) {
        if (get_agent(sibling) == get_agent(contrast)) continue;
        const double efficacy = estimate_relative_efficacy(table, contrast, sibling);
        for (Index marker = 0; marker < table.shifts.cols() && efficacy > 0.0; ++marker) {
          if (!table.is_significant(contrast, marker) || is_target(contrast, marker)) continue;
          const int vote =
              compare_with_sibling(table, contrast, sibling, marker, efficacy, options);
          auto& [confirmations, contradictions] = votes[{get_agent(contrast), marker}];
          confirmations += vote > 0 ? 1 : 0;
          contradictions += vote < 0 ? 1 : 0;
        }
      }
    }
  }
  BoolMatrix is_off_target = BoolMatrix::Constant(table.shifts.rows(), table.shifts.cols(), false);
  for (Index marker = 0; marker < table.shifts.cols(); ++marker) {
    for (Index contrast = 0; contrast < table.shifts.rows(); ++contrast) {
      if (!table.is_significant(contrast, marker)) continue;
      const auto found = votes.find({get_agent(contrast), marker});
      if (found == votes.end()) continue;
      const auto [confirmations, contradictions] = found->second;
      is_off_target(contrast, marker) = contradictions > 0 && contradictions >= confirmations;
    }
  }
  return is_off_target;
}

}  // namespace pdabc
