# The fit's network as a steady-state model: see src/core/inference/steady_state.h.

# Changes of activity, in standard deviations. The default applies where no level shows one.
default_magnitude <- 3
# Feedback alone can move a target's level by less than this.
min_visible_shift <- 0.75
# The least asymptote of an edge's input. Without measured responses, edges are almost linear.
min_saturation_limit <- 2
unmeasured_saturation_limit <- 20
# The asymptote of a marker's summed direct effects, as a multiple of its largest measured shift.
direct_limit_ratio <- 2
# How far a response may differ from its parents' prediction: a relative and an absolute part.
response_relative_sd <- 0.2
response_sd <- 0.2
network_draw_count <- 200

effect_signs <- c(inhibit = -1, activate = 1)

get_fit_model <- function(fit, name) {
  check_network_object(fit, name)
  if (is.null(fit[["model"]])) {
    abort(
      "{.arg {name}} holds no model to predict with.",
      "Learn it again with {.fn pdabc}: the default method, on numeric markers, with no time limit."
    )
  }
  fit$model
}

# The model's links with markers as indices, and what each rests on.
list_model_edges <- function(fit) {
  edges <- fit$model$links
  edges$is_oriented_by_agent <- fit$pairs$evidence[match_arcs(edges, fit$pairs)] %in% "intervention"
  support <- fit$summary$links
  edges$is_shift_only <- (support$within[match_arcs(edges, support)] < 0.5) %in% TRUE
  edges[c("from", "to")] <- lapply(edges[c("from", "to")], match, fit$nodes)
  edges
}

# One row for each of `agents` (names) and measured target: the `index` in `agents`, the `marker`
# (an index) and the `sign` of the effect, NA if unknown.
list_agent_targets <- function(measurements, agents) {
  declared <- table_rows(measurements$agents, which(measurements$agents$measured))
  pairs <- join_keys(agents, declared$agent)
  list2DF(list(
    index = pairs$left, marker = match(declared$target[pairs$right], colnames(measurements$shift)),
    sign = unname(effect_signs[declared$effect[pairs$right]])
  ))
}

# For single `agents` with these `shifts` (agents by markers): the change in each target's
# activity that its level does not show. It is in proportion to the size of the response, relative
# to the agent's largest.
estimate_hidden_effects <- function(network, agents, shifts) {
  hidden <- array(0, dim(shifts))
  pairs <- join_keys(agents, network$blockers$agent)
  blockers <- table_rows(network$blockers, pairs$right)
  cells <- cbind(pairs$left, blockers$marker)
  fraction <- pmin(sqrt(rowSums(shifts^2, na.rm = TRUE))[pairs$left] / blockers$max_norm, 1)
  hidden[cells] <- blockers$sign * default_magnitude * fraction - shifts[cells]
  replace(hidden, is.na(hidden), 0)
}

# One row for each active single agent and directed, measured target: the `agent`, `marker`, `sign`,
# the target's largest `shift` in that direction, and the `max_norm` of the agent's responses.
summarize_target_shifts <- function(singles) {
  targets <- list_agent_targets(singles, singles$rows$agent)
  targets$agent <- singles$rows$agent[targets$index]
  targets$shift <- targets$sign * singles$shift[cbind(targets$index, targets$marker)]
  norms <- sqrt(rowSums(singles$shift^2, na.rm = TRUE))[targets$index]
  targets$max_norm <- stats::ave(norms, targets$agent, FUN = max)
  targets$shift[!targets$agent %in% singles$rows$agent[singles$rows$is_active]] <- NA
  sorted <- table_rows(targets, order(-targets$shift, na.last = NA))
  table_rows(sorted, which(!duplicated(sorted[c("agent", "marker")])))
}

# `edges` with slopes that the single agents of `measurements` have updated, the `limits` and
# `direct_limits` of saturation, the agents' `targets`, and the `blockers` among them, whose
# target's level does not show their effect.
build_network_model <- function(edges, measurements, job) {
  singles <- subset_measurements(measurements, which(measurements$rows$agent_count == 1))
  targets <- summarize_target_shifts(singles)
  network <- list(
    edges = edges, targets = targets,
    blockers = table_rows(targets, which(targets$shift < min_visible_shift))
  )
  is_missing <- is.na(singles$shift)
  levels <- replace(singles$shift, is_missing, 0)
  hidden <- estimate_hidden_effects(network, singles$rows$agent, levels)
  find_limits <- function(values, minimum) {
    lapply(c(lower = -1, upper = 1), function(sign) {
      apply(rbind(sign * values, minimum), 2, max, na.rm = TRUE)
    })
  }
  minimum <- if (nrow(levels) > 0) min_saturation_limit else unmeasured_saturation_limit
  network$limits <- find_limits(levels + hidden, minimum)
  network$direct_limits <- find_limits(direct_limit_ratio * measurements$shift, minimum)

  weights <- 1 / (singles$variance + response_sd^2 + (response_relative_sd * levels)^2)
  declared <- list_agent_targets(singles, singles$rows$agent)
  weights[is_missing] <- 0
  weights[cbind(declared$index, declared$marker)] <- 0
  network$edges$slope <- cpp_update_slopes(network, t(levels), t(hidden), t(weights), job)
  network
}

# What an agent with this `sign` of effect usually does to its target: the `magnitude` of the change
# in activity, and the fraction of it that is `visible` in the level. Agents of the other sign stand
# in if there are no others.
estimate_typical_effect <- function(network, sign) {
  shifts <- network$targets$shift
  if (any(network$targets$sign == sign)) shifts <- shifts[network$targets$sign == sign]
  if (length(shifts) == 0) {
    return(list(magnitude = default_magnitude, visible = 1))
  }
  shift <- stats::median(shifts)
  magnitude <- if (shift < min_visible_shift) default_magnitude else shift
  list(magnitude = magnitude, visible = shift / magnitude)
}

# The steady states, as markers by `draws`, when the activity of `marker` changes by `magnitude`
# (NA for the typical one) in the direction `sign`. Also that `change`, and its `hidden` part.
sample_target_responses <- function(network, marker, sign, magnitude, job,
                                    draw_count = network_draw_count) {
  typical <- estimate_typical_effect(network, sign)
  change <- sign * if (is.na(magnitude)) typical$magnitude else magnitude
  indicator <- as.double(seq_along(network$limits$lower) == marker)
  direct <- indicator * change * typical$visible
  hidden <- indicator * change - direct
  # A marker that no agent has moved saturates no earlier than the typical target.
  side <- if (sign < 0) "lower" else "upper"
  if (nrow(network$targets) > 0) {
    network$limits[[side]][marker] <- max(network$limits[[side]][marker], typical$magnitude)
  }
  list(
    draws = cpp_sample_steady_states(network, direct, hidden, draw_count, job), change = change,
    hidden = hidden
  )
}

# The joint response to the single `responses`, each a list of `shift`, `variance` and `hidden`.
combine_responses <- function(network, responses, job) {
  bind <- function(name) do.call(cbind, lapply(responses, `[[`, name))
  levels <- bind("shift")
  additive <- rowSums(levels)
  levels[is.na(levels)] <- 0
  shift <- replace(cpp_combine_responses(network, levels, bind("hidden"), job), is.na(additive), NA)
  # The interaction is uncertain, and so is any response beyond that to the strongest agent.
  overlap <- rowSums(abs(levels)) - apply(abs(levels), 1, max)
  misfit <- (0.5 * (shift - additive))^2 + (0.5 * overlap)^2 + (response_relative_sd * shift)^2
  list(shift = shift, variance = rowSums(bind("variance")) + misfit)
}
