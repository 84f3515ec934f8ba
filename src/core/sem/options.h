#pragma once

#include <cstddef>

namespace pdabc {

// The tuning constants of the SEM estimator. A nat is a unit of natural log-likelihood. Markers
// are standardised, and "SD" is the standard deviation of cells within a sample. The response scale
// is the root mean square of the study's significant shifts. `make generate` copies each field and
// its comment to ?pdabc_methods.
struct SemOptions {
  // Tempering: weight of the root misfit in the inverse effective sample size. Unitless.
  double misfit_weight = 0.012;
  // Ratio of the deviance to what the penalty allows, from which it divides that sample size.
  double min_overdispersion = 1.25;
  // Limit of that divisor. A larger deviance comes from a constraint or from a poor local optimum.
  double max_overdispersion = 3.0;

  // Minimum penalty of a directed edge or a loading on a state factor, in nats.
  double edge_penalty = 4.0;
  // Excess of the penalty over the expected largest gain among independent pairs, in nats.
  double multiple_testing_margin = 3.0;
  // Polya prior: reduction of the penalty of a marker's k-th child, in multiples of log(k) nats.
  double hub_weight = 0.5;
  // Additional penalty of a bidirected edge, in nats.
  double bidirected_penalty = 2.5;
  // Reduction of that for a weak edge in a triangle, which one confounder explains, in nats.
  double triangle_discount = 3.0;
  // Additional penalty of an edge out of a target whose agent moved no marker, in nats.
  double inactive_target_penalty = 1.2;
  // Additional penalty of an edge that interventions on both its ends refute, in nats.
  double refutation_penalty = 4.0;
  // Penalty of two uncorrelated causes of a marker that the model joins by cancelling paths, in
  // nats per log of the precision of that correlation.
  double cancellation_penalty = 8.0;
  // Coefficient below which an edge may stand in for a confounder, and above which for a neighbour.
  double weak_coefficient = 0.42;
  // Loading that the size factor must exceed on four markers, in SD.
  double min_size_loading = 0.15;
  // Maximum number of latent factors. Twice as many may be regressed out of a wide panel.
  std::size_t max_factor_count = 4;
  // Markers up to which the whole model is evaluated with dense matrices.
  std::size_t max_dense_size = 100;
  // Above that, the fraction of markers on which a factor must load to be regressed out first.
  double pervasive_fraction = 0.25;

  // Prior mean of the log disturbance variances.
  double log_disturbance_mean = -1.0;
  // Prior mean of the log measurement variances.
  double log_measurement_mean = -2.5;
  // Prior standard deviation of both.
  double log_variance_sd = 0.9;
  // Degrees of freedom of that prior.
  double log_variance_degrees_of_freedom = 20.0;
  // Prior standard deviation of the size loadings about their mean, in SD.
  double size_loading_sd = 0.15;

  // Minimum shift of a target's activity under an effective agent, in response scales.
  double intervention_magnitude = 1.5;
  // Standard deviation of that shift, as a fraction of it.
  double magnitude_relative_sd = 0.6;
  // Standard deviation of an edge's slope between conditions, as a fraction of that between cells.
  double slope_relative_sd = 0.4;
  // Prior probability that an agent moves a marker through a direct arc with a free slope.
  double direct_probability = 0.02;
  // Probability that a target's children follow its measured level, if that moved as declared.
  double level_probability = 0.5;

  // Correlation of a magnitude with a value at which the gain equals an edge's penalty.
  double min_nonlinear_correlation = 0.14;
  // Standard deviation of a correlation between conditions, beyond sampling, that is no edge.
  double condition_correlation_sd = 0.035;
  // Largest fraction of a mass channel's counts that spills into a neighbouring mass.
  double max_spillover = 0.05;

  // Standard errors from which a shift counts as nominally non-zero.
  double nominal_z_score = 2.0;
  // Fraction of a response that a parent or another target must transmit to explain it.
  double mediated_fraction = 0.4;
  // Pseudo-count of confirmed links in the fraction of tested links that held.
  double confirmed_pseudo_count = 4.0;
  // Probability of selection from which an intervention resolves an arc.
  double min_resolved_probability = 0.7;
  // Margin over the reverse edge from which an agent further upstream resolves an edge, in nats.
  double path_margin = 2.0;
  // Margin over the reverse edge from which dependence alone resolves a direction, in nats.
  double pattern_margin = 10.0;

  // The remaining options change how the objective is optimised, never what it is.

  // Independent searches of the SEM.
  std::size_t search_count = 3;
  // Markers up to which the whole panel is one block.
  std::size_t max_single_block_size = 22;
  // Markers per block above that.
  std::size_t block_size = 14;
  // Markers above which the colonies search screened candidate pairs only.
  std::size_t max_unscreened_size = 32;
  // Values (cells times markers) above which the covariance is taken from a subsample.
  std::size_t max_value_count = 24'000'000;
  // Maximum passes over all blocks.
  std::size_t max_sweep_count = 4;
  // Maximum number of edges that one search perturbs, per marker.
  std::size_t max_perturbation_count = 5;
  // A later search is abandoned if it starts above the first by this multiple of what the first
  // gained from perturbations.
  double abandonment_factor = 2.0;
  // Approximate loss below which a move is refitted, in nats.
  double pruning_margin = 4.0;
  // Factor by which refitting all parameters may multiply the gain of an added edge.
  double refit_gain_factor = 4.0;
  // Smallest decrease of the objective that counts as an improvement, in nats.
  double min_improvement = 0.2;
  // Parents per marker, on average, above which a graph is too dense for single-edge moves to find.
  double max_sparse_in_degree = 3.0;
};

}  // namespace pdabc
