#include "core/data/completed_cells.h"

#include <algorithm>
#include <cmath>

#include "core/data/moments.h"
#include "core/stats/eigen_index.h"
#include "core/stats/group_means.h"
#include "core/stats/linear_solvers.h"

namespace pdabc {
namespace {

using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

constexpr std::size_t kRounds = 40;
constexpr std::size_t kGapsPerTask = 256;

// The cells with their covariates as further markers, and no targets.
Cells joined(Cells cells) {
  for (const double* covariate : cells.covariates) cells.markers.push_back({covariate, nullptr, 0});
  cells.covariates.clear();
  cells.effects.assign(cells.condition.count * cells.markers.size(), Effect::kNone);
  return cells;
}

}  // namespace

CompletedCells::CompletedCells(const Cells& cells, const Rows& rows, const Random& random,
                               Runtime& runtime)
    : cells_(cells), filled_(cells.markers.size()), overlap_(cells.markers.size(), 1.0) {
  find_gaps(rows);
  for (std::size_t round = 0; round < kRounds && !gaps_.empty(); ++round) {
    redraw(rows, round == 0, random.stream(round), runtime);
  }
}

void CompletedCells::find_gaps(const Rows& rows) {
  std::vector<std::size_t> incomplete;
  for (std::size_t marker = 0; marker < filled_.size(); ++marker) {
    const double*& values = cells_.markers[marker].values;
    if (std::none_of(rows.begin(), rows.end(), [&](Row row) { return std::isnan(values[row]); })) {
      continue;
    }
    filled_[marker].assign(values, values + cells_.n_rows);
    values = filled_[marker].data();
    incomplete.push_back(marker);
  }
  if (incomplete.empty()) return;

  ArcTable<double> both_missing(filled_.size());
  for (Row place = 0; place < rows.size(); ++place) {
    Gap gap{place, {}};
    for (const std::size_t marker : incomplete) {
      if (std::isnan(filled_[marker][rows[place]])) gap.markers.push_back(marker);
    }
    for (const std::size_t a : gap.markers) {
      for (const std::size_t b : gap.markers) both_missing(a, b) += 1.0;
    }
    if (!gap.markers.empty()) gaps_.push_back(gap);
  }
  for (Node b = 0; b < filled_.size(); ++b) {
    for (Node a = 0; a < filled_.size(); ++a) {
      const double either = both_missing(a, a) + both_missing(b, b) - both_missing(a, b);
      if (either > 0.0) overlap_.at(a, b) = 1.0 - either / static_cast<double>(rows.size());
    }
  }
}

// The first round only puts each context's mean in the gaps.
void CompletedCells::redraw(const Rows& rows, bool independent, const Random& random,
                            Runtime& runtime) {
  const Cells all = joined(cells_);
  const Groups contexts(all, rows, Groups::kContexts);
  MatrixXd means(eigen_index(all.markers.size()), eigen_index(contexts.count()));
  for (std::size_t marker = 0; marker < all.markers.size(); ++marker) {
    const std::vector<double> values = all.markers[marker].in(rows);
    const auto column = VectorXd::Map(values.data(), eigen_index(rows.size()));
    means.row(eigen_index(marker)) =
        GroupMeans(column, contexts.of_place.data(), means.cols()).means;
  }
  if (independent) {
    for (const Gap& gap : gaps_) {
      for (const std::size_t marker : gap.markers) {
        filled_[marker][rows[gap.place]] = means(eigen_index(marker), contexts.of_place[gap.place]);
      }
    }
    return;
  }

  const Index width = means.rows();
  const Correlations data = compute_moments(all, rows, runtime).sets.front();
  const VectorXd scale = Eigen::Map<const VectorXd>(data.variances.data(), width).cwiseSqrt();
  const MatrixXd identity = MatrixXd::Identity(width, width);
  const MatrixXd precision = inverse(
      Eigen::Map<const MatrixXd>(data.matrix.data(), width, width) + 1e-12 * identity, runtime);

  const std::size_t n_tasks = (gaps_.size() + kGapsPerTask - 1) / kGapsPerTask;
  runtime.parallel_for(n_tasks, [&](std::size_t task, std::size_t /*worker*/) {
    Random noise = random.stream(task);
    VectorXd cell(width);
    for (std::size_t g = task * kGapsPerTask; g < std::min(gaps_.size(), (task + 1) * kGapsPerTask);
         ++g) {
      runtime.checkpoint();
      const Row row = rows[gaps_[g].place];
      const std::vector<std::size_t>& missing = gaps_[g].markers;
      const auto mean = means.col(contexts.of_place[gaps_[g].place]);
      for (Index j = 0; j < width; ++j) {
        cell(j) = (all.markers[static_cast<std::size_t>(j)].values[row] - mean(j)) / scale(j);
      }
      for (const std::size_t marker : missing) cell(eigen_index(marker)) = 0.0;

      MatrixXd block(eigen_index(missing.size()), eigen_index(missing.size()));
      VectorXd draw(block.rows());
      for (std::size_t a = 0; a < missing.size(); ++a) {
        const auto column = precision.col(eigen_index(missing[a]));
        draw(eigen_index(a)) = -column.dot(cell);
        for (std::size_t b = 0; b < missing.size(); ++b) {
          block(eigen_index(b), eigen_index(a)) = column(eigen_index(missing[b]));
        }
      }
      const std::optional<MatrixXd> factor = compute_cholesky_factor(block);
      if (!factor) continue;
      factor->triangularView<Eigen::Lower>().solveInPlace(draw);
      for (Index a = 0; a < draw.size(); ++a) draw(a) += noise.normal();
      factor->transpose().triangularView<Eigen::Upper>().solveInPlace(draw);
      for (std::size_t a = 0; a < missing.size(); ++a) {
        const Index marker = eigen_index(missing[a]);
        filled_[missing[a]][row] = mean(marker) + scale(marker) * draw(eigen_index(a));
      }
    }
  });
}

void charge_for_gaps(const SparseArcTable<double>& overlaps, double price,
                     SparseArcTable<double>& costs) {
  overlaps.for_each([&](Arc arc, double share) {
    const double overlap = std::max(share, 1e-9);
    costs.at(arc.from, arc.to) += price * 2.0 * (1.0 - overlap) / overlap;
  });
}

}  // namespace pdabc
