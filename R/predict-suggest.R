#' Which experiments to do next
#'
#' Ranks experiments by the directions that they should settle. An unresolved link is settled if an
#' agent on its start is seen to move its end. So a marker earns, for each of its unresolved links,
#' the probability that the link is real, that it starts there, and that the response will stand out
#' from the noise between samples.
#'
#' A marker without an agent gets a new inhibitor. For a marker that has one, the suggestion is to
#' double the agent's replicates or to triple its highest dose, whichever should settle more, and
#' only if that is at least 0.1 directions. Those chances come from the responses measured so far.
#'
#' @param fit A result of [pdabc()] under the default method.
#' @param n The greatest number of experiments to suggest, a whole number.
#' @param markers A character vector of the markers for which a drug is at hand, or `NULL` for all.
#' @return A data frame with the best experiment first: the `marker` to act on, the number of
#'   directions that it is `expected` to settle, the unresolved `links` that it tests, the
#'   `experiment` (`"inhibit"`, `"replicate"` or `"raise dose"`), and for the last two the `agent`
#'   and its `dose`. It has no rows if nothing is left to settle. [plot_predictions] draws it.
#' @examples
#' sim <- simulate_signalling(markers = 10, inhibitors = 1, activators = 0, seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, seed = 1)
#' suggest_experiments(fit, n = 3)
#' @export
suggest_experiments <- function(fit, n = 3, markers = NULL) {
  predictor <- new_predictor(fit, "fit")
  n <- check_count(n, "n")
  check_column_argument(markers, "markers")
  markers <- check_known(markers %||% fit$nodes, fit$nodes, "markers", "marker")
  arcs <- as.data.frame(fit)
  links <- fit$model$links
  links <- table_rows(links, which(!arcs$resolved[match_arcs(links, arcs)]))
  # Each unresolved link, seen from either end.
  tests <- data.frame(
    end = match(c(links$to, links$from), fit$nodes), name = rep(link_names(links), 2),
    slope = rep(links$slope, 2),
    probability = links$strength * c(links$direction, 1 - links$direction)
  )
  tests <- split(tests, factor(c(links$from, links$to), unique(markers)), drop = TRUE)
  experiments <- stack_panels(c(list(describe_experiments()), unname(Map(function(marker, own) {
    if (marker %in% fit$targets$target) {
      suggest_follow_up(predictor, marker, own)
    } else {
      describe_experiments(marker, own, estimate_inhibitor_power(predictor, own), "inhibit")
    }
  }, names(tests), tests))))
  best <- table_rows(experiments, utils::head(order(-experiments$expected), n))
  structure(best, class = c("pdabc_suggestions", "data.frame"))
}

# The z score at which a response is taken to be significant.
detection_z_score <- 3
dose_step <- 3
min_follow_up_gain <- 0.1

# One row of the result, or none without arguments. `power` is per row of `tests`.
describe_experiments <- function(marker = character(), tests = NULL, power = 0, experiment = "",
                                 agent = NA_character_, dose = NA_real_) {
  list2DF(lapply(list(
    marker = marker, expected = sum(tests$probability * power, na.rm = TRUE),
    links = toString(tests$name), experiment = experiment, agent = agent, dose = dose
  ), rep_len, length(marker)))
}

estimate_inhibitor_power <- function(predictor, tests) {
  variance <- predictor$measurements$variance[, tests$end, drop = FALSE]
  standard_error <- sqrt(colMeans(variance, na.rm = TRUE))
  standard_error[is.na(standard_error)] <- default_residual_sd
  magnitude <- estimate_typical_effect(predictor$network, -1)$magnitude
  stats::pnorm(abs(tests$slope) * magnitude / standard_error - detection_z_score)
}

# The best replicate or higher dose of an agent on `marker`, if it is worth doing.
suggest_follow_up <- function(predictor, marker, tests) {
  measurements <- predictor$measurements
  rows <- measurements$rows
  agents <- predictor$specific_agents$agent[predictor$specific_agents$target == marker]
  indices <- which(is_top_dose(rows) & rows$agent_count == 1 & rows$agent %in% agents)
  options <- do.call(rbind, lapply(indices, function(index) {
    standard_error <- sqrt(measurements$variance[index, tests$end])
    z_scores <- abs(measurements$shift[index, tests$end]) / standard_error
    describe <- function(power, experiment, dose) {
      # A link that a clear response has left unresolved gains nothing from another.
      power <- power * (z_scores < detection_z_score)
      describe_experiments(marker, tests, power, experiment, rows$agent[index], dose)
    }
    replicate_power <- stats::pnorm(sqrt(2) * z_scores - detection_z_score)
    replicate <- describe(replicate_power, "replicate", rows$dose[index])
    if (is.na(rows$dose[index])) {
      return(replicate)
    }
    setting <- list_settings(rows$context[index], rows$reference[index])[[1]]
    response <- predict_series(predictor, dose_step * rows$doses[[index]], setting)
    # Weak responses are expected to grow with the dose as the agent's clear ones do.
    shift <- measurements$shift[index, ]
    growth <- sum(response$shift * shift, na.rm = TRUE) / sum(shift^2, min_variance, na.rm = TRUE)
    dose_power <- stats::pnorm((growth * z_scores - detection_z_score) / sqrt(1 + growth^2))
    rbind(replicate, describe(dose_power, "raise dose", dose_step * rows$dose[index]))
  }))
  if (max(options$expected, 0) < min_follow_up_gain) {
    describe_experiments()
  } else {
    table_rows(options, which.max(options$expected))
  }
}
