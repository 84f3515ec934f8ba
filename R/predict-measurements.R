# The responses of a fit, arranged for prediction.
#   rows      one for each treatment, reference and context: the `treatment`, its `condition`, the
#             `reference` (a condition), the `context` (an index), their joint key `setting`, the
#             joined `agent`, the `agent_count`, the `series` and `dose` of locate_in_series(),
#             the `doses` (a list of vectors, named by agent), whether it `is_chained`, and
#             whether it `is_active`: any marker responds to its last agent
#   shift, variance   rows by markers. The variance is inflated so that its normal 95% interval is
#             the t interval of the response test
#   agents    a row for each `agent` and `target`, with its `effect` and whether it is `measured`
#   contexts  one row of labels for each context
# A fit with one condition, or without a known control, has no rows.
tabulate_measurements <- function(fit) {
  experiment <- tryCatch(get_controlled_experiment(fit), pdabc_error = function(error) NULL)
  if (is.null(experiment)) {
    return(make_empty_measurements(fit$nodes))
  }
  design <- experiment$design
  responses <- experiment$responses
  treatments <- design$treatments
  parts <- unique(design$agents[c("treatment", "agent", "dose")])
  parts$dose[which(parts$dose <= 0)] <- NA
  doses <- split(
    stats::setNames(as.double(parts$dose), parts$agent),
    factor(parts$treatment, treatments$treatment)
  )
  margin <- responses$standard_error * compute_t_quantiles(responses$degrees_of_freedom)
  contrasts <- add_chained_contrasts(c(as.list(responses$contrasts), list(
    doses = unname(doses[responses$contrasts$treatment]),
    shift = responses$shift[, fit$nodes, drop = FALSE],
    variance = (margin[, fit$nodes, drop = FALSE] / interval_quantile)^2
  )))
  doses <- lapply(contrasts$doses, sort_doses)
  series <- lapply(doses, locate_in_series)
  reference <- treatments$condition[contrasts$control]
  rows <- list2DF(list(
    treatment = treatments$treatment[contrasts$treatment],
    condition = treatments$condition[contrasts$treatment], reference = reference,
    context = contrasts$context, setting = make_setting_keys(contrasts$context, reference),
    agent = vapply(doses, function(own) paste(names(own), collapse = "+"), ""),
    agent_count = lengths(doses), series = vapply(series, `[[`, "", "series"),
    dose = vapply(series, `[[`, 0, "dose"), doses = doses,
    is_chained = seq_along(doses) > nrow(responses$contrasts),
    is_active = unname(rowSums(responses$is_significant, na.rm = TRUE) > 0)[contrasts$origin]
  ))
  is_missing <- !is.finite(contrasts$shift + contrasts$variance)
  measurements <- list(
    rows = rows, shift = replace(contrasts$shift, is_missing, NA),
    variance = replace(pmax(contrasts$variance, min_variance), is_missing, NA),
    agents = unique(design$agents[c("agent", "target", "effect", "measured")]),
    contexts = design$contexts
  )
  subset_measurements(measurements, which(rows$agent_count > 0 & rowSums(!is_missing) > 0))
}

interval_quantile <- stats::qnorm(0.975)
min_variance <- 1e-10

make_empty_measurements <- function(markers) {
  values <- matrix(0, 0, length(markers), dimnames = list(NULL, markers))
  text <- character()
  list(
    rows = list2DF(list(
      treatment = text, condition = text, reference = text, context = integer(), setting = text,
      agent = text, agent_count = integer(), series = text, dose = double(), doses = list(),
      is_chained = logical(), is_active = logical()
    )),
    shift = values, variance = values,
    agents = list2DF(list(agent = text, target = text, effect = text, measured = logical()))
  )
}

# Where a control is itself a treatment, as B is for A+B, adds the contrast of A+B with B's control.
# `origin` is each row's index in `contrasts`.
add_chained_contrasts <- function(contrasts) {
  make_keys <- function(treatment) paste(treatment, contrasts$context)
  parents <- match(make_keys(contrasts$control), make_keys(contrasts$treatment))
  own <- which(lengths(contrasts$doses[parents]) > 0)
  parents <- parents[own]
  select <- function(name, rows) contrasts[[name]][rows, , drop = FALSE]
  # The samples of the intermediate treatment cancel.
  fraction <- contrasts$control_fraction
  variance <- select("variance", own) * (1 - fraction[own]) +
    select("variance", parents) * fraction[parents]
  list(
    origin = c(seq_along(contrasts$treatment), own),
    treatment = c(contrasts$treatment, contrasts$treatment[own]),
    control = c(contrasts$control, contrasts$control[parents]),
    context = c(contrasts$context, contrasts$context[own]),
    doses = c(contrasts$doses, Map(c, contrasts$doses[own], contrasts$doses[parents])),
    shift = rbind(contrasts$shift, select("shift", own) + select("shift", parents)),
    variance = rbind(contrasts$variance, variance)
  )
}

make_setting_keys <- function(context, reference) paste(context, reference)

sort_doses <- function(doses) {
  doses <- doses[!duplicated(names(doses))]
  doses[order(enc2utf8(as.character(names(doses))), method = "radix")]
}

# Treatments with the same agents in the same dose ratio form a `series`. The `dose` within it is
# that of the first agent that has one, or NA.
locate_in_series <- function(doses) {
  dose <- unname(c(doses[!is.na(doses)], NA_real_)[1])
  list(series = paste(names(doses), signif(doses / dose, 6), collapse = "\r"), dose = dose)
}

is_same_dose <- function(doses, dose) {
  if (is.na(dose)) is.na(doses) else (abs(doses / dose - 1) < 1e-6) %in% TRUE
}

subset_measurements <- function(measurements, indices) {
  measurements$rows <- table_rows(measurements$rows, indices)
  measurements$shift <- measurements$shift[indices, , drop = FALSE]
  measurements$variance <- measurements$variance[indices, , drop = FALSE]
  measurements
}

# Whether each row has the highest dose of its series in its setting.
is_top_dose <- function(rows) {
  sorted <- order(-rows$dose)
  is_first <- !duplicated(paste(rows$series, rows$setting)[sorted])
  is_first[order(sorted)]
}

# The rows of `agents` for those with exactly one target.
list_specific_agents <- function(agents) {
  is_specific <- !is.na(agents$target) & !agents$agent %in% agents$agent[duplicated(agents$agent)]
  table_rows(agents, which(is_specific))
}

# The root mean square of each row's shifts, in standard errors.
compute_response_sizes <- function(measurements) {
  sqrt(rowMeans(measurements$shift^2 / measurements$variance, na.rm = TRUE))
}

# The mean of the known shifts in `indices`, or 0 where there is none.
average_shifts <- function(measurements, indices) {
  means <- colMeans(measurements$shift[indices, , drop = FALSE], na.rm = TRUE)
  replace(means, is.na(means), 0)
}
