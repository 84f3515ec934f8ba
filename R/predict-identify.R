#' Nominate the target of an unknown compound
#'
#' Compares an agent's response with what acting on each candidate would do: according to the
#' network, and according to the fit's other agents with that target. Give the compound to [pdabc()]
#' with `target = NA`, or leave it out of `targets`.
#'
#' The candidates are the markers and the declared targets of other agents, measured or not. They
#' have equal priors, and the answer "none of these" has a prior probability of 0.2. That answer
#' stands for responses in any pattern, and it is certain if no marker responds. The response is the
#' mean over contexts at the highest dose. The compound may be weaker or stronger than the known
#' agents, and is expected to show in its target's level as they do.
#'
#' Targets along one pathway are hard to tell apart, and markers' errors are taken as independent.
#' So on real data the first candidate is often a neighbour of the true target, with too high a
#' probability: read it as a hypothesis about the pathway. A panel of over 100 markers is screened
#' to the 100 that respond most, or whose neighbours in the network do.
#'
#' @param fit A result of [pdabc()] under the default method, or a list of them from `by`.
#' @param agent The name of one agent of the fit, a string.
#' @return A data frame with one row per candidate, best first: the `target` (`NA` for none of
#'   these), its `probability`, its more likely `effect`, and the known `similar_agent` if its
#'   response fits better than the network's prediction. For a list of fits it begins with `group`.
#'   [plot_predictions] draws it.
#' @examples
#' sim <- simulate_signalling(markers = 8, cells = 300, inhibitors = 5, activators = 0, seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets[-1, ], reference = "control", seed = 1)
#' head(identify_targets(fit, sim$targets$condition[1]))
#' @export
identify_targets <- function(fit, agent) {
  if (is_network_list(fit)) {
    return(stack_groups(lapply(fit, identify_targets, agent)))
  }
  get_fit_model(fit, "fit")
  get_controlled_experiment(fit)
  measurements <- tabulate_measurements(fit)
  agents <- unique(measurements$agents$agent)
  if (missing(agent) || !is_string(agent)) {
    abort("{.arg agent} must be the name of one agent, such as {.val {agents[1]}}.")
  }
  check_known(agent, agents, "agent", "agent")
  profile <- compute_agent_profile(measurements, agent)
  if (is.null(profile)) {
    abort("The agent {.val {agent}} was measured only in combinations.")
  }
  others <- subset_measurements(measurements, which(measurements$rows$agent != agent))
  predictor <- new_predictor(fit, "fit", others)
  declared <- measurements$agents$effect[measurements$agents$agent == agent]
  hypotheses <- rbind(
    score_network_hypotheses(predictor, profile, declared), score_known_agents(predictor, profile)
  )
  if (!any(measurements$rows$is_active[measurements$rows$agent == agent])) {
    hypotheses$log_likelihood <- -Inf
  }
  structure(tabulate_candidates(hypotheses, score_unexplained(profile)),
    class = c("pdabc_target_candidates", "data.frame")
  )
}

none_prior_probability <- 0.2
max_candidate_count <- 100
candidate_draw_count <- 40
# The probability that a marker responds in a way that the hypothesis does not explain.
outlier_probability <- 0.03
# Relative sizes of the compound's effect, with their log-normal prior.
relative_sizes <- 2^seq(-2, 1.5, by = 0.5)
relative_size_prior <- prop.table(stats::dnorm(log(relative_sizes), sd = 0.6))

compute_log_mean_exp <- function(values, weights = 1 / length(values)) {
  largest <- max(values)
  if (is.finite(largest)) largest + log(sum(weights * exp(values - largest))) else largest
}

# The density of Student's t with 4 degrees of freedom, scaled by the root of `variance`.
compute_t_density <- function(residuals, variance) {
  0.375 / sqrt(variance) * (1 + residuals^2 / variance / 4)^-2.5
}

# The mean `shift` over settings at the agent's highest dose, and its `variance`. A marker without
# a value has the shift 0 and `is_known` FALSE. NULL if the agent was never given alone.
compute_agent_profile <- function(measurements, agent) {
  rows <- measurements$rows
  indices <- which(is_top_dose(rows) & rows$agent_count == 1 & rows$agent == agent)
  if (length(indices) == 0) {
    return(NULL)
  }
  variances <- measurements$variance[indices, , drop = FALSE]
  counts <- colSums(!is.na(variances))
  shift <- average_shifts(measurements, indices)
  # Small responses that accompany a large one are not evidence against a hypothesis.
  variance <- colSums(variances, na.rm = TRUE) / pmax(counts, 1)^2 + (0.03 * max(abs(shift)))^2
  list(
    shift = shift, variance = variance + min_variance, is_known = counts > 0,
    outlier_density = compute_t_density(shift, variance + min_variance + max(shift^2) / 4)
  )
}

# The log likelihood of the `markers` of `profile`, averaged over the columns of `expected` shifts
# and over relative sizes. `variance` is that of the expected shifts.
score_expected_shifts <- function(profile, expected, variance = 0, markers = profile$is_known) {
  compute_log_mean_exp(vapply(relative_sizes, function(size) {
    total <- profile$variance + size^2 * (variance + (magnitude_relative_sd * expected)^2)
    densities <- outlier_probability * profile$outlier_density +
      (1 - outlier_probability) * compute_t_density(profile$shift - size * expected, total)
    compute_log_mean_exp(colSums(log(densities[markers, , drop = FALSE])))
  }, 0), relative_size_prior)
}

# The log likelihood if an unknown fraction of the markers responds.
score_unexplained <- function(profile) {
  null_density <- compute_t_density(profile$shift, profile$variance)
  compute_log_mean_exp(vapply(c(0.03, 0.1, 0.3, 0.6), function(fraction) {
    sum(log(fraction * profile$outlier_density + (1 - fraction) * null_density)[profile$is_known])
  }, 0))
}

# The log density of a target's own shift, from the `known` shifts of other agents' targets. All
# are signed in the direction of the effect. One pseudo-agent's level may or may not show it.
score_own_shift <- function(shift, variance, known) {
  centres <- c(known, 0, default_magnitude)
  variance <- variance + response_sd^2 + (magnitude_relative_sd * centres)^2
  densities <- compute_t_density(shift - centres, variance)
  log(stats::weighted.mean(densities, c(rep(1, length(known)), 0.5, 0.5)))
}

# One row for each candidate marker and effect, with its prior `weight` and `log_likelihood`.
score_network_hypotheses <- function(predictor, profile, declared_effects) {
  network <- predictor$network
  known <- network$targets
  effects <- intersect(declared_effects, names(effect_signs))
  if (length(effects) == 0) effects <- names(effect_signs)
  counts <- vapply(effect_signs[effects], function(sign) sum(known$sign == sign), 0)
  weights <- prop.table(counts + 0.5)
  sizes <- abs(profile$shift) / sqrt(profile$variance)
  ends <- c(network$edges$from, network$edges$to)
  neighbour_sizes <- sizes[c(network$edges$to, network$edges$from)]
  screen <- tapply(c(sizes, neighbour_sizes), c(seq_along(sizes), ends), max)
  grid <- expand.grid(
    marker = utils::head(order(-screen), max_candidate_count), effect = effects,
    stringsAsFactors = FALSE
  )
  log_likelihoods <- Map(function(marker, sign) {
    draws <- sample_target_responses(
      network, marker, sign, NA, predictor$job, candidate_draw_count
    )$draws
    own <- score_own_shift(
      sign * profile$shift[marker], profile$variance[marker], known$shift[known$sign == sign]
    )
    own * profile$is_known[marker] +
      score_expected_shifts(profile, draws, markers = replace(profile$is_known, marker, FALSE))
  }, grid$marker, effect_signs[grid$effect])
  data.frame(
    target = predictor$markers[grid$marker], effect = grid$effect, similar_agent = NA_character_,
    weight = unname(weights[grid$effect]), log_likelihood = unname(unlist(log_likelihoods))
  )
}

# The same for each other agent with one declared target.
score_known_agents <- function(predictor, profile) {
  known <- predictor$specific_agents
  do.call(rbind, Map(function(agent, target, effect) {
    template <- compute_agent_profile(predictor$measurements, agent)
    if (!is.null(template)) {
      variance <- ifelse(template$is_known, template$variance, max(profile$shift^2))
      log_likelihood <- score_expected_shifts(profile, cbind(template$shift), variance)
      data.frame(target, effect, similar_agent = agent, weight = 1, log_likelihood)
    }
  }, known$agent, known$target, known$effect))
}

tabulate_candidates <- function(hypotheses, unexplained_log_likelihood) {
  target_count <- length(unique(hypotheses$target))
  prior <- stats::ave(hypotheses$weight, hypotheses$target, FUN = prop.table) *
    (1 - none_prior_probability) / target_count
  log_posterior <- c(
    log(none_prior_probability) + unexplained_log_likelihood, log(prior) + hypotheses$log_likelihood
  )
  probability <- prop.table(exp(log_posterior - max(log_posterior)))
  table <- lapply(hypotheses[c("target", "effect", "similar_agent")], function(x) c(NA, x))
  table$probability <- stats::ave(probability, match(table$target, table$target), FUN = sum)
  sorted <- order(-table$probability, -probability)
  table_rows(
    table[c("target", "probability", "effect", "similar_agent")],
    sorted[!duplicated(table$target[sorted])]
  )
}
