#pragma once

#include <cstdint>
#include <vector>

#include "core/response/response_table.h"

namespace pdabc {

// Per condition, counted from 1. Conditions with the same `target_sets` entry act on the same
// targets in the same direction; 0 marks a combination or a condition without a declared target.
struct AgentLabels {
  std::vector<std::uint32_t> agents;
  std::vector<std::uint32_t> target_sets;
};

// Marks the significant responses that sibling agents contradict: other agents of the same targets
// that are effective, yet fall far short of the response that their relative efficacy predicts.
// The result is contrasts by markers.
BoolMatrix find_off_target_responses(const ResponseTable& table, const AgentLabels& labels,
                                     const Cells& cells, const ResponseOptions& options,
                                     const Runtime& runtime);

}  // namespace pdabc
