#include <doctest/doctest.h>

#include "core/sem/blocks.h"
#include "core/stats/matrices.h"
#include "sem_reference.h"

namespace pdabc::reference {
namespace {

using doctest::Approx;
using Eigen::Index;

constexpr std::uint64_t kSeedCount = 20;

// Seven markers, two factors, the cycle 1 -> 2 -> 3 -> 1 and one bidirected edge.
LatentSem make_cyclic_model(Random& random) {
  return make_random_model(7, 2, {{0, 1}, {1, 2}, {2, 3}, {3, 1}, {2, 4}, {5, 6}, {4, 5, true}},
                           random);
}

// `index` counts parameters in the order of FisherScoring::Derivatives.
LatentSem shift_parameter(LatentSem model, Index index, double step) {
  std::vector<double*> parameters;
  for (Edge& edge : model.edges) parameters.push_back(&edge.value);
  for (Index i = 0; i < model.marker_count(); ++i)
    parameters.push_back(&model.log_disturbance_variances(i));
  for (Index i = 0; i < model.marker_count(); ++i)
    parameters.push_back(&model.log_measurement_variances(i));
  for (Index i = 0; i < model.loadings.size(); ++i) parameters.push_back(&model.loadings(i));
  *parameters.at(static_cast<std::size_t>(index)) += step;
  return model;
}

std::pair<Subproblem, LatentSem> extract_block(const LatentSem& model,
                                               const SufficientStatistics& data,
                                               const Parents& members) {
  const auto size = static_cast<std::size_t>(model.marker_count());
  Subproblem panel;
  panel.statistics = data;
  panel.markers = in_order(size);
  panel.options = &kOptions;
  panel.penalties = {SparseArcTable<double>(size), SparseArcTable<double>(size), Dag(size), size};
  return extract_subproblem(panel, {members, members}, model, TotalEffects(model));
}

TEST_CASE("SEM likelihood equals the dense Gaussian formula") {
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const SufficientStatistics data =
        make_population_statistics(make_cyclic_model(random), 500, 0.05);
    const LatentSem model = make_cyclic_model(random);
    const double expected = compute_negative_log_likelihood(compute_covariance(model), data);
    CHECK(evaluate_likelihood(model, data) == Approx(expected).epsilon(1e-10));
  }
}

TEST_CASE("SEM deviance is twice the likelihood ratio against the saturated model") {
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const SufficientStatistics data =
        make_population_statistics(make_cyclic_model(random), 500, 0.05);
    const LatentSem model = make_cyclic_model(random);
    Eigen::MatrixXd saturated = data.covariance;
    saturated.diagonal() -= data.known_noise;
    const double expected = 2.0 * data.sample_size *
                            (compute_negative_log_likelihood(compute_covariance(model), data) -
                             compute_negative_log_likelihood(saturated, data));
    CHECK(FisherScoring(data, kOptions).compute_deviance(model) == Approx(expected).epsilon(1e-6));
  }
}

TEST_CASE("SEM cost is infinite for a cycle with gain above 1") {
  Random random(1);
  LatentSem model = make_cyclic_model(random);
  const SufficientStatistics data = make_population_statistics(model, 500);
  for (Edge& edge : model.edges) edge.value = edge.is_bidirected ? 0.0 : 1.1;
  CHECK(FisherScoring(data, kOptions).evaluate(model) == kInfinity);
}

TEST_CASE("SEM gradient equals central differences of the cost") {
  constexpr double kStep = 1e-5;
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    Random random(seed);
    const SufficientStatistics data =
        make_population_statistics(make_cyclic_model(random), 50, 0.05);
    const LatentSem model = make_cyclic_model(random);
    FisherScoring fit(data, kOptions);
    const Eigen::VectorXd gradient = fit.compute_derivatives(model).gradient;
    REQUIRE(gradient.size() == 35);
    for (Index index = 0; index < gradient.size(); ++index) {
      INFO("seed ", seed, ", parameter ", index);
      const double difference = fit.evaluate(shift_parameter(model, index, kStep)) -
                                fit.evaluate(shift_parameter(model, index, -kStep));
      CHECK(gradient(index) == Approx(difference / (2 * kStep)).epsilon(1e-6));
    }
  }
}

TEST_CASE("SEM information equals second differences of the likelihood at the true parameters") {
  constexpr double kStep = 1e-4;
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    Random random(seed);
    const LatentSem model = make_cyclic_model(random);
    SufficientStatistics data = make_population_statistics(model, 0, 0.05);
    const Eigen::MatrixXd prior =
        FisherScoring(data, kOptions).compute_derivatives(model).information;
    data.sample_size = 100;
    const Eigen::MatrixXd information =
        FisherScoring(data, kOptions).compute_derivatives(model).information;
    REQUIRE(information.rows() == 35);
    for (Index row = 0; row < information.rows(); ++row) {
      for (Index column = 0; column <= row; ++column) {
        INFO("seed ", seed, ", row ", row, ", column ", column);
        const auto evaluate_at = [&](double row_step, double column_step) {
          return evaluate_likelihood(
              shift_parameter(shift_parameter(model, row, row_step), column, column_step), data);
        };
        const double difference = evaluate_at(kStep, kStep) - evaluate_at(kStep, -kStep) -
                                  evaluate_at(-kStep, kStep) + evaluate_at(-kStep, -kStep);
        CHECK((information(row, column) - prior(row, column)) / data.sample_size ==
              Approx(difference / (4 * kStep * kStep)).epsilon(1e-5));
      }
    }
  }
}

TEST_CASE("SEM Fisher scoring from zero coefficients reaches the cost of the true parameters") {
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const std::vector<Edge> edges{{0, 1}, {1, 2}, {1, 3}, {3, 4}, {2, 4, true}};
    const LatentSem truth = make_random_model(5, 0, edges, random);
    const SufficientStatistics data = make_population_statistics(truth, 800);
    LatentSem model = make_random_model(5, 0, edges, random);
    for (Edge& edge : model.edges) edge.value = 0.0;
    FisherScoring fit(data, kOptions);
    const double true_cost = fit.evaluate(truth);
    REQUIRE(fit.evaluate(model) > true_cost + 10.0);
    // The tolerance covers the stopping rule.
    CHECK(fit.minimize(model, 100) < true_cost + 0.2);
  }
}

TEST_CASE(
    "SEM quadratic approximation matches a refit after adding, removing or swapping an edge") {
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    for (const bool is_bidirected : {false, true}) {
      INFO("seed ", seed, ", is_bidirected ", is_bidirected);
      Random random(seed);
      // The approximation is local, so both edges are weak. Marker 1 has enough neighbours to
      // identify its measurement variance, without which the cost is not quadratic in `removed`.
      const Edge added{0, 4, is_bidirected, 0.03};
      const Edge removed{1, 5, false, 0.015};
      LatentSem model = make_random_model(6, 0, {{0, 1}, {1, 2}, {1, 3}, {3, 4}}, random);
      model.set(removed);
      model.set(added);
      const SufficientStatistics data = make_population_statistics(model, 1e5);
      model.erase(added.from, added.to);
      FisherScoring fit(data, kOptions);
      const double cost = fit.minimize(model, 100);
      const QuadraticApproximation approximation = fit.approximate(model);

      const auto check_move = [&](const Edge* removed_edge, const Edge* added_edge) {
        const QuadraticApproximation::Outcome outcome =
            approximation.estimate_swap_gain(model, removed_edge, added_edge);
        LatentSem refitted = model;
        if (removed_edge != nullptr) refitted.erase(removed_edge->from, removed_edge->to);
        if (added_edge != nullptr)
          refitted.set({added_edge->from, added_edge->to, added_edge->is_bidirected, 0.0});
        const double gain = cost - fit.minimize(refitted, 100);
        CHECK(std::abs(gain) > 2.0);
        CHECK(outcome.gain == Approx(gain).epsilon(0.1));
        if (added_edge != nullptr)
          CHECK(outcome.value == Approx(refitted.edges.back().value).epsilon(0.2).scale(0));
      };
      const Edge* fitted_edge = model.find(removed.from, removed.to);
      check_move(nullptr, &added);
      check_move(fitted_edge, nullptr);
      check_move(fitted_edge, &added);
    }
  }
}

TEST_CASE("SEM block likelihood is the whole model's marginal likelihood after an edge changes") {
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    const SufficientStatistics data =
        make_population_statistics(make_cyclic_model(random), 500, 0.05);
    LatentSem model = make_cyclic_model(random);
    // The block cuts the cycle and the bidirected edge.
    const Parents members{1, 2, 4, 6};
    auto [block, part] = extract_block(model, data, members);
    part.set({0, 2, false, 0.3});
    merge_subproblem(block.markers, part, model);
    REQUIRE(model.find(1, 4) != nullptr);
    const double expected = compute_negative_log_likelihood(
        submatrix(compute_covariance(model), members), block.statistics);
    CHECK(evaluate_likelihood(part, block.statistics) == Approx(expected).epsilon(1e-9));
  }
}

// Without measurement error and factors, the likelihood factorises over nodes, so a block that
// contains the parents of the changed node is exact.
TEST_CASE("SEM block cost difference equals the whole model's") {
  const std::vector<Edge> edges{{0, 1}, {0, 2}, {1, 3}, {2, 3}, {3, 4}, {4, 5}, {3, 6}};
  for (std::uint64_t seed = 0; seed < kSeedCount; ++seed) {
    CAPTURE(seed);
    Random random(seed);
    LatentSem model = make_random_model(7, 0, edges, random);
    model.log_measurement_variances.setConstant(-25.0);
    const SufficientStatistics data = make_population_statistics(model, 500);
    auto [block, part] = extract_block(model, data, {1, 2, 3, 5});
    FisherScoring block_fit(block.statistics, kOptions);
    FisherScoring whole_fit(data, kOptions);
    const double block_cost = block_fit.evaluate(part);
    const double whole_cost = whole_fit.evaluate(model);
    part.erase(0, 2);
    merge_subproblem(block.markers, part, model);
    const double expected = whole_fit.evaluate(model) - whole_cost;
    CHECK(expected > 5.0);
    CHECK(block_fit.evaluate(part) - block_cost == Approx(expected).epsilon(1e-7));
  }
}

}  // namespace
}  // namespace pdabc::reference
