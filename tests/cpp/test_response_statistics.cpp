#include <doctest/doctest.h>

#include <Eigen/Cholesky>
#include <cmath>

#include "core/runtime/random.h"
#include "core/stats/hypothesis_tests.h"
#include "core/stats/numbers.h"
#include "core/stats/two_way_model.h"

namespace pdabc {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

// Either factor may be the one with more levels, which the model absorbs.
TEST_CASE("TwoWayModel equals weighted least squares on an unbalanced design") {
  Random random(1);
  for (const std::uint32_t second_count : {1U, 3U, 7U}) {
    CAPTURE(second_count);
    constexpr std::uint32_t kFirstCount = 4;
    constexpr std::uint32_t kRowCount = 37;
    TwoWayModel::Levels first;
    TwoWayModel::Levels second;
    VectorXd weights(kRowCount);
    VectorXd values(kRowCount);
    MatrixXd design = MatrixXd::Zero(kRowCount, kFirstCount + second_count - 1);
    for (std::uint32_t i = 0; i < kRowCount; ++i) {
      first.push_back(i % kFirstCount);
      second.push_back(i % second_count);
      weights(i) = i == 5 ? 0.0 : std::exp(random.normal());
      values(i) = random.normal();
      design(i, first[i]) = 1.0;
      if (second[i] > 0) design(i, kFirstCount + second[i] - 1) = 1.0;
    }
    const MatrixXd weighted = design.transpose() * weights.asDiagonal();
    const MatrixXd covariance =
        weighted.lazyProduct(design).ldlt().solve(MatrixXd::Identity(design.cols(), design.cols()));
    const VectorXd expected = covariance * (weighted * values);
    VectorXd residuals = values - design * expected;
    residuals(5) = 0.0;

    const TwoWayModel model(first, second, weights);
    const TwoWayModel::Fit fit = model.fit(values);
    CHECK(fit.residuals.isApprox(residuals));
    CHECK(model.get_residual_degrees_of_freedom() == kRowCount - kFirstCount - second_count);
    for (std::uint32_t level = 1; level < kFirstCount; ++level) {
      CHECK(fit.first_effects(level) - fit.first_effects(0) ==
            doctest::Approx(expected(level) - expected(0)));
      CHECK(model.compute_contrast_variance(level, 0) ==
            doctest::Approx(covariance(level, level) + covariance(0, 0) -
                            2.0 * covariance(level, 0)));
    }
  }
}

TEST_CASE("TwoWayModel compares only levels that shared blocks connect") {
  const TwoWayModel model({0, 1, 1, 2, 3, 4}, {0, 0, 1, 1, 2, 0},
                          (VectorXd(6) << 1, 1, 1, 1, 1, 0).finished());
  CHECK(model.compute_contrast_variance(2, 0) == doctest::Approx(4.0));
  CHECK(std::isnan(model.compute_contrast_variance(3, 0)));
  CHECK(std::isnan(model.compute_contrast_variance(4, 0)));
  CHECK(model.get_residual_degrees_of_freedom() == 0.0);
}

TEST_CASE("moderate_variances pools equal variances, unless their errors are correlated") {
  const VectorXd variances = VectorXd::Constant(40, 3.0);
  const VectorXd degrees = VectorXd::Constant(40, 2.0);
  const ModeratedVariances independent = moderate_variances(variances, degrees, 0.0);
  CHECK(independent.variances.isApprox(variances, 1e-6));
  CHECK(independent.degrees_of_freedom.minCoeff() > 20.0);
  CHECK(moderate_variances(variances, degrees, 1.0).degrees_of_freedom.maxCoeff() < 3.0);
}

TEST_CASE("moderate_variances keeps unrelated variances apart, and fills in unknown ones") {
  const VectorXd variances = (VectorXd(5) << 1e-6, 1e-2, 1e2, 1e6, 0.0).finished();
  const VectorXd degrees = (VectorXd(5) << 10, 10, 10, 10, 0).finished();
  const ModeratedVariances moderated = moderate_variances(variances, degrees, 0.0);
  CHECK(moderated.variances.cwiseQuotient(variances).head(4).isApproxToConstant(1.0, 0.1));
  CHECK(moderated.variances(4) > 0.0);
  CHECK(moderated.degrees_of_freedom(4) < 2.0);
}

TEST_CASE("t tests and the Benjamini-Hochberg adjustment match closed forms") {
  CHECK(compute_t_test_p_value(-1.0, 1.0) == doctest::Approx(0.5));
  CHECK(compute_t_test_p_value(2.0, 2.0) == doctest::Approx(1.0 - 2.0 / std::sqrt(6.0)));
  const MatrixXd adjusted =
      adjust_benjamini_hochberg((MatrixXd(4, 1) << 0.04, 0.01, 0.03, kNaN).finished());
  CHECK(adjusted.topRows(3).isApprox(Eigen::Vector3d(0.04, 0.03, 0.04)));
  CHECK(std::isnan(adjusted(3)));
}

}  // namespace
}  // namespace pdabc
