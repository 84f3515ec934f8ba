#' Dose-response curves
#'
#' Fits a monotone curve to each marker's shifts over the doses of each agent:
#' `shift = max_shift * dose^hill / (ec50^hill + dose^hill)`.
#'
#' The shifts are those of [condition_effects()], whose scale is close to logarithmic for most
#' antibodies. `ec50` is the dose that gives half the largest shift on that scale. It is a posterior
#' median, with a flat prior on its log and a log-normal prior around 1 on the Hill coefficient. A
#' bound of 0 or `Inf` means that the doses do not reach that plateau. A curve needs three positive
#' doses of a single agent.
#'
#' @param fit A result of [pdabc()] that was given doses, or a list of them from `by`.
#' @return A data frame with one row for each `agent`, control (`reference`), context and `marker`:
#'   `is_responsive` (at any dose), `max_shift`, `hill`, and `ec50` with its 95% interval
#'   `ec50_lower` and `ec50_upper`, in the study's units. The EC50 of a marker that does not respond
#'   is `NA`. For a list of fits it begins with the column `group`. [plot_responses] draws it.
#' @examples
#' sim <- simulate_signalling(markers = 6, cells = 200, doses = 10^(-2:2), seed = 1)
#' fit <- pdabc(sim$data, "condition", sim$targets, dose = "dose", seed = 1)
#' subset(fit_dose_response(fit), is_responsive)
#' @export
fit_dose_response <- function(fit) {
  if (is_network_list(fit)) {
    curves <- stack_groups(lapply(fit, fit_dose_response))
    return(structure(curves, effects = condition_effects(fit, markers = fit[[1]]$nodes)))
  }
  curves <- fit_curves(get_controlled_experiment(fit), fit$nodes)
  if (is.null(curves)) {
    abort(
      "{.arg fit} has no agent with {min_curve_doses} positive doses.",
      "Name the column of doses in {.arg dose} of {.fn pdabc}, or give {.arg targets} the columns
       {.field agent} and {.field dose}."
    )
  }
  structure(curves[names(curves) != "z_score"],
    effects = condition_effects(fit, markers = fit$nodes),
    class = c("pdabc_dose_response", "data.frame")
  )
}

#' @export
`[.pdabc_dose_response` <- function(x, ...) {
  part <- NextMethod()
  if (is.data.frame(part)) structure(part, effects = attr(x, "effects")) else part
}

min_curve_doses <- 3

curve_columns <- c("max_shift", "hill", "ec50", "ec50_lower", "ec50_upper")

# The curves of `markers`, each with the largest `z_score` of its shifts. NULL without a series.
fit_curves <- function(experiment, markers, only_responsive = FALSE) {
  responses <- experiment$responses
  contrasts <- responses$contrasts
  labels <- label_contrasts(experiment$design, contrasts, c("marker", "group", curve_columns))
  keys <- c("agent", "reference", attr(labels, "context_columns"))
  rows <- which(labels$dose > 0 & count_agents(experiment$design)[contrasts$treatment] == 1)
  series <- split(rows, group_codes(table_rows(labels[keys], rows)))
  series <- Filter(function(own) length(unique(labels$dose[own])) >= min_curve_doses, series)
  job <- new_job("Fitting curves", getOption("pdabc.threads", 2L))
  do.call(rbind, lapply(unname(series), function(own) {
    part <- lapply(responses[response_matrices], `[`, own, markers, drop = FALSE)
    is_responsive <- colSums(part$is_significant) > 0
    is_fitted <- !is.na(colSums(part$shift)) & (is_responsive | !only_responsive)
    shares_control <- length(unique(contrasts$control[own])) == 1
    fitted <- cpp_fit_hill_curves(
      lapply(part, function(values) values[, is_fitted, drop = FALSE]), labels$dose[own],
      contrasts$control_fraction[own] * shares_control, job
    )
    curves <- lapply(fitted, `[`, match(seq_along(markers), which(is_fitted)))
    curves[3:5] <- lapply(curves[3:5], replace, !is_responsive, NA)
    list2DF(c(
      table_rows(labels[keys], rep(own[1], length(markers))),
      list(marker = markers, is_responsive = unname(is_responsive)), curves,
      list(z_score = unname(apply(abs(part$shift / part$standard_error), 2, max)))
    ))
  }))
}
