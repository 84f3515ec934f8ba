# What the report says of inhibiting each marker: the measurement, the prediction, and how well
# such predictions did.

max_predicted_markers <- 200
min_listed_shift <- 0.1

build_inhibition_view <- function(fit, effects, validation) {
  measured <- select_inhibitor_effects(fit, effects)
  experiments <- measured[!duplicated(measured$target), ]
  predictor <- if (length(fit$nodes) <= max_predicted_markers) {
    compute_if_available(new_predictor(fit, "fit", frame = environment()))
  }
  predicted <- if (!is.null(predictor)) predict_report_inhibitors(fit, predictor, experiments)
  list(
    validation = if (!is.null(predictor)) describe_validation(validation, predictor),
    experiments = if (NROW(experiments) > 0) {
      list2DF(list(target = experiments$target, text = paste0(
        experiments$treatment, " against ", experiments$reference,
        ifelse(experiments$context == "", "", paste0(" (", experiments$context, ")"))
      )))
    } else {
      list()
    },
    shifts = join_inhibitor_shifts(measured, predicted)
  )
}

# The rows of `effects` in the clearest contrast of an inhibitor of each `target` alone.
select_inhibitor_effects <- function(fit, effects) {
  if (is.null(effects)) {
    return(NULL)
  }
  agents <- list_specific_agents(
    unique(get_experiment(fit)$design$agents[c("agent", "target", "effect")])
  )
  agents <- agents[agents$effect == "inhibit", ]
  effects$target <- agents$target[match(effects$agent, agents$agent)]
  effects <- effects[!is.na(effects$target) & !is.na(effects$shift), ]
  sizes <- stats::ave(compute_relative_shifts(effects)^2, effects$contrast, FUN = sum)
  sorted <- order(-sizes)
  effects[effects$contrast %in% effects$contrast[sorted][!duplicated(effects$target[sorted])], ]
}

# The network's prediction for an inhibitor of each marker. For a target of `experiments`, it is for
# that experiment's context and control, and omits the responses to the target's agents.
predict_report_inhibitors <- function(fit, predictor, experiments) {
  predict_inhibitor <- function(predictor, target, settings) {
    part <- list(agent = NA, dose = NA, target = target, effect = "inhibit", magnitude = NA)
    average_over_settings(predictor, part, settings)
  }
  tested <- fit$nodes[fit$nodes %in% experiments$target]
  untested <- setdiff(fit$nodes, tested)
  settings <- list_settings(
    parse_context(predictor$measurements, NULL)$contexts, predictor$default_reference
  )
  responses <- lapply(untested, predict_inhibitor, predictor = predictor, settings = settings)
  folds <- unname(split(tested, assign_folds(length(tested))))
  for (fold in folds) {
    reduced <- hold_out_targets(fit, predictor, match(fold, fit$nodes))
    own <- experiments[match(fold, experiments$target), ]
    contexts <- get_experiment(fit)$responses$contrasts$context[own$contrast]
    responses <- c(responses, Map(function(target, context, reference) {
      predict_inhibitor(reduced, target, list_settings(context, reference))
    }, fold, contexts, own$reference))
  }
  targets <- rep(c(untested, unlist(folds)), each = length(fit$nodes))
  list2DF(c(list(target = targets), tabulate_responses(responses, fit$nodes)))
}

# `predictor` without the measurements and arcs that the agents on `markers` (indices) gave.
hold_out_targets <- function(fit, predictor, markers) {
  rows <- predictor$measurements$rows
  singles <- which(rows$agent_count == 1)
  declared <- list_agent_targets(predictor$measurements, rows$agent[singles])
  kept <- setdiff(singles, singles[declared$index[declared$marker %in% markers]])
  reduced <- new_predictor(
    fit, "fit", subset_measurements(predictor$measurements, kept), parent.frame()
  )
  reduced$edges <- remove_target_evidence(predictor$edges, markers, declared$marker)
  reduced$calibration <- predictor$calibration
  reduced
}

# One record for each `target` and `marker` with a measured response or a sizeable prediction.
join_inhibitor_shifts <- function(measured, predicted) {
  columns <- c("target", "marker")
  records <- unique(rbind(
    measured[measured$is_called, columns],
    predicted[which(abs(as.double(predicted$shift)) >= min_listed_shift), columns]
  ))
  if (NROW(records) == 0) {
    return(list())
  }
  make_keys <- function(table) paste(table$target, table$marker, sep = "\r")
  select_estimates <- function(table, is_clear) {
    estimates <- c(lapply(table[c("shift", "lower", "upper")], round, 2), list(isClear = is_clear))
    table_rows(estimates, match(make_keys(records), make_keys(table)))
  }
  rownames(records) <- NULL
  if (!is.null(measured)) {
    records$measured <- select_estimates(measured, measured$is_called)
  }
  if (!is.null(predicted)) {
    records$predicted <- select_estimates(predicted, predicted$lower * predicted$upper > 0)
  }
  records
}

# The `verdict` on predictions and its `details`. Only `validation`, from validate_network(), can
# show a gain: the predictor's own check uses a network that was learned from the tested responses.
describe_validation <- function(validation, predictor) {
  if (is.null(validation)) {
    return(list(
      verdict = "These predictions have not been validated.",
      details = describe_network_weight(predictor$calibration)
    ))
  }
  scores <- summary(validation)
  errors <- scores$rmse[match(c("network", "no change"), scores$prediction)]
  gain <- 1 - errors[1] / errors[2]
  list(
    verdict = if (isTRUE(gain >= 0.1)) {
      sprintf("Such predictions had %.0f%% less error than assuming no change.", 100 * gain)
    } else {
      "Such predictions did little or no better than assuming no change."
    },
    details = sprintf(
      paste(
        "The network was learned again without each target's experiments (%s). It missed them by",
        "%.2f SD, and \"no change\" by %.2f SD. The 95%% intervals held %.0f%% of the shifts."
      ),
      counted(length(unique(validation$condition)), "treatment"), errors[1], errors[2],
      100 * scores$coverage[scores$prediction == "network"]
    )
  )
}

describe_network_weight <- function(calibration) {
  if (calibration$target_count == 0) {
    return("The study has no agent on a measured marker to check them against.")
  }
  sprintf(
    paste(
      "Their size and intervals are fitted to the study's own %s, which the network was learned",
      "from. For a new target they often do no better than assuming no change."
    ),
    counted(calibration$target_count, "target")
  )
}

# `validation` as a list with an element for each of `fits`: NULL, or its left-out targets.
parse_report_validation <- function(validation, fits) {
  if (is.null(validation)) {
    return(vector("list", length(fits)))
  }
  if (is.data.frame(validation)) validation <- list(validation)
  is_valid <- is.list(validation) && length(validation) == length(fits) &&
    all(vapply(validation, inherits, TRUE, "pdabc_validation")) &&
    (length(fits) == 1 || setequal(names(validation), names(fits)))
  if (!is_valid) {
    abort(
      "{.arg validation} must be a result of {.fn validate_network}, or a list of them that is
       named by the groups of {.arg x}."
    )
  }
  if (length(fits) > 1) validation <- validation[names(fits)]
  Map(check_target_validation, validation, fits)
}

check_target_validation <- function(validation, fit) {
  check_columns(validation, c(validation_columns, "marker"), "validation")
  check_known(unique(validation$marker), fit$nodes, "validation", "marker")
  # Only a holdout of targets has this baseline, and only if the fit stores correlations.
  if (!is.null(fit[["summary"]]$correlations) && all(is.na(validation[["covariance"]]))) {
    abort("{.arg validation} must be from {.code holdout = \"target\"}, which tests new targets.")
  }
  validation
}
