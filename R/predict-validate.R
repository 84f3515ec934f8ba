#' Test predictions on experiments that were left out
#'
#' The check that needs no true graph. It leaves out part of the study, predicts it from the rest as
#' [predict.pdabc_fit()] does, and sets the predictions beside the shifts that were measured.
#'
#' | `holdout` | A fold leaves out | Further baselines |
#' |---|---|---|
#' | `"target"` | Some targets, with all their agents and doses | `covariance`, `mean` |
#' | `"combination"` | All combinations | `additive`, `mean` |
#' | `"dose"` | One dose of each agent that has several | `nearest_dose`, `mean` |
#' | `"context"` | The treated samples of some contexts | `mean` |
#'
#' There are at most ten folds. The network is learned again in each fold of targets, and once for
#' combinations. The other two use no network.
#'
#' One baseline always predicts no change. With `covariance`, each marker moves by its correlation
#' with the target within samples, times the typical effect on a target. `additive` is the sum of
#' the single agents' shifts, and `nearest_dose` the shift at the nearest remaining dose on a log
#' scale. `mean` is the mean shift under the remaining single agents at their highest doses. For a
#' context, it is instead the treatment's mean over the other contexts.
#'
#' A target is tested at its agents' highest doses, and its own shift is not counted. Conditions
#' with an unmeasured target or the effect `"perturb"` are then only learned from.
#'
#' @inheritParams pdabc
#' @param ... Further arguments of [pdabc()], by name, except `by`.
#' @param holdout What to leave out, a string: see the table.
#' @param BPPARAM A \pkg{BiocParallel} back end that runs the folds, or `NULL` to run them in turn.
#'   It does not affect the result.
#' @return A data frame with a row for each `condition`, context and `marker`: the `measured` shift,
#'   the `predicted` one with its interval `lower` and `upper`, the baselines (`NA` where one does
#'   not apply), the `fold`, and the context columns. `summary()` gives, for the prediction
#'   (`"network"`) and each baseline, the correlation `r` with the measured shifts, the root mean
#'   squared error `rmse`, and the intervals' `coverage`. [plot_predictions] draws it.
#' @examples
#' sim <- simulate_signalling(markers = 6, cells = 200, inhibitors = 3, combinations = 3, seed = 1)
#' validate_network(sim$data, "condition", sim$targets, seed = 1)
#' validate_network(sim$data, "condition", sim$targets, holdout = "combination", seed = 1)
#' @export
validate_network <- function(x, condition = NULL, targets = NULL, ..., seed = NULL,
                             holdout = c("target", "combination", "dose", "context"),
                             BPPARAM = NULL) { # nolint: object_name_linter.
  holdout <- check_choice(holdout, "holdout")
  arguments <- setdiff(names(formals(new_study)), c("by", "reading"))
  check_known(setdiff(...names(), ""), arguments, "...", "argument")
  study <- new_study(x, condition, targets, ..., reading = list(backend = BPPARAM))
  seed <- resolve_seed(seed)
  cells <- study_cells(study)
  study$table <- NULL
  whole <- fit_network(cells, study, seed)
  get_fit_model(whole, "x")
  if (isTRUE(whole$design$is_doubtful)) require_reference(whole$settings$reference_choice)
  measurements <- tabulate_measurements(whole)
  folds <- list_folds(measurements, holdout)
  tables <- map_tasks(
    folds, predict_fold, BPPARAM, "Predicting each fold", whole, cells, study, measurements, holdout
  )
  tables <- Map(function(table, index) cbind(table, fold = index), tables, seq_along(tables))
  structure(stack_panels(tables), class = c("pdabc_validation", "data.frame"))
}

predict_fold <- function(fold, whole, cells, study, measurements, holdout) {
  fit <- if (holdout %in% c("dose", "context")) {
    whole
  } else {
    refit_without(whole, cells, study, measurements$rows$treatment[fold$left_out])
  }
  # The remaining agents keep the scale of the whole study, on which the baselines are summed.
  rest <- if (holdout == "target") {
    tabulate_measurements(fit)
  } else {
    subset_measurements(measurements, seq_len(nrow(measurements$rows))[-fold$left_out])
  }
  predictor <- new_predictor(fit, "x", rest)
  evaluate_fold(predictor, measurements, fold$tested, holdout)
}

# The fit of `cells` without the `left_out` treatments of the fit `whole`.
refit_without <- function(whole, cells, study, left_out) {
  treatments <- whole$design$treatments
  rows <- build_design(cells, study$targets, study$reference, TRUE)$rows
  reference <- treatments$condition[match(whole$settings$reference, treatments$treatment)]
  if (reference %in% levels(cells$condition)) study$reference <- reference
  rest <- drop_conditions(subset_cells(cells, which(!rows %in% left_out)))
  fit_network(rest, study, whole$seed)
}

baseline_names <- c(
  covariance = "covariance", no_change = "no change", mean = "mean", additive = "additive",
  nearest_dose = "nearest dose"
)

# The rows `tested` of `measurements`, beside their predictions and baselines.
evaluate_fold <- function(predictor, measurements, tested, holdout) {
  rows <- table_rows(measurements$rows, tested)
  markers <- predictor$markers
  settings <- Map(function(...) list_settings(...)[[1]], rows$context, rows$reference)
  table <- stack_panels(Map(function(index, doses, setting) {
    measured <- unname(measurements$shift[index, ])
    parts <- as_agent_parts(doses)
    if (holdout == "target") {
      parts <- replace_unseen_agents(parts, predictor, measurements)
      measured[list_agent_targets(measurements, names(doses))$marker] <- NA
    }
    response <- predict_treatment(predictor, parts, setting)
    baselines <- compute_baselines(predictor, parts, setting, holdout)
    list2DF(c(
      list(marker = markers, measured = measured, predicted = response$shift),
      compute_bounds(response$shift, response$variance),
      lapply(baselines, function(shift) rep_len(unname(shift), length(markers)))
    ))
  }, tested, rows$doses, settings))
  labels <- c(
    list(condition = rows$treatment),
    label_settings(measurements, settings, c("condition", "fold", names(table)))
  )
  labels <- lapply(labels, rep, each = length(markers))
  table <- list2DF(c(labels[1], table, labels[-1]))
  table_rows(table, which(!is.na(table$measured + table$predicted)))
}

# `parts` with each agent that the predictor lacks written as its targets and effects.
replace_unseen_agents <- function(parts, predictor, measurements) {
  is_seen <- parts$agent %in% predictor$measurements$rows$agent
  declared <- measurements$agents[measurements$agents$agent %in% parts$agent[!is_seen], ]
  declared <- declared[!duplicated(declared$target), ]
  absent <- rep(NA, nrow(declared))
  unseen <- list(absent, absent, declared$target, declared$effect, absent)
  Map(function(seen, own) c(seen[is_seen], own), parts, unseen)
}

compute_baselines <- function(predictor, parts, setting, holdout) {
  measurements <- predictor$measurements
  rows <- measurements$rows
  baselines <- list(covariance = NA_real_, mean = NA_real_, additive = NA_real_)
  doses <- stats::setNames(parts$dose, parts$agent)
  if (holdout == "context") {
    copies <- find_series_rows(predictor, doses)
    copies <- copies[rows$reference[copies] == setting$reference]
    baselines$mean <- average_shifts(
      measurements, copies[is_same_dose(rows$dose[copies], locate_in_series(doses)$dose)]
    )
    return(baselines)
  }
  baselines$mean <- get_mean_response(predictor, setting)
  if (holdout == "dose") {
    series <- intersect(find_series_rows(predictor, doses), which(rows$setting == setting$key))
    nearest <- series[which.min(abs(log(rows$dose[series] / doses)))]
    baselines$nearest_dose <- average_shifts(measurements, nearest)
  } else if (holdout == "combination") {
    baselines$additive <- sum_single_responses(predictor, parts, setting)$shift
  } else if (!is.null(predictor$correlations)) {
    baselines$covariance <- predict_by_covariance(predictor, parts)
  }
  baselines
}

predict_by_covariance <- function(predictor, parts) {
  is_unseen <- is.na(parts$agent)
  seen <- list_agent_targets(predictor$measurements, parts$agent[!is_unseen])
  markers <- c(seen$marker, match(parts$target[is_unseen], predictor$markers))
  changes <- vapply(c(seen$sign, effect_signs[parts$effect[is_unseen]]), function(sign) {
    sign * estimate_typical_effect(predictor$network, sign)$magnitude
  }, 0)
  correlations <- predictor$correlations[, markers, drop = FALSE]
  correlations[is.na(correlations)] <- 0
  among <- correlations[markers, , drop = FALSE]
  drop(correlations %*% solve(among + diag(1e-6, nrow(among)), changes))
}

# The prediction and each baseline, under their names in summary().
list_validation_predictions <- function(validation) {
  columns <- as.list(validation)
  columns$no_change <- 0 * validation$measured
  shown <- setdiff(names(baseline_names), setdiff("nearest_dose", names(columns)))
  predictions <- lapply(c("predicted", shown), function(name) {
    columns[[name]] %||% (NA * validation$measured)
  })
  stats::setNames(predictions, c("network", baseline_names[shown]))
}

#' @rdname validate_network
#' @param object A result of `validate_network()`.
#' @export
summary.pdabc_validation <- function(object, ...) {
  predictions <- list_validation_predictions(object)
  correlate <- function(x) suppressWarnings(stats::cor(x, object$measured))
  coverage <- mean(object$lower <= object$measured & object$measured <= object$upper)
  data.frame(
    prediction = names(predictions), r = vapply(predictions, correlate, 0),
    rmse = vapply(predictions, function(x) sqrt(mean((x - object$measured)^2)), 0),
    coverage = c(coverage, rep(NA, length(predictions) - 1)), row.names = NULL
  )
}

validation_columns <- c("condition", "measured", "predicted", "lower", "upper")

#' @export
print.pdabc_validation <- function(x, ...) {
  if (!all(c(validation_columns, "covariance") %in% names(x))) {
    return(NextMethod())
  }
  writeLines(paste0(
    counted(nrow(x), "shift"), " in ", counted(length(unique(x$condition)), "condition"),
    ", each predicted without its own cells:\n"
  ))
  scores <- summary(x)
  print(scores[!is.na(scores$rmse), ], digits = 2, row.names = FALSE)
  writeLines("\nas.data.frame() lists the shifts, and plot() draws them.")
  invisible(x)
}
