#include "core/sem/misfit.h"

#include <algorithm>
#include <cmath>

#include "core/sem/family_fit.h"

namespace pdabc {
namespace {

// The sum of squares of `residuals` that one slope on `predictor` per group explains, less its
// expectation by the sandwich variance.
template <typename GetGroup>
double compute_excess_squares(const Eigen::ArrayXd& residuals, const Eigen::ArrayXd& predictor,
                              std::size_t group_count, const GetGroup& get_group) {
  Eigen::Array3Xd sums = Eigen::Array3Xd::Zero(3, static_cast<Eigen::Index>(group_count));
  for (Row i = 0; i < residuals.size(); ++i) {
    const double product = residuals(i) * predictor(i);
    sums.col(static_cast<Eigen::Index>(get_group(i))) +=
        Eigen::Array3d(product, product * product, predictor(i) * predictor(i));
  }
  return ((sums.row(0).square() - sums.row(1)) / sums.row(2).max(1e-12)).sum();
}

double measure_marker_misfit(const PreprocessedData& data, const Eigen::ArrayXd& fitted,
                             const Eigen::ArrayXd& residuals) {
  Eigen::ArrayXd quadratic = fitted.square() - fitted.square().mean();
  quadratic -= fitted * (quadratic * fitted).sum() / (fitted.square().sum() + 1e-12);
  const Samples& samples = data.samples;
  const std::size_t condition_count =
      *std::max_element(samples.condition.begin(), samples.condition.end()) + 1;
  const double nonlinearity =
      compute_excess_squares(residuals, quadratic, 1, [](Row /*index*/) { return 0; });
  const double heterogeneity =
      condition_count == 1 ? 0.0
                           : compute_excess_squares(residuals, fitted, condition_count, [&](Row i) {
                               return samples.condition[samples.of_place[i]];
                             });
  return (nonlinearity + heterogeneity) / (residuals.square().sum() + 1e-12);
}

}  // namespace

double compute_effective_sample_size(const PreprocessedData& data, const Dag& linear,
                                     const SemOptions& options, Runtime& runtime) {
  const Dag neighbors = with_both_directions(linear);
  Eigen::ArrayXd misfits = Eigen::ArrayXd::Zero(data.correlations.cols());
  Eigen::ArrayXd explained = misfits;
  runtime.parallel_for(neighbors.size(), [&](std::size_t task, std::size_t /*worker*/) {
    const auto marker = static_cast<Node>(task);
    if (neighbors[marker].empty()) return;
    const FamilyFit fit(data.correlations, marker, neighbors[marker]);
    Eigen::ArrayXd fitted = Eigen::ArrayXd::Zero(data.residuals.rows());
    for (const Node other : neighbors[marker])
      fitted += fit.slope(other) * data.residuals.col(other).array();
    misfits(marker) =
        measure_marker_misfit(data, fitted, data.residuals.col(marker).array() - fitted);
    explained(marker) = 1.0 - fit.residual();
  });
  // Markers without neighbours say nothing of the fit.
  const double count = std::max(1.0, static_cast<double>((explained > 0.0).count()));
  const double misfit = std::max(misfits.sum(), 0.0) / count * explained.sum() / count;
  return 1.0 / (1.0 / data.n + options.misfit_weight * std::sqrt(misfit));
}

}  // namespace pdabc
