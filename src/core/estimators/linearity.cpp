#include "core/estimators/linearity.h"

#include <cmath>
#include <map>

#include "core/estimators/gaussian_dag.h"
#include "core/estimators/transform_selector.h"
#include "core/sem/family_fit.h"
#include "core/sem/residual_correlations.h"
#include "core/stats/eigen_index.h"
#include "core/stats/linear_solvers.h"

// Measurement error, confounders, nonlinearity and cycles all leave a Gaussian DAG with many weak
// arcs, or with dependence that it cannot hold. Batch effects, and drugs whose action no level
// shows, leave unexplained shifts.

namespace pdabc {
namespace {

// Standard errors by which a statistic must exceed chance.
constexpr double kMisfitZScore = 5.0;
constexpr std::size_t kMaxDenseTestSize = 100;

// Conditions by markers: the difference from the baseline in shared strata, and its variance.
struct MeanDifferences {
  MeanDifferences(const Cells& cells, const PreprocessedData& data) {
    std::map<std::pair<std::size_t, std::size_t>, Eigen::Array2Xd> sums;
    for (std::size_t sample = 0; sample < data.samples.count(); ++sample) {
      auto& sum = sums.try_emplace({data.samples.condition[sample], data.samples.stratum[sample]},
                                   Eigen::Array2Xd::Zero(2, data.sample_means.cols()))
                      .first->second;
      const auto counts = data.sample_counts.row(eigen_index(sample)).array();
      sum.row(0) += counts;
      sum.row(1) += counts * data.sample_means.row(eigen_index(sample)).array();
    }
    Eigen::ArrayXXd weights =
        Eigen::ArrayXXd::Zero(eigen_index(cells.condition.count), data.sample_means.cols());
    shifts = weights;
    for (const auto& [labels, own] : sums) {
      const auto control = sums.find({cells.baseline[labels.first], labels.second});
      if (control == sums.end()) continue;
      const Eigen::Array2Xd& other = control->second;
      const Eigen::ArrayXXd weight = (own.row(0).inverse() + other.row(0).inverse()).inverse();
      weights.row(eigen_index(labels.first)) += weight;
      shifts.row(eigen_index(labels.first)).array() +=
          weight * (own.row(1) / own.row(0).max(1.0) - other.row(1) / other.row(0).max(1.0));
    }
    variances = (weights > 0.0).select(weights.inverse(), kNaN);
    shifts.array() *= variances.array();
  }

  Eigen::MatrixXd shifts;
  Eigen::MatrixXd variances;
};

// Error in a mediator leaves a weak arc beside the path through it, with that path's sign.
bool may_be_residual_dependence(const Eigen::MatrixXd& correlations, const Dag& dag, Arc arc,
                                const FamilyFit& fit) {
  constexpr double kMaxPartialCorrelation = 0.25;
  if (1.0 - 1.0 / fit.ratio_if_removed(arc.from) > std::pow(kMaxPartialCorrelation, 2))
    return false;
  return std::any_of(dag[arc.to].begin(), dag[arc.to].end(), [&](Node mediator) {
    return (contains(dag[mediator], arc.from) || contains(dag[arc.from], mediator)) &&
           correlations(arc.from, mediator) * fit.slope(mediator) / fit.slope(arc.from) > 1.0;
  });
}

bool has_strong_arcs(const PreprocessedData& data, const Dag& dag, const Dag& required) {
  constexpr double kMaxWeakFraction = 0.1;
  // An arc is weak if it would gain under 5 nats in 800 cells.
  const double min_log_ratio = 10.0 * (1.0 / data.n + 1.0 / 800.0);
  double arc_count = 0.0;
  double weak_count = 0.0;
  double residual_count = 0.0;
  for (Node marker = 0; marker < dag.size(); ++marker) {
    const FamilyFit fit(data.correlations, marker, dag[marker]);
    for (const Node parent : dag[marker]) {
      if (contains(required[marker], parent)) continue;
      if (std::log(fit.ratio_if_removed(parent)) < min_log_ratio) ++weak_count;
      if (may_be_residual_dependence(data.correlations, dag, {parent, marker}, fit))
        ++residual_count;
      ++arc_count;
    }
  }
  return weak_count <= std::max(1.0, kMaxWeakFraction * arc_count) &&
         residual_count <= kMaxWeakFraction * arc_count;
}

bool test_covariance_fit(const PreprocessedData& data, const Dag& dag, Runtime& runtime) {
  const auto size = static_cast<double>(dag.size());
  const LatentSem model = make_regression_sem(dag, data.correlations);
  const double degrees = 0.5 * size * (size - 1.0) - static_cast<double>(model.edges.size()) + 2.0;
  const double limit = degrees + kMisfitZScore * std::sqrt(2.0 * degrees);
  if (dag.size() > kMaxDenseTestSize) {
    const ResidualCorrelations residuals(model, data.correlations,
                                         Eigen::VectorXd::Zero(model.marker_count()), runtime);
    return data.n * residuals.sum_of_squares < limit;
  }
  // With few cells or exact copies the correlations are singular, and no misfit could show.
  const std::optional<Eigen::MatrixXd> factor = compute_cholesky_factor(data.correlations);
  if (data.n < 2.0 * size || !factor) return true;
  const double deviance = model.log_disturbance_variances.sum() -
                          factor->diagonal().array().square().max(kCopyRidge).log().sum();
  return deviance * (data.n - 0.5 * size) < limit;
}

bool test_mean_fit(const Cells& cells, const PreprocessedData& data, const Dag& dag,
                   const MeanDifferences& differences) {
  constexpr double kSlopeRelativeSd = 0.05;
  for (Node marker = 0; marker < dag.size(); ++marker) {
    const FamilyFit fit(data.correlations, marker, dag[marker]);
    for (std::size_t condition = 0; condition < cells.condition.count; ++condition) {
      if (cells.baseline[condition] == condition ||
          cells.effect(condition, marker) != Effect::kNone)
        continue;
      const auto shifts = differences.shifts.row(eigen_index(condition));
      double residual = shifts(marker);
      double variance = fit.residual() * differences.variances(eigen_index(condition), marker);
      for (const Node parent : dag[marker]) {
        const double input = fit.slope(parent) * shifts(parent);
        residual -= input;
        variance += std::pow(kSlopeRelativeSd * input, 2) + std::pow(shifts(parent), 2) / data.n;
      }
      // An unknown shift fails the test, unless the marker never varies.
      if (!(std::abs(residual) <= kMisfitZScore * std::sqrt(variance)) &&
          data.sample_counts.col(marker).sum() > 0.0)
        return false;
    }
  }
  return true;
}

}  // namespace

bool are_values_linear(const FitContext& context) {
  constexpr double kMinGainOverRanks = -0.02;
  const Cells& cells = context.problem.cells;
  const Rows pool = draw_pool(cells, Random(0), context.runtime);
  const TransformFit values = TransformSelector(cells, pool, context.runtime).fit(Scale::kValues);
  if (values.is_near_deterministic || values.log_likelihood_gain < kMinGainOverRanks)
    return values.is_near_deterministic;
  // A condition without a target may shift anything.
  Problem problem = context.problem;
  for (std::size_t condition = 0; condition < cells.condition.count; ++condition) {
    if (!cells.has_target(condition)) problem.cells.baseline[condition] = condition;
  }
  const PreprocessedData data =
      preprocess_cells(cells, pool, Scale::kValues, Random(0), context.runtime);
  const MeanDifferences differences(problem.cells, data);
  const Dag dag = find_gaussian_dag(context.with_problem(problem), data, differences.shifts,
                                    cells.markers.size(), SemOptions())
                      .best.dag;
  return has_strong_arcs(data, dag, problem.rules.required) &&
         test_covariance_fit(data, dag, context.runtime) &&
         test_mean_fit(problem.cells, data, dag, differences);
}

}  // namespace pdabc
