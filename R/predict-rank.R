#' Rank treatments by a goal
#'
#' Finds the agents and combinations, with their doses, that best move the markers as a goal says.
#' The shifts are those of [predict.pdabc_fit()]: measured where the study has the treatment, and
#' otherwise inferred from its single agents.
#'
#' A treatment's `score` is the sum of its shifts in the directions of the goal, minus the sizes of
#' its shifts on the markers to spare. Its interval takes the markers' errors as independent. It
#' does not allow for the selection of the best among many, so confirm that one by experiment.
#'
#' The candidates are the fit's agents at their measured doses, the combinations that were measured,
#' and all other combinations. If there are over 1,000 of one size, only the 1,000 with the best
#' sums of single responses are evaluated.
#'
#' @param fit A result of [pdabc()] under the default method, or a list of them from `by`.
#' @param goal A numeric vector named by marker: -1 to lower it, 1 to raise it, 0 to spare it. Other
#'   sizes are weights.
#' @param max_agents The most agents in a treatment, a whole number from 1 to 5.
#' @param context As in [predict.pdabc_fit()]. Shifts are averaged over the selected contexts. They
#'   are measured from one `reference`: by default, that with the most targeted agents.
#' @return A data frame with one row per treatment, best first. For a list of fits it begins with
#'   `group`. [plot_predictions] draws it.
#'
#' | Column | Meaning |
#' |---|---|
#' | `treatment`, `agent` | The agents joined by `"+"`, with and without their doses. |
#' | `score`, `lower`, `upper` | In standard deviations, with its 95% interval. |
#' | `basis` | `"measured"`, `"interpolated"` or `"network"`. |
#' | `excess` | For a measured combination: its score minus that of its agents' summed shifts. |
#' | `excess_lower`, `excess_upper` | The 95% interval of `excess`. Above 0, it shows synergy. |
#' | `agent_1`, `dose_1` and so on | Each agent and its dose. |
#' | `shift_` and a marker's name | The shift of each marker of `goal`. |
#' | `reference` | The control, if the fit has several. |
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' head(rank_treatments(fit, goal = c(erk = -1, pip3 = 0)))
#' @export
rank_treatments <- function(fit, goal, max_agents = 2, context = NULL) {
  if (is_network_list(fit)) {
    return(stack_groups(lapply(fit, rank_treatments, goal, max_agents, context)))
  }
  predictor <- new_predictor(fit, "fit")
  get_controlled_experiment(fit)
  goal <- check_goal(if (!missing(goal)) goal, fit$nodes)
  max_agents <- check_count(max_agents, "max_agents", max = 5)
  selection <- parse_context(predictor$measurements, context)
  reference <- selection$references %||% predictor$default_reference
  if (length(reference) > 1) {
    abort("{.arg context} must name one {.field reference}, but has {.val {reference}}.")
  }
  settings <- list_settings(selection$contexts, reference)
  markers <- match(names(goal), fit$nodes)
  predict_goal <- function(doses, predict = predict_treatment) {
    response <- average_over_settings(predictor, as_agent_parts(doses), settings, predict)
    c(lapply(response[c("shift", "variance")], `[`, markers), response["basis"])
  }
  rows <- predictor$measurements$rows
  measured <- unique(rows$doses[rows$reference %in% reference & rows$agent_count <= max_agents])
  if (length(measured) == 0) {
    abort("{.arg fit} has no treatment with at most {max_agents} agent{?s}.")
  }
  singles <- measured[lengths(measured) == 1]
  shifts <- score_responses(lapply(singles, predict_goal), goal)$shifts
  treatments <- unique(c(measured, list_promising_combinations(singles, shifts, goal, max_agents)))
  responses <- lapply(cli::cli_progress_along(treatments, "Ranking treatments"), function(index) {
    predict_goal(treatments[[index]])
  })
  scores <- score_responses(responses, goal)
  single_agents <- names(unlist(singles))
  has_excess <- lengths(treatments) > 1 & scores$basis == "measured" &
    vapply(treatments, function(doses) all(names(doses) %in% single_agents), NA)
  sums <- lapply(treatments[has_excess], predict_goal, sum_single_responses)
  additive <- score_responses(sums, goal)
  indices <- match(seq_along(treatments), which(has_excess))
  excess <- scores$score - additive$score[indices]
  excess_bounds <- compute_bounds(excess, scores$variance + additive$variance[indices])
  ranking <- c(
    list(
      treatment = vapply(treatments, function(own) join_known(label_doses(names(own), own)), ""),
      agent = vapply(treatments, function(own) join_known(names(own)), ""), score = scores$score
    ),
    compute_bounds(scores$score, scores$variance),
    list(
      basis = scores$basis, excess = excess, excess_lower = excess_bounds$lower,
      excess_upper = excess_bounds$upper
    ),
    spread_agents(treatments, max_agents),
    stats::setNames(asplit(scores$shifts, 1), paste0("shift_", names(goal))),
    if (length(unique(rows$reference)) > 1) list(reference = rep(reference, length(treatments)))
  )
  ranking <- table_rows(lapply(ranking, as.vector), order(-scores$score))
  structure(ranking, class = c("pdabc_ranking", "data.frame"))
}

max_combination_count <- 1000
max_extended_count <- 200

check_goal <- function(goal, markers) {
  if (!is.numeric(goal) || !is_named(goal) || !all(is.finite(goal))) {
    abort(
      "{.arg goal} must be a numeric vector named by marker, such as
       {.code c({markers[1]} = -1, {markers[2]} = 0)}. It is {.code {describe_value(goal)}}."
    )
  }
  check_known(names(goal), markers, "goal", "marker")
  refuse_any(names(goal)[duplicated(names(goal))], "{.arg goal} names {.val {first}} twice.")
  if (all(goal == 0)) {
    abort("{.arg goal} spares {.val {names(goal)}}, but needs a marker to lower or raise too.")
  }
  stats::setNames(as.double(goal), names(goal))
}

# `shifts` are goal markers by treatments.
score_shifts <- function(shifts, goal) colSums(goal * shifts - (goal == 0) * abs(shifts))

score_responses <- function(responses, goal) {
  collect <- function(name) matrix(vapply(responses, `[[`, goal, name), length(goal))
  list(
    shifts = collect("shift"), score = score_shifts(collect("shift"), goal),
    variance = colSums(ifelse(goal == 0, 1, goal^2) * collect("variance")),
    basis = vapply(responses, `[[`, "", "basis")
  )
}

# Combinations of 2 to `max_agents` of the `singles`, by beam search on their summed `shifts`.
list_promising_combinations <- function(singles, shifts, goal, max_agents) {
  doses <- unlist(singles)
  select_best <- function(sets, count) {
    summed <- Reduce(`+`, lapply(asplit(sets, 2), function(set) shifts[, set, drop = FALSE]))
    sets[utils::head(order(-score_shifts(summed, goal)), count), , drop = FALSE]
  }
  sets <- cbind(seq_along(doses))
  combinations <- list()
  for (size in seq_len(min(max_agents, length(unique(names(doses)))))[-1]) {
    sets <- select_best(sets, max_extended_count)
    added <- rep(seq_along(doses), each = nrow(sets))
    sets <- sets[rep(seq_len(nrow(sets)), length(doses)), , drop = FALSE]
    is_distinct <- rowSums(matrix(names(doses)[sets], nrow(sets)) == names(doses)[added]) == 0
    sets <- cbind(sets, added)[is_distinct, , drop = FALSE]
    # A set can be reached in `size` orders.
    sets <- select_best(sets, size * max_combination_count)
    sets <- utils::head(unique(t(apply(sets, 1, sort))), max_combination_count)
    combinations <- c(combinations, lapply(asplit(sets, 1), function(set) sort_doses(doses[set])))
  }
  unname(combinations)
}

# The columns agent_1, dose_1, agent_2 and so on.
spread_agents <- function(treatments, max_agents) {
  unlist(lapply(seq_len(max_agents), function(index) {
    columns <- list(
      vapply(treatments, function(doses) names(doses)[index], ""), vapply(treatments, `[`, 0, index)
    )
    stats::setNames(columns, paste0(c("agent_", "dose_"), index))
  }), recursive = FALSE)
}
