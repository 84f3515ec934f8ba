#include "core/sem/pervasive_factors.h"

#include <cmath>

#include "core/sem/neighbor_selection.h"
#include "core/stats/cross_products.h"

namespace pdabc {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// The inverse of the correlations, approximated by each marker's regression on a few neighbours.
class SparsePrecision {
 public:
  SparsePrecision(const MatrixXd& correlations, double sample_size, Runtime& runtime)
      : rows_(static_cast<std::size_t>(correlations.cols())), diagonal_(correlations.cols()) {
    runtime.parallel_for(rows_.size(), [&](std::size_t task, std::size_t /*worker*/) {
      const auto marker = static_cast<Node>(task);
      Regression fit;
      for (const Node other : select_neighbors(correlations, sample_size, marker, fit))
        rows_[marker].emplace_back(other, fit.slope(other));
      diagonal_(marker) = 1.0 / fit.residual();
    });
  }

  const VectorXd& get_diagonal() const { return diagonal_; }
  VectorXd multiply(const VectorXd& values) const {
    VectorXd result = values;
    for (Node marker = 0; marker < rows_.size(); ++marker) {
      for (const auto& [other, slope] : rows_[marker]) result(marker) -= slope * values(other);
    }
    return result.cwiseProduct(diagonal_);
  }

 private:
  std::vector<std::vector<std::pair<Node, double>>> rows_;
  VectorXd diagonal_;
};

// A weighted sum of the markers with variance 1, and its correlation with each.
struct Factor {
  VectorXd weights;
  VectorXd loadings;
};

template <typename ComputeWeights>
void run_power_iteration(const MatrixXd& correlations, const ComputeWeights& compute_weights,
                         Factor& factor, const Runtime& runtime) {
  for (std::size_t step = 0; step < 12; ++step) {
    runtime.checkpoint();
    factor.weights = compute_weights(factor.loadings);
    factor.loadings.noalias() = correlations * factor.weights;
    const double sd = std::sqrt(factor.weights.dot(factor.loadings));
    factor.weights /= sd;
    factor.loadings /= sd;
  }
}

// Writes the correlations given the factor to `partial`, which may be `correlations`. Returns the
// scale that restored each marker's variance to 1.
VectorXd partial_out_factor(const Factor& factor, const MatrixXd& correlations, MatrixXd& partial,
                            Runtime& runtime) {
  return to_correlations(correlations - factor.loadings.lazyProduct(factor.loadings.transpose()),
                         partial, runtime);
}

}  // namespace

std::size_t regress_out_latent_factors(PreprocessedData& data, std::size_t linked_count,
                                       const SemOptions& options, Runtime& runtime) {
  MatrixXd& correlations = data.correlations;
  const Eigen::Index size = correlations.cols();
  // The upper edge of the Marchenko-Pastur distribution.
  const double noise_eigenvalue = std::pow(1.0 + std::sqrt(static_cast<double>(size) / data.n), 2);
  MatrixXd partial;
  std::size_t factor_count = 0;
  for (; factor_count < 2 * options.max_factor_count; ++factor_count) {
    Factor factor{{}, VectorXd::LinSpaced(size, 0.5, 1.5)};
    run_power_iteration(
        correlations, [](const VectorXd& loadings) { return loadings; }, factor, runtime);
    // The first principal component mixes a factor with what the edges transmit. Neighbours that
    // are selected without it separate the two.
    VectorXd scales = partial_out_factor(factor, correlations, partial, runtime);
    const SparsePrecision precision(partial, data.n, runtime);
    const auto apply_precision = [&](const VectorXd& loadings) -> VectorXd {
      return precision.multiply(loadings.cwiseProduct(scales));
    };
    run_power_iteration(
        correlations,
        [&](const VectorXd& loadings) -> VectorXd {
          return apply_precision(loadings).cwiseProduct(scales);
        },
        factor, runtime);
    // Each marker's squared loading given its neighbours, over its residual variance.
    const Eigen::ArrayXd signals =
        apply_precision(factor.loadings).array().square() / precision.get_diagonal().array();
    // The markers that carry the factor: their participation ratio, or if a few bright ones
    // dominate it, a third of those with a significant loading.
    const double significant_count =
        (0.5 * data.n * signals > options.edge_penalty).cast<double>().sum();
    const double loaded_count =
        std::max(std::pow(signals.sum(), 2) / signals.square().sum(), significant_count / 3.0);
    if (!(signals.sum() > 3.0 * noise_eigenvalue) ||
        loaded_count < options.pervasive_fraction * static_cast<double>(linked_count))
      break;

    // The score has error. Subtracting all of it would correlate its largest terms negatively with
    // every other marker, so only the factor's own covariance is removed.
    const double error_sd = 1.0 / std::sqrt(1.0 + signals.sum());
    const Factor shrunken{{}, factor.loadings * std::sqrt(1.0 - error_sd * error_sd)};
    scales = partial_out_factor(shrunken, correlations, correlations, runtime);
    const VectorXd scores = data.residuals * factor.weights;
    for (Eigen::Index marker = 0; marker < size; ++marker) {
      auto residuals = data.residuals.col(marker);
      if (residuals.isZero()) continue;  // A constant marker.
      residuals =
          scales(marker) * (residuals - (1.0 - error_sd) * factor.loadings(marker) * scores);
    }
    data.known_noise = (data.known_noise.array() * scales.array().square())
                           .min(data.known_noise.array().max(kMinCountingNoiseFraction));
  }
  return factor_count;
}

}  // namespace pdabc
