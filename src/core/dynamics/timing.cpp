#include "core/dynamics/timing.h"

#include <cmath>

namespace pdabc::dynamics {
namespace {

// Each node's windows, centred and of unit length so that a dot product is a correlation, and their
// slopes. A window that is constant or incomplete is zero.
struct Shapes {
  Shapes(const MatrixIn& values, const VectorIn& times, const Windows& windows, Index shift,
         Runtime& runtime)
      : units(Matrix::Zero(windows.centres.size() * (windows.reach + 1), values.cols())),
        slopes(Matrix::Zero(windows.centres.size(), values.cols())) {
    const Index width = windows.reach + 1;
    for_each_index(runtime, values.cols(), [&](Index node) {
      for (Index window = 0; window < windows.centres.size(); ++window) {
        const Index first = windows.centres[window] + shift;
        const auto levels = values.col(node).segment(first, width).array();
        if (levels.hasNaN() || levels.minCoeff() == levels.maxCoeff()) continue;
        const auto when = times.segment(first, width).array();
        auto unit = units.col(node).segment(window * width, width);
        unit = levels - levels.mean();
        slopes(window, node) = (unit.array() * when).sum() / (when - when.mean()).square().sum();
        unit.normalize();
      }
    });
  }

  Matrix units;
  Matrix slopes;
};

}  // namespace

Matrix find_critical_times(const MatrixIn& values, const VectorIn& times, const Windows& windows,
                           const IndicesIn& causes, const IndicesIn& effects, const VectorIn& signs,
                           Runtime& runtime) {
  const Shapes past(values, times, windows, -windows.reach, runtime);
  const Shapes future(values, times, windows, 0, runtime);
  const Index width = windows.reach + 1;
  Matrix found = Matrix::Constant(causes.size(), 5, kNaN);
  for_each_index(runtime, causes.size(), [&](Index arc) {
    Vector matches = Vector::Constant(windows.ends.size(), -kInfinity);
    Vector variances = Vector::Zero(windows.ends.size());
    const auto first_of = [&](Index run) { return run == 0 ? 0 : windows.ends[run - 1]; };
    for (Index run = 0; run < matches.size(); ++run) {
      double sum = 0.0;
      // The variance of a correlation by chance stands in for one more series.
      double squares = 1.0 / static_cast<double>(windows.reach);
      bool varies = false;
      for (Index window = first_of(run); window < windows.ends[run]; ++window) {
        const double match =
            past.units.col(causes[arc])
                .segment(window * width, width)
                .dot(future.units.col(effects[arc]).segment(window * width, width));
        sum += match;
        squares += match * match;
        varies |= match != 0.0;
      }
      const auto count = static_cast<double>(windows.ends[run] - first_of(run));
      if (varies) matches[run] = signs[arc] * sum / count;
      variances[run] = (squares - sum * sum / count) / (count * count);
    }
    Index best = 0;
    if (matches.size() == 0 || matches.maxCoeff(&best) == -kInfinity) return;
    const auto differs = [&](Index run) {
      return matches[best] - matches[run] > 2.0 * std::sqrt(variances[best] + variances[run]);
    };
    Index earliest = 0;
    Index latest = matches.size() - 1;
    while (differs(earliest)) ++earliest;
    while (differs(latest)) --latest;
    const Index count = windows.ends[best] - first_of(best);
    found.row(arc) << static_cast<double>(best + 1),
        past.slopes.col(causes[arc]).segment(first_of(best), count).mean(),
        future.slopes.col(effects[arc]).segment(first_of(best), count).mean(),
        static_cast<double>(earliest + 1), static_cast<double>(latest + 1);
  });
  return found;
}

}  // namespace pdabc::dynamics
