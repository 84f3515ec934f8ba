#pragma once

#include <algorithm>
#include <functional>
#include <vector>

namespace pdabc {

// In one draw of a null, a hypothesis whose observed score is `observed` reached `drawn`.
struct NullStep {
  double observed;
  double drawn;
};

// Westfall and Young's step-down test. A draw counts against a score if a hypothesis observed no
// higher than that score reaches it, so each draw need list only its records as hypotheses enter
// from the weakest up. Returns a stand-in maximum for each draw, ascending: the k-th highest is the
// highest score that k draws count against, or 0. Those that reach a score give its p-value.
inline std::vector<double> step_down_maxima(std::vector<std::vector<NullStep>> draws) {
  std::vector<double> starts;
  std::vector<double> ends;
  for (std::vector<NullStep>& steps : draws) {
    std::sort(steps.begin(), steps.end(),
              [](const NullStep& a, const NullStep& b) { return a.observed < b.observed; });
    const std::size_t earlier = ends.size();
    for (const NullStep& step : steps) {
      if (ends.size() > earlier && step.observed <= ends.back()) {
        ends.back() = std::max(ends.back(), step.drawn);
      } else if (step.observed <= step.drawn) {
        starts.push_back(step.observed);
        ends.push_back(step.drawn);
      }
    }
  }
  std::sort(starts.begin(), starts.end(), std::greater<>());
  std::sort(ends.begin(), ends.end(), std::greater<>());
  std::vector<double> maxima(draws.size());
  for (std::size_t end = 0, passed = 0; end < ends.size(); ++end) {
    while (starts[passed] > ends[end]) ++passed;
    double& maximum = maxima[draws.size() - 1 - (end - passed)];
    maximum = std::max(maximum, ends[end]);
  }
  return maxima;
}

}  // namespace pdabc
