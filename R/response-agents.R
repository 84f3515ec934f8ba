#' Check whether each agent worked
#'
#' Says for each drug, stimulus, guide or construct whether it moved any marker, at which dose, and
#' whether it is specific. The calls are those of [condition_effects()].
#'
#' A response is off-target if sibling agents, which have the same declared target and effect and
#' share other responses with the agent, fall far short of it at their own efficacy. Without a
#' sibling, no response can be shown to be off-target.
#'
#' @param fit A result of [pdabc()], or a list of them from `by`.
#' @return A data frame with one row per agent. For a list of fits it begins with `group`.
#'
#' | Column | Meaning |
#' |---|---|
#' | `agent`, `target` | The agent and its declared targets. |
#' | `response_count` | The markers that respond to it alone, at any dose and in any context. |
#' | `is_active` | Whether any does. `NA` if the agent was given only in combinations. |
#' | `min_active_dose` | The lowest dose with a response. |
#' | `ec50`, `ec50_lower`, `ec50_upper` | Of the clearest response: see [fit_dose_response()]. |
#' | `ec50_marker` | The marker of that response. |
#' | `off_target` | The markers that it moves and its siblings do not, separated by commas. |
#' | `discordant` | Its guides, or other replicates, that disagree with their siblings. |
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' check_agents(fit)
#' @export
check_agents <- function(fit) {
  if (is_network_list(fit)) {
    return(stack_groups(lapply(fit, check_agents)))
  }
  experiment <- get_controlled_experiment(fit)
  design <- experiment$design
  responses <- experiment$responses
  agents <- unique(design$agents$agent)
  single_agents <- factor(replace(design$treatments$agent, count_agents(design) > 1, NA), agents)
  is_tested <- rowSums(!is.na(responses$shift)) > 0
  rows <- unname(split(which(is_tested), single_agents[responses$contrasts$treatment[is_tested]]))
  find_markers <- function(flags) {
    lapply(rows, function(own) fit$nodes[colSums(flags[own, fit$nodes, drop = FALSE]) > 0])
  }
  counts <- replace(lengths(find_markers(responses$is_significant)), lengths(rows) == 0, NA)
  doses <- label_contrasts(design, responses$contrasts)$dose
  doses[rowSums(responses$is_significant) == 0] <- NA
  targets <- split(design$agents$target, factor(design$agents$agent, agents))
  targets <- lapply(unname(targets), setdiff, NA)
  discordant <- split(
    as.character(responses$discordant$label), single_agents[responses$discordant$treatment]
  )
  list2DF(c(
    list(
      agent = agents, target = replace(vapply(targets, toString, ""), lengths(targets) == 0, NA),
      response_count = counts, is_active = counts > 0,
      min_active_dose = vapply(rows, function(own) sort(doses[own], na.last = TRUE)[1], 0)
    ),
    select_agent_curves(experiment, fit$nodes, agents),
    list(
      off_target = vapply(find_markers(responses$is_off_target), toString, ""),
      discordant = vapply(unname(discordant), function(labels) toString(unique(labels)), "")
    )
  ))
}

# The EC50 of each agent's clearest response that is not off-target.
select_agent_curves <- function(experiment, markers, agents) {
  curves <- fit_curves(experiment, markers, only_responsive = TRUE)
  flagged <- which(experiment$responses$is_off_target[, markers, drop = FALSE], arr.ind = TRUE)
  flagged_agents <- experiment$design$treatments$agent[
    experiment$responses$contrasts$treatment[flagged[, 1]]
  ]
  is_off_target <- paste(curves$agent, curves$marker) %in%
    paste(flagged_agents, markers[flagged[, 2]])
  sorted <- order(is_off_target, -as.numeric(curves$z_score))
  sorted <- sorted[!is.na(curves$ec50[sorted])]
  best <- sorted[match(agents, curves$agent[sorted])]
  list(
    ec50 = as.numeric(curves$ec50)[best], ec50_lower = as.numeric(curves$ec50_lower)[best],
    ec50_upper = as.numeric(curves$ec50_upper)[best],
    ec50_marker = as.character(curves$marker)[best]
  )
}
