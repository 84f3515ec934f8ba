#include "core/dynamics/snapshots.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "core/stats/cross_products.h"
#include "core/stats/group_means.h"
#include "core/stats/linear_solvers.h"
#include "core/stats/ranks.h"

namespace pdabc::dynamics {
namespace {

// The ridge keeps copies of a node, and panels with few cells, from making the matrix singular.
Matrix partial_correlations(const Matrix& departures, Runtime& runtime) {
  const Index nodes = departures.cols();
  Matrix products =
      self_products(departures, in_order(static_cast<std::size_t>(departures.rows())), runtime);
  products.diagonal().setConstant(1.0 + static_cast<double>(nodes) /
                                            static_cast<double>(departures.rows()));
  const Matrix precision = inverse(products, runtime);
  const Vector scales = precision.diagonal().cwiseSqrt().cwiseInverse();
  Matrix partial = -(scales.asDiagonal() * precision * scales.asDiagonal());
  partial.diagonal().setZero();
  return partial;
}

// By the shoelace formula, with each series closed by a line from its end to its start.
void add_leads(const Matrix& means, const Matrix& variances, const IndicesIn& series,
               SnapshotLinks& links) {
  Matrix across(means.rows(), means.cols());
  Matrix centred = means;
  Matrix sums = Matrix::Zero(means.cols(), means.cols());
  Matrix scatter = sums;
  double n_series = 0.0;
  for (Index first = 0, last = 0; first < series.size(); first = last) {
    while (last < series.size() && series[last] == series[first]) ++last;
    const Index count = last - first;
    centred.middleRows(first, count).rowwise() -= means.middleRows(first, count).colwise().mean();
    for (Index k = 0; k < count; ++k) {
      across.row(first + k) =
          means.row(first + (k + 1) % count) - means.row(first + (k + count - 1) % count);
    }
    const Matrix area =
        centred.middleRows(first, count).transpose() * across.middleRows(first, count);
    sums += area;
    scatter += area.cwiseAbs2();
    n_series += 1.0;
  }
  scatter = (n_series * scatter - sums.cwiseAbs2()) / std::max(1.0, n_series - 1.0);
  // Sampling noise counts towards the spread, so that a flat course is not blown up.
  const Vector squares = (centred.cwiseAbs2() + variances).colwise().sum().cwiseMax(1e-100);
  const Vector scales = (squares / static_cast<double>(means.rows())).cwiseSqrt().cwiseInverse();
  const Matrix noise = variances.transpose() * across.cwiseAbs2();
  const Matrix units = scales * scales.transpose() / n_series;
  links.lead = sums.cwiseProduct(units);
  links.lead_error = scatter.cwiseMax(noise + noise.transpose()).cwiseSqrt().cwiseProduct(units);
}

}  // namespace

SnapshotLinks link_snapshots(const Snapshots& cells, Runtime& runtime) {
  const Index nodes = cells.values.cols();
  const auto places = in_order(static_cast<std::size_t>(cells.values.rows()));
  Matrix scores = cells.values;
  Matrix means(cells.series.size(), nodes);
  Matrix variances(means.rows(), nodes);
  for_each_index(runtime, nodes, [&](Index node) {
    auto own = scores.col(node);
    const Ranking ranking(
        places, [&](std::uint32_t cell) { return own[cell]; }, runtime);
    ranking.assign(normal_scores(ranking.size()), own.data());
    const GroupMeans frames(own, cells.frames.data(), cells.series.size());
    const GroupMeans samples(own, cells.samples.data(), cells.samples.maxCoeff() + 1);
    for (Index cell = 0; cell < own.size(); ++cell) {
      own[cell] = std::isnan(own[cell]) ? 0.0 : own[cell] - samples.means[cells.samples[cell]];
    }
    const double variance = own.squaredNorm() / frames.counts.sum();
    means.col(node) = frames.means;
    // A frame without readings is as uncertain as a mean can be.
    variances.col(node) =
        (frames.counts.array() > 0.0).select(variance / frames.counts.array(), 1.0);
    if (variance > 1e-20) own.normalize();
  });
  SnapshotLinks links;
  links.partial = partial_correlations(scores, runtime);
  add_leads(means, variances, cells.series, links);
  links.means = std::move(means);
  links.variances = std::move(variances);
  return links;
}

}  // namespace pdabc::dynamics
