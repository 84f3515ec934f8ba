#' Forecast time courses, and test a perturbed condition
#'
#' `predict()` forecasts each time of a series from its observed predecessors. `test_perturbation()`
#' asks whether a model of the control also describes a new condition.
#'
#' The test is the one of Ruan, Wuelfing and Murphy (2017). For each protein, the model's error is
#' compared with that of random draws from the protein's own readings, over all its regions and
#' times. **Passing is no evidence of causality**: forecasting no change nearly always passes too.
#' Look at `skill`, which is positive only where the model beats that forecast.
#'
#' @param object,fit The result of [learn_dynamics()].
#' @param newdata Time courses of the fit's nodes, in any form that [learn_dynamics()] takes. For
#'   images, call `find_regions(maps, like = control)`, so that the regions and groups are the
#'   control's. In `predict()`, `NULL` means the courses that were fitted. A series needs only
#'   enough times for one step.
#' @param time,series,replicates,targets How to read `newdata`; see [learn_dynamics()]. `time` and
#'   `series` default to the columns that the fit used.
#' @param ... Unused.
#' @param rounds The number of random forecasts, a whole number.
#' @param alpha The level at which a protein passes, after Holm's correction.
#' @inheritParams learn_dynamics
#' @return `predict()` returns a data frame with a row per series, time and node: `series`, `time`,
#'   `node`, `protein`, `observed`, `predicted` and `persistence`, the previous reading. It has no
#'   row for a targeted node, or where the reading or the one before it is missing.
#'
#'   `test_perturbation()` returns a data frame with a row per protein: `protein`, the model's
#'   `nrmse`, that of `persistence`, `skill` (one minus their ratio), `p`, `p_adjusted` and
#'   `passed`.
#' @examples
#' courses <- simulate_maps(series = 11, proteins = 4, seed = 1)$courses
#' fit <- learn_dynamics(courses[courses$series != "S11", ], seed = 1)
#' head(predict(fit, courses[courses$series == "S11", ]))
#' test_perturbation(fit, courses[courses$series == "S11", ], seed = 1)
#' @export
predict.pdabc_dynamics <- function(object, newdata = NULL, time = NULL, series = NULL,
                                   replicates = NULL, targets = NULL, ...) {
  check_dynamics(object, "object")
  courses <- if (is.null(newdata)) {
    object$courses
  } else {
    new_courses(object, newdata, time, series, replicates)
  }
  acting <- if (is.null(newdata) && is.null(targets)) object$acting else acting_on(courses, targets)
  forecast_table(object, courses, acting)
}

forecast_table <- function(fit, courses, acting) {
  steps <- course_steps(courses, fit$frame, acting)
  model <- list(
    coefficients = matrix(aperm(fit$coefficients, c(1, 3, 2)), ncol = length(fit$nodes)),
    intercept = fit$intercept
  )
  kept <- which(!is.na(steps$observed))
  step <- row(steps$observed)[kept]
  node <- col(steps$observed)[kept]
  data.frame(
    series = courses$names[steps$series[step]], time = steps$time[step], node = fit$nodes[node],
    protein = fit$courses$protein[node], observed = steps$observed[kept],
    predicted = forecast_steps(model, steps)[kept], persistence = step_starts(steps)[kept]
  )
}

new_courses <- function(fit, newdata, time, series, replicates) {
  if (inherits(newdata, "pdabc_regions") && !is.null(fit$courses$layout) &&
    !identical(region_layout(newdata), fit$courses$layout)) {
    abort(
      "{.arg newdata} has other regions or groups than the fit.",
      "Make it with {.code find_regions(maps, like = control)}."
    )
  }
  used <- fit$courses$columns
  time <- time %||% used$time
  if (is.null(series) && any(used$series %in% colnames(newdata))) {
    series <- intersect(used$series, colnames(newdata))
  }
  courses <- if (isTRUE(fit$settings$snapshots)) {
    snapshot_courses(newdata, time, series, fit$nodes, fit$frame$unit, "newdata")
  } else {
    as_courses(newdata, time, series, fit$nodes, replicates, fit$frame$unit, "newdata")
  }
  if (max(tabulate(courses$series)) <= fit$frame$lags) {
    abort("Too few times: {.arg newdata} needs a series of {fit$frame$lags + 1} or more.")
  }
  courses$protein <- fit$courses$protein
  courses
}

#' @rdname predict.pdabc_dynamics
#' @export
test_perturbation <- function(fit, newdata, time = NULL, series = NULL, replicates = NULL,
                              targets = NULL, rounds = 50000, alpha = 0.05,
                              threads = getOption("pdabc.threads", 2L), seed = NULL) {
  check_dynamics(fit, "fit")
  rounds <- check_count(rounds, "rounds", max = 1e7)
  alpha <- check_number(alpha, "alpha", 0, 1)
  seed <- resolve_seed(seed)
  courses <- new_courses(fit, newdata, time, series, replicates)
  forecasts <- forecast_table(fit, courses, acting_on(courses, targets))
  if (nrow(forecasts) == 0) {
    abort("{.arg newdata} has no untargeted node with readings at two times in a row.")
  }
  parts <- split(forecasts, as_label(forecasts$protein))
  next_job <- staged_job(new_job("Drawing random forecasts", threads), length(parts))
  squares <- t(vapply(parts, function(part) {
    colSums((cbind(part$predicted, part$persistence, 0) - part$observed)^2)
  }, numeric(3)))
  lucky <- vapply(seq_along(parts), function(i) {
    pool <- courses$values[, courses$protein == names(parts)[i]]
    cpp_count_lucky_guesses(
      parts[[i]]$observed, pool[!is.na(pool)], squares[i, 1], rounds, seed, i, next_job()
    )
  }, 0)
  errors <- unname(sqrt(squares[, 1:2, drop = FALSE] / squares[, 3]))
  p <- (1 + lucky) / (1 + rounds)
  adjusted <- stats::p.adjust(p, "holm")
  data.frame(
    protein = names(parts), nrmse = errors[, 1], persistence = errors[, 2],
    skill = 1 - errors[, 1] / errors[, 2], p = p, p_adjusted = adjusted, passed = adjusted <= alpha
  )
}
