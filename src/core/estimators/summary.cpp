#include "core/estimators/summary.h"

#include <cmath>
#include <map>

#include "core/stats/numbers.h"

namespace pdabc {
namespace {

PreprocessedData preprocess_subsample(const Cells& cells, ScoreKind kind, Runtime& runtime) {
  constexpr std::size_t kMaxRowCount = 20000;
  Random random(0);
  const Rows rows =
      draw_rows(split_by_condition(cells, in_order(cells.n_rows)), 1.0, kMaxRowCount, random);
  const Scale scale = kind == ScoreKind::kGaussian ? Scale::kValues : Scale::kRanks;
  return preprocess_cells(cells, rows, scale, random, runtime);
}

// The largest probability that a condition moved both ends.
double compute_shift_support(const Cells& cells, Arc arc) {
  double support = 0.0;
  for (std::size_t condition = 0; condition < cells.condition.count; ++condition) {
    if (cells.effect(condition, arc.to) != Effect::kNone) continue;
    const double cause = cells.effect(condition, arc.from) != Effect::kNone
                             ? 1.0
                             : cells.get_response_probability(condition, arc.from);
    support = std::max(support, cause * cells.get_response_probability(condition, arc.to));
  }
  return support;
}

// An arc with its coefficient between cells, or for a direct arc its slope between conditions.
UncertainEdge make_uncertain_edge(const SemFit& fit, const PairSupport& pair, double standard_error,
                                  const SemOptions& options) {
  const LatentSem& model = fit.best.optimum.model;
  if (!has_directed_edge(model, pair.arc)) {
    const double slope = fit.best.response_arcs.at({pair.arc.from, pair.arc.to}).slope;
    return {pair.arc, slope, options.magnitude_relative_sd * std::abs(slope) + 1e-6, pair.strength,
            pair.direction};
  }
  const double slope = model.find(pair.arc.from, pair.arc.to)->value;
  const double sampling_error = std::isnan(standard_error) ? 1.0 : standard_error + 1e-6;
  return {pair.arc, slope, std::hypot(sampling_error, options.slope_relative_sd * slope),
          pair.strength, pair.direction};
}

}  // namespace

Summary summarize(const Problem& problem, const FitResult& result, const SemOptions& options,
                  Runtime& runtime) {
  constexpr std::size_t kMaxCorrelatedCount = 500;
  const Cells& cells = problem.cells;
  const SemFit* fit = result.sem ? &*result.sem : nullptr;
  std::optional<PreprocessedData> own_data;
  const PreprocessedData& data =
      fit != nullptr ? fit->data
                     : own_data.emplace(preprocess_subsample(cells, result.kind, runtime));
  Summary summary;
  if (cells.markers.size() <= kMaxCorrelatedCount) summary.correlations = data.correlations;
  summary.links = measure_links(cells, data, selected_arcs(result.fusion, cells.markers.size()),
                                fit != nullptr ? &fit->best.optimum.model : nullptr,
                                fit != nullptr ? fit->effective_sample_size : data.n, runtime);

  std::map<std::pair<Node, Node>, const PairSupport*> pairs;
  for (const PairSupport& pair : result.fusion.pairs) pairs[{pair.arc.from, pair.arc.to}] = &pair;
  std::vector<UncertainEdge> edges;
  for (const LinkEffect& link : summary.links) {
    const PairSupport& pair = *pairs.at({link.arc.from, link.arc.to});
    const bool is_nonlinear =
        fit != nullptr && pair.sign == 0 && has_directed_edge(fit->best.optimum.model, link.arc);
    summary.within.push_back(is_nonlinear ? pair.strength
                                          : compute_tempered_sigmoid(link.within_log_odds));
    // Without a control no response is tested. The estimators that pool the conditions then owe to
    // their shifts whatever support the dependence within samples does not give.
    const bool pools_untested_shifts = fit == nullptr && cells.condition.count > 1 &&
                                       cells.response_probabilities.empty() &&
                                       pair.evidence != Evidence::kPrior;
    summary.by_shifts.push_back(pools_untested_shifts
                                    ? pair.strength * (1.0 - summary.within.back())
                                    : compute_shift_support(cells, link.arc));
    if (fit != nullptr)
      edges.push_back(make_uncertain_edge(*fit, pair, link.overall.standard_error, options));
  }
  if (fit != nullptr) summary.edges = std::move(edges);
  return summary;
}

}  // namespace pdabc
