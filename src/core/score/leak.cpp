#include "core/score/leak.h"

#include <algorithm>
#include <bitset>
#include <cmath>
#include <iterator>

namespace pdabc {
namespace {

// Through three levels, a chain with strong links leaks about this share of what its ends
// have in common.
constexpr double kLeakShare = 0.125;

double count_common(const BitPlanes& planes, const Word* a, const Word* b, const Word* c) {
  std::size_t count = 0;
  for (std::size_t word = 0; word < planes.n_words(); ++word) {
    count += std::bitset<kWordBits>(a[word] & b[word] & c[word]).count();
  }
  return static_cast<double>(count);
}

const Word* missing_plane(const BitPlanes& planes, Node node) {
  const BitPlanes::Variable& variable = planes.variable(node);
  return variable.states > variable.levels ? planes.plane(node, variable.levels) : nullptr;
}

double x_log_x(double x) { return x > 0.0 ? x * std::log(x) : 0.0; }

// The log likelihood that `node` gains from knowing just where another marker is missing. A marker
// that one condition lacks would otherwise be linked to all that this condition shifts.
double gain_from_absence(const BitPlanes& planes, Node node, const Word* missing) {
  const Word* scored = planes.variable(node).scored.data();
  double gain = 0.0;
  double n_all = 0.0;
  double n_absent = 0.0;
  for (std::size_t level = 0; level < planes.variable(node).levels; ++level) {
    const double all = count_common(planes, scored, scored, planes.plane(node, level));
    const double absent = count_common(planes, scored, missing, planes.plane(node, level));
    gain += x_log_x(absent) + x_log_x(all - absent) - x_log_x(all);
    n_all += all;
    n_absent += absent;
  }
  return gain + x_log_x(n_all) - x_log_x(n_absent) - x_log_x(n_all - n_absent);
}

}  // namespace

void charge_for_leaks(const BitPlanes& planes, bool is_blurred, const TablePrior& prior,
                      const Runtime& runtime, ArcRules& rules) {
  const std::size_t n_nodes = planes.n_nodes();
  const auto n_rows = static_cast<double>(std::max<std::size_t>(planes.n_rows(), 1));
  const Scopes scopes(rules.candidates, n_nodes);
  FamilyCounter counter(planes, scopes, prior, runtime);
  std::vector<std::vector<double>> gains(n_nodes);  // By slot, and then 0 for any other node.
  std::vector<double> missing_shares(n_nodes, 0.0);
  for (Node to = 0; to < n_nodes; ++to) {
    gains[to].assign(scopes.of(to).size() + 1, -kInfinity);
    const double alone = counter.score(to, {}, true, gains[to]);
    for (double& gain : gains[to]) gain = std::max(0.0, gain - alone);
    if (const Word* missing = missing_plane(planes, to)) {
      missing_shares[to] = count_common(planes, missing, missing, missing) / n_rows;
    }
  }

  for (Node to = 0; to < n_nodes; ++to) {
    // The score itself charges about this much for a second parent, which covers a small leak.
    const auto levels = static_cast<double>(planes.variable(to).levels);
    const double covered =
        0.25 * levels * (levels - 1) * (levels - 1) * std::log1p(n_rows / levels);
    const auto gain_of = [&](Node parent, Node child) {
      return gains[child][scopes.slot(child, parent)];
    };
    Parents gapped;
    std::copy_if(scopes.of(to).begin(), scopes.of(to).end(), std::back_inserter(gapped),
                 [&](Node other) { return missing_shares[other] > 0.0; });
    for (const Node from : scopes.of(to)) {
      if (from == to) continue;
      const double gain = gain_of(from, to);
      double missing_between = 0.0;
      for (const Node between : gapped) {
        if (gain > 0.0 && std::min(gain_of(between, to), gain_of(from, between)) > 0.5 * gain) {
          missing_between = std::max(missing_between, missing_shares[between]);
        }
      }
      const double share = (is_blurred ? kLeakShare : 0.0) + missing_between;
      if (share * gain > covered) rules.cost.at(from, to) += share * gain - covered;
      if (const Word* missing = missing_plane(planes, from)) {
        rules.cost.at(from, to) += gain_from_absence(planes, to, missing);
      }
    }
  }
}

}  // namespace pdabc
