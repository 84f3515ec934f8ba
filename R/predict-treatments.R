# The response to one treatment in one setting, from the nearest evidence that the fit has.

# From the most direct evidence to the least.
basis_names <- c("measured", "interpolated", "network")

# An environment with what predictions need. The costly parts are computed at their first use.
new_predictor <- function(fit, name, measurements = tabulate_measurements(fit),
                          frame = parent.frame()) {
  get_fit_model(fit, name)
  rows <- measurements$rows
  correlations <- fit$summary$correlations
  predictor <- list2env(list(
    markers = fit$nodes, measurements = measurements, edges = list_model_edges(fit),
    correlations = if (!is.null(correlations)) correlations[fit$nodes, fit$nodes],
    has_doses = any(!is.na(rows$dose)), agent_doses = c(double(), unlist(rows$doses)),
    agent_references = rep(rows$reference, rows$agent_count),
    specific_agents = list_specific_agents(measurements$agents),
    response_sizes = compute_response_sizes(measurements),
    default_reference = choose_default_reference(measurements),
    job = new_job("Predicting", 1, frame), cache = utils::hashtab()
  ), parent = emptyenv())
  delayedAssign("network", build_network_model(predictor$edges, measurements, predictor$job),
    assign.env = predictor
  )
  delayedAssign("calibration", calibrate_predictor(predictor), assign.env = predictor)
  delayedAssign("amplitude_prior", estimate_amplitude_prior(measurements), assign.env = predictor)
  predictor
}

# The `value` that is cached under `key`. It is evaluated only if there is none.
memoize <- function(predictor, key, value) {
  if (is.null(predictor$cache[[key]])) utils::sethash(predictor$cache, key, value)
  predictor$cache[[key]]
}

# Parts, as parse_requests() gives them, for agents at `doses`: a vector named by agent.
as_agent_parts <- function(doses) {
  absent <- rep(NA, length(doses))
  list(
    agent = names(doses), dose = unname(doses), target = absent, effect = absent, magnitude = absent
  )
}

# The `shift`, `variance` and `basis` of each marker under the `parts` of one condition.
predict_treatment <- function(predictor, parts, setting) {
  doses <- stats::setNames(parts$dose, parts$agent)
  is_series <- length(doses) > 1 && !anyNA(parts$agent) && all(is.na(parts$magnitude))
  if (is_series && prefers_series(predictor, doses, setting)) {
    return(predict_series(predictor, doses, setting))
  }
  # The noise of single responses would add up in a combination, so it takes their posterior means.
  singles <- predict_singles(predictor, parts, setting, denoise = length(doses) > 1)
  if (length(singles) == 1) {
    return(singles[[1]])
  }
  network <- predictor$network
  singles <- Map(function(single, agent) {
    single$hidden <- single$hidden %||% c(estimate_hidden_effects(network, agent, t(single$shift)))
    single
  }, singles, parts$agent)
  c(combine_responses(network, singles, predictor$job), list(basis = "network"))
}

predict_singles <- function(predictor, parts, setting, denoise = FALSE) {
  lapply(seq_along(parts$agent), function(index) {
    predict_single(predictor, lapply(parts, `[[`, index), setting, denoise)
  })
}

sum_responses <- function(responses) {
  total <- function(name) Reduce(`+`, lapply(responses, `[[`, name))
  ranks <- match(unlist(lapply(responses, `[[`, "basis")), basis_names)
  list(shift = total("shift"), variance = total("variance"), basis = basis_names[max(ranks)])
}

# The additive baseline, with the least direct basis of the single responses.
sum_single_responses <- function(predictor, parts, setting) {
  sum_responses(predict_singles(predictor, parts, setting))
}

find_series_rows <- function(predictor, doses) {
  which(predictor$measurements$rows$series == locate_in_series(sort_doses(doses))$series)
}

# A combination's own measurements serve if they span its dose in this setting, or if an agent has
# not been measured alone there.
prefers_series <- function(predictor, doses, setting) {
  rows <- predictor$measurements$rows
  indices <- find_series_rows(predictor, doses)
  dose <- locate_in_series(sort_doses(doses))$dose
  is_local <- rows$setting == setting$key
  local_doses <- rows$dose[indices[is_local[indices]]]
  is_spanned <- any(is_same_dose(local_doses, dose)) ||
    isTRUE(any(local_doses < dose) && any(local_doses > dose))
  has_singles <- all(names(doses) %in% rows$agent[is_local & rows$agent_count == 1])
  is_spanned || length(indices) > 0 && !has_singles
}

# With `denoise`, a measured shift is replaced by its posterior mean too.
predict_series <- function(predictor, doses, setting, denoise = FALSE) {
  measurements <- predictor$measurements
  rows <- measurements$rows
  indices <- find_series_rows(predictor, doses)
  dose <- locate_in_series(sort_doses(doses))$dose
  exact <- indices[rows$setting[indices] == setting$key & is_same_dose(rows$dose[indices], dose)][1]
  response <- list(
    shift = unname(measurements$shift[exact, ]), variance = unname(measurements$variance[exact, ])
  )
  is_missing <- is.na(response$shift) | denoise
  if (any(is_missing)) {
    estimate <- memoize(predictor, list(indices, dose, setting$key), {
      interpolate_series(measurements, indices, dose, setting, predictor$amplitude_prior)
    })
    response <- Map(function(own, other) ifelse(is_missing, other, own), response, estimate)
  }
  c(response, list(basis = basis_names[1 + is_missing]))
}

predict_single <- function(predictor, part, setting, denoise) {
  doses <- stats::setNames(part$dose, part$agent)
  if (!is.na(part$agent) && length(find_series_rows(predictor, doses)) > 0) {
    response <- predict_series(predictor, doses, setting, denoise)
    return(if (is.na(part$magnitude)) response else rescale_response(predictor, response, part))
  }
  if (!is.na(part$agent)) {
    declared <- predictor$specific_agents
    is_usable <- declared$agent == part$agent & declared$measured & declared$effect != "perturb"
    if (!any(is_usable)) {
      abort(
        "The agent {.val {part$agent}} was measured only in combinations, and has no single measured
         target to predict from."
      )
    }
    part[c("target", "effect")] <- declared[is_usable, c("target", "effect")]
  }
  marker <- match(part$target, predictor$markers)
  sign <- effect_signs[[part$effect]]
  response <- predict_unseen_target(predictor, marker, sign, part$magnitude, setting)
  c(response, list(basis = "network"))
}

# The measured `response` of an agent without doses, at another magnitude of its effect on its
# target. The target's own shift scales linearly, and the others with saturation.
rescale_response <- function(predictor, response, part) {
  targets <- predictor$network$targets
  own <- targets[targets$agent == part$agent, ]
  shift <- max(own$shift, 0)
  measured <- if (shift < min_visible_shift) default_magnitude else shift
  limit <- max(measured, min_saturation_limit)
  ratio <- cpp_saturate(part$magnitude, limit) / cpp_saturate(measured, limit)
  ratios <- rep(ratio, length(response$shift))
  ratios[own$marker] <- part$magnitude / measured
  list(
    shift = ratios * response$shift, basis = "interpolated",
    variance = pmax(ratios, 1)^2 * response$variance +
      (response_relative_sd^2 + (0.5 * (ratios - 1))^2) * response$shift^2
  )
}

# The mean over `settings` of what `predict` gives. Its basis is the least direct of theirs.
average_over_settings <- function(predictor, parts, settings, predict = predict_treatment) {
  total <- sum_responses(lapply(settings, function(setting) predict(predictor, parts, setting)))
  # Errors of inference are shared between settings, and those of measurement are not.
  exponent <- if (total$basis == "measured") 2 else 1
  list(
    shift = total$shift / length(settings), variance = total$variance / length(settings)^exponent,
    basis = total$basis
  )
}

compute_bounds <- function(estimate, variance) {
  margin <- interval_quantile * sqrt(variance)
  list(lower = estimate - margin, upper = estimate + margin)
}
