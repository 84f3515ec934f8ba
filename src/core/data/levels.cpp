#include "core/data/levels.h"

#include <algorithm>
#include <cmath>

#include "core/stats/eigen_index.h"

namespace pdabc {
namespace {

constexpr std::size_t kCovariateLevels = 4;

std::vector<Cuts> cuts_of_rows(std::vector<const double*> columns, std::size_t n_rows,
                               const Rows& rows, const DiscretizeOptions& options,
                               Runtime& runtime) {
  if (columns.empty() || rows.empty()) return std::vector<Cuts>(columns.size());
  std::vector<std::vector<double>> gathered;
  for (std::size_t j = 0; rows.size() < n_rows && j < columns.size(); ++j) {
    runtime.checkpoint();
    columns[j] = gathered.emplace_back(Marker{columns[j]}.in(rows)).data();
  }
  return find_cuts(columns, rows.size(), options, runtime);
}

LevelColumn cut_column(const double* values, const Rows& rows, const Cuts& cuts) {
  LevelColumn column{cuts.size() + 1, std::vector<Level>(rows.size()), {}};
  // A marker that never varies has one state, or its gaps alone could make it a parent.
  if (cuts.empty()) return column;
  const auto missing = static_cast<Level>(column.levels);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const double value = values[rows[i]];
    column.codes[i] = std::isnan(value) ? missing : Level{level_of(value, cuts)};
  }
  return column;
}

LevelColumn coded_column(const Marker& marker, const Rows& rows) {
  LevelColumn column{marker.levels, std::vector<Level>(rows.size()), {}};
  const auto missing = static_cast<Level>(column.levels);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const int code = marker.codes[rows[i]];
    column.codes[i] = code < 1 ? missing : static_cast<Level>(code - 1);
  }
  return column;
}

LevelColumn context_column(const Cells& cells, const Rows& rows) {
  const Groups contexts(cells, rows, Groups::kContexts);
  return {contexts.count(), {contexts.of_place.begin(), contexts.of_place.end()}, {}};
}

void apply_targets(const Cells& cells, std::size_t marker, const Rows& rows, bool clamp,
                   LevelColumn& column) {
  if (targeting_conditions(cells, marker).empty()) return;
  column.scored.resize(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Effect effect = cells.effect(cells.condition[rows[i]], marker);
    column.scored[i] = effect == Effect::kNone ? 1 : 0;
    if (clamp && effect == Effect::kInhibit) column.codes[i] = 0;
    if (clamp && effect == Effect::kActivate)
      column.codes[i] = static_cast<Level>(column.levels - 1);
  }
}

}  // namespace

std::vector<Cuts> fixed_cuts(const Cells& cells, const Rows& rows, const DiscretizeOptions& options,
                             Runtime& runtime) {
  std::vector<const double*> measured;
  for (const Marker& marker : cells.markers) {
    if (!marker.is_discrete()) measured.push_back(marker.values);
  }
  std::vector<Cuts> cuts = cuts_of_rows(measured, cells.n_rows, rows, options, runtime);
  for (std::size_t marker = 0; marker < cells.markers.size(); ++marker) {
    if (cells.markers[marker].is_discrete())
      cuts.emplace(cuts.begin() + static_cast<std::ptrdiff_t>(marker));
  }
  return cuts;
}

BitPlanes pack_levels(const Cells& cells, const Rows& rows,
                      const std::function<LevelColumn(std::size_t)>& cut_marker,
                      LevelRules level_rules, Runtime& runtime) {
  const std::size_t n_markers = cells.markers.size();
  std::vector<Cuts> covariate_cuts;
  bool has_contexts = false;
  if (level_rules.nuisance_as_parents && !rows.empty()) {
    covariate_cuts = cuts_of_rows(cells.covariates, cells.n_rows, rows,
                                  {Discretization::kQuantile, kCovariateLevels, 0}, runtime);
    has_contexts = cells.stratum.count > 1 ||
                   std::adjacent_find(cells.baseline.begin(), cells.baseline.end(),
                                      std::not_equal_to<>()) != cells.baseline.end();
  }
  const auto column = [&](std::size_t index) {
    if (index >= n_markers) {
      const std::size_t covariate = index - n_markers;
      return covariate < covariate_cuts.size()
                 ? cut_column(cells.covariates[covariate], rows, covariate_cuts[covariate])
                 : context_column(cells, rows);
    }
    const Marker& marker = cells.markers[index];
    LevelColumn result = marker.is_discrete() ? coded_column(marker, rows) : cut_marker(index);
    apply_targets(cells, index, rows, level_rules.clamp_targets, result);
    return result;
  };
  const std::size_t n_variables = n_markers + covariate_cuts.size() + (has_contexts ? 1 : 0);
  return {rows.size(), n_markers, n_variables, column, runtime};
}

BitPlanes fixed_levels(const Cells& cells, const Rows& rows, const std::vector<Cuts>& cuts,
                       bool clamp_targets, Runtime& runtime) {
  const auto cut_marker = [&](std::size_t marker) {
    return cut_column(cells.markers[marker].values, rows, cuts[marker]);
  };
  return pack_levels(cells, rows, cut_marker, {clamp_targets, true}, runtime);
}

Rows without_outliers(const Cells& cells, const Rows& rows) {
  constexpr double kDeviations = 3.0;
  Eigen::Array<bool, Eigen::Dynamic, 1> is_outlier;
  is_outlier.setZero(eigen_index(rows.size()));
  for (const Marker& marker : cells.markers) {
    if (marker.is_discrete()) continue;
    std::vector<double> gathered = marker.in(rows);
    auto values = Eigen::ArrayXd::Map(gathered.data(), is_outlier.size());
    const auto n = static_cast<double>(values.size() - values.isNaN().count());
    const double mean = values.isNaN().select(0.0, values).sum() / n;
    values = values.isNaN().select(0.0, (values - mean).abs());
    is_outlier = is_outlier || values > kDeviations * std::sqrt(values.square().sum() / (n - 1.0));
  }
  Rows kept;
  for (Row place = 0; place < rows.size(); ++place) {
    if (!is_outlier(place)) kept.push_back(rows[place]);
  }
  return kept;
}

}  // namespace pdabc
