#' Predict what treatments will do
#'
#' Gives each marker's shift under agents, doses, combinations and new inhibitors. It starts from
#' what the fit has measured, and turns to the network only for what that does not cover.
#' [validate_network()] tests each kind of prediction on your data.
#'
#' | `basis` | Treatment | Prediction |
#' |---|---|---|
#' | `"measured"` | In the study | The shift and interval of [condition_effects()]. |
#' | `"interpolated"` | Another dose or context | Gaussian process regression. |
#' | `"network"` | A new combination | The single responses, joined through saturating arcs. |
#' | `"network"` | A target without an agent | The network, as far as it has proved right. |
#'
#' Unless a shift was measured, its interval is for the result of one more such experiment.
#'
#' @section Doses and contexts:
#' The covariance over doses is that of Hill curves with an unknown EC50. A context in which an
#' agent was not given gets the mean of the others. Shifts within the noise are shrunk toward zero,
#' by a prior that is estimated from the whole study.
#'
#' @section Combinations:
#' Each agent's response is shrunk in the same way, and split into what the arcs pass on and a
#' direct remainder. Arcs saturate, so two agents on one pathway give less than their sum, and
#' agents on separate pathways add. Direct effects on one marker saturate at twice its largest
#' measured shift. Synergy cannot be predicted from single agents: [rank_treatments()] shows it for
#' pairs that were measured.
#'
#' @section New targets:
#' On real cells, the response to a target that nobody has perturbed is close to unpredictable. So
#' each of the fit's own targets is left out in turn, with the slopes, arcs and directions that rest
#' on it. The network and the mean response to the other agents each get the weight that they earn
#' in predicting it, and the errors set the intervals. The attribute `network_weight` holds the
#' first weight, and a message says when it is below 0.5. A fit without a target has nothing to test
#' on: its network has the weight 1, and the prediction is an untested hypothesis.
#'
#' @param object A result of [pdabc()] under the default method, or a list of them from `by`.
#' @param targets The treatments: a data frame, or the path of a table. Rows of one `condition` act
#'   together. A row names an `agent` of the fit, or a `target` and `effect` (`"inhibit"` or
#'   `"activate"`) as in [pdabc()]. If agents of the fit have that target and effect, the row stands
#'   for the one in that `condition`, or else for the one with the clearest response. A character
#'   vector may name markers to inhibit, agents, conditions, and agents joined by `"+"`. A
#'   condition of the fit is compared with its matched control.
#' @param dose A positive number, or a numeric vector with one for each row of `targets`, or with
#'   several for a single row. It is in the study's units if the fit was given doses, and at most
#'   tenfold outside the agent's measured range. Otherwise it is the change in the target's
#'   activity, in standard deviations of the cells. `NULL` takes a column `dose` of `targets`. `NA`
#'   takes the condition's dose, or else the agent's highest, or else the fit's typical effect.
#' @param context `NULL` for every context of the fit, or a named list of labels for some of its
#'   context columns, such as `list(minutes = 15)`. With one such column, a vector will do.
#'   The label `NA` stands for a context that the study lacks. If agents have several matched
#'   controls, as under several stimuli, the name `reference` selects among them.
#' @param ... Not used.
#' @return A data frame with a row for each `condition`, context and `marker`: the `shift` from the
#'   control on the scale of [condition_effects()], its 95% interval `lower` and `upper`, and its
#'   `basis`. Then come the fit's `agent` that was used, the `dose` if all agents share one, the
#'   context columns, and the `reference` if the fit has several. For a list of fits it begins with
#'   the column `group`. [plot_predictions] draws it.
#' @seealso [rank_treatments()], [identify_targets()], [suggest_experiments()]
#' @examples
#' sim <- simulate_signalling(6, cells = 200, inhibitors = 3, doses = c(1, 10, 100), seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, dose = "dose", seed = 1)
#' agents <- sim$targets$condition
#' predict(fit, agents[1], dose = c(3, 10))
#' predict(fit, data.frame(condition = "pair", agent = agents[1:2], dose = c(10, 30)))
#' predict(fit, setdiff(fit$nodes, sim$targets$target)[1])
#' @export
predict.pdabc_fit <- function(object, targets, dose = NULL, context = NULL, ...) {
  predictor <- new_predictor(object, "object")
  check_known(setdiff(...names(), ""), c("targets", "dose", "context"), "...", "argument")
  if (missing(targets)) {
    abort("Say what to predict in {.arg targets}, such as {.val {object$nodes[1]}} to inhibit it.")
  }
  parts <- parse_requests(predictor, targets, dose)
  selection <- parse_context(predictor$measurements, context)
  conditions <- unname(split(parts, factor(parts$condition, unique(parts$condition))))
  settings <- lapply(conditions, function(own) {
    is_named_control <- !anyNA(own$reference)
    list_settings(selection$contexts, selection$references %||% if (is_named_control) {
      own$reference[1]
    } else {
      select_references(predictor, own$agent)
    })
  })
  conditions <- rep(conditions, lengths(settings))
  settings <- unlist(settings, recursive = FALSE)
  responses <- Map(predict_treatment, list(predictor), conditions, settings)
  labels <- list(
    condition = vapply(conditions, function(own) own$condition[1], ""),
    agent = vapply(conditions, function(own) join_known(own$agent), ""),
    dose = vapply(conditions, function(own) find_shared_dose(own$dose), 0)
  )
  estimates <- tabulate_responses(responses, object$nodes)
  labels <- c(
    labels, label_settings(predictor$measurements, settings, c(names(labels), names(estimates)))
  )
  labels <- lapply(labels, rep, each = length(object$nodes))
  calibration <- if (anyNA(parts$agent)) predictor$calibration
  if (isTRUE(calibration$network_weight < min_silent_weight)) {
    message(describe_calibration(calibration))
  }
  structure(list2DF(c(labels[1], estimates, labels[-1])),
    network_weight = calibration$network_weight, class = c("pdabc_prediction", "data.frame")
  )
}

#' @rdname predict.pdabc_fit
#' @export
predict.pdabc_network_list <- function(object, targets, dose = NULL, context = NULL, ...) {
  stack_groups(
    lapply(object, stats::predict, targets = targets, dose = dose, context = context, ...)
  )
}

min_silent_weight <- 0.5

describe_calibration <- function(calibration) {
  sprintf(
    paste(
      "For a target without an agent, expect little better than \"no change\": the network earned",
      "a weight of %.2f on the fit's own %s."
    ),
    calibration$network_weight, counted(calibration$target_count, "target")
  )
}

join_known <- function(names) {
  if (all(is.na(names))) NA_character_ else paste(names[!is.na(names)], collapse = "+")
}

find_shared_dose <- function(doses) if (length(unique(doses)) == 1) doses[[1]] else NA_real_

# The columns `marker`, `shift`, `lower`, `upper` and `basis` of a list of `responses`.
tabulate_responses <- function(responses, markers) {
  collect <- function(name) {
    unname(unlist(lapply(responses, function(own) rep_len(own[[name]], length(markers)))))
  }
  c(
    list(marker = rep(markers, length(responses)), shift = collect("shift")),
    compute_bounds(collect("shift"), collect("variance")), list(basis = collect("basis"))
  )
}
