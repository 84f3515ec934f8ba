# The evidence that declared agents give in time courses.

# What is `acting` on each node in each series, as from acting_on(). For the default `method`, also
# the `responses` of estimate_series_responses(), and a `note` for the printed fit.
describe_series <- function(courses, targets, reference, method, job) {
  if (is.null(targets) && !is.null(reference)) {
    abort("{.arg reference} names the control of the {.arg targets}, so it needs {.arg targets}.")
  }
  if (method != "increment" && !is.null(reference)) {
    abort("{.arg reference} needs {.code method = \"increment\"}, not {.val {method}}.")
  }
  acting <- acting_on(courses, targets)
  targets <- check_series_targets(courses, targets)
  if (method != "increment" || length(targets$condition) == 0) {
    return(list(acting = acting))
  }
  responses <- estimate_series_responses(courses, targets, reference, job)
  if (is.null(responses) && !is.null(reference)) {
    abort("No condition in {.arg targets} has {.arg reference} {.val {reference}} as its control.")
  }
  list(acting = acting, responses = responses, note = describe_series_responses(responses))
}

describe_series_responses <- function(responses) {
  if (is.null(responses)) {
    return(paste(
      "No series is clearly the control of the `targets`, so their responses were not used.",
      "Name one in `reference`."
    ))
  }
  listed_note("Nodes that responded, at a false discovery rate of 0.05", paste(
    rowSums(responses$is_significant), "to", responses$agent, "against", responses$reference
  ))
}

# The response test of pdabc(), with each series' mean over time as one sample. NULL without a known
# control. Otherwise the `response_matrices`, contrasts by nodes, and
#   agent, reference, treatment, control  for each contrast, as labels and as indices
#   effects           contrasts by nodes: 0, or the index in target_effects
#   series_treatment, series_block  for each series
estimate_series_responses <- function(courses, targets, reference, job) {
  labels <- split_series_labels(courses, targets$condition)
  reference <- reference %||% infer_control_labels(labels$conditions, targets)
  if (length(reference) == 0 && all(is.na(targets$reference))) {
    return(NULL)
  }
  # Under their own names, some nodes would be taken for labels.
  nodes <- colnames(courses$values)
  markers <- paste0("node", order(label_order(nodes)))
  targets$target <- markers[match(targets$target, nodes)]
  table <- c(
    stats::setNames(matrix_columns(list(average_over_time(courses)), 2), markers),
    labels$conditions, list(block = labels$block, series = seq_along(courses$names))
  )
  study <- new_study(
    new_table(table), names(labels$conditions),
    markers = markers, reference = reference, strata = "block", sample = "series"
  )
  study$roles$has_targets <- TRUE
  cells <- study_cells(study)
  # A treatment that shares no block with its control gets no estimate, where pdabc() would stop.
  design <- build_design(cells[names(cells) != "block"], targets, study$reference, FALSE)
  cells <- label_treatments(cells, design)
  responses <- estimate_responses(core_input(cells, design, "gaussian"), design, cells, job)
  declared <- design$targets
  if (length(reference) == 0) declared <- declared[!is.na(declared$reference), ]
  treatments <- design$treatments
  rows <- which(treatments$treatment[responses$contrasts$treatment] %in% declared$condition)
  if (length(rows) == 0) {
    return(NULL)
  }
  contrasts <- responses$contrasts[rows, ]
  effects <- t(design$effects[markers, contrasts$treatment, drop = FALSE])
  effects[t(design$effects[markers, contrasts$control, drop = FALSE]) > 0] <- 0L
  matrices <- lapply(responses[response_matrices], function(values) {
    structure(values[rows, markers, drop = FALSE], dimnames = list(NULL, nodes))
  })
  c(matrices, list(
    agent = treatments$agent[contrasts$treatment], treatment = contrasts$treatment,
    reference = treatments$treatment[contrasts$control], control = contrasts$control,
    effects = effects, series_treatment = as.integer(design$rows), series_block = labels$block
  ))
}

# The control's label in each column of `conditions` that has a clear one. Unlike pdabc(), this
# never guesses from the readings: a few series are too little for that.
infer_control_labels <- function(conditions, targets) {
  unlist(lapply(unname(conditions), function(labels) {
    untreated <- setdiff(labels, targets$condition)
    choices <- list(
      intersect(untreated, attr(targets, "controls")), untreated, named_as_control(untreated)
    )
    Find(function(choice) length(choice) == 1, choices)
  }))
}

# The label columns that hold the `declared` `conditions`, and each series' `block`: its labels in
# those other columns that treated and untreated series share, such as the stimulus.
split_series_labels <- function(courses, declared) {
  labels <- as.list(courses$labels)
  is_condition <- vapply(labels, function(own) any(own %in% declared), NA)
  conditions <- labels[is_condition]
  if (!all(declared %in% unlist(labels))) {
    conditions <- list(courses$names)
    is_condition[] <- TRUE
  }
  names(conditions) <- paste0("condition", seq_along(conditions))
  is_treated <- Reduce(`|`, lapply(conditions, `%in%`, declared))
  block <- rep(1L, length(is_treated))
  for (own in labels[!is_condition]) {
    finer <- group_codes(list(block, own))
    if (mean(finer[is_treated] %in% finer[!is_treated]) >= 0.5) block <- finer
  }
  list(conditions = conditions, block = block)
}

# Series by nodes. The shared course is taken out first, so that a missing frame shifts nothing.
average_over_time <- function(courses) {
  values <- courses$values
  levels <- column_moments(values)
  residuals <- values - shared_trend(courses, list(levels = levels))$values
  means <- matrix(NA_real_, length(courses$names), ncol(values), dimnames = dimnames(values))
  means[unique(courses$series), ] <- group_means(residuals, courses$series)
  means + down_rows(levels$mean, means)
}

# `found` with the `responses` in its scores and q-values, and the `agent` behind each direct arc.
# They add to the score, so they decide the ranking where the courses say little.
add_response_evidence <- function(found, responses, steps, candidates, settings) {
  if (is.null(responses)) {
    return(found)
  }
  statistics <- abs(responses$shift / responses$standard_error)
  statistics[is.na(statistics)] <- 0
  evidence <- score_transmission(statistics, responses$effects > 0)
  direct <- test_direct_effects(responses, statistics, steps, replace(evidence, !candidates, NA))
  arcs <- direct$from + nrow(candidates) * (direct$to - 1)
  evidence[arcs] <- evidence[arcs] + pmax(0, 1 - 2 * direct$q)
  found$score <- apply_softplus(found$score + 0.1 * evidence) * candidates
  found$responses <- tabulate_series_responses(responses)

  is_called <- direct$q <= settings$fdr & settings$permutations > 0
  direct <- direct[is_called, ]
  arcs <- arcs[is_called]
  found$q[arcs] <- pmin(found$q[arcs], direct$q, na.rm = TRUE)
  found$sign[arcs] <- ifelse(is.na(direct$sign), found$sign[arcs], direct$sign)
  found$agent <- array(NA_character_, dim(candidates))
  found$agent[arcs] <- responses$agent[direct$contrast]
  found
}

# Keeps scores positive and in order, and changes none by more than `width`.
apply_softplus <- function(x, width = 0.01) pmax(x, 0) + width * log1p(exp(-abs(x) / width))

# Cause by effect, from -0.5 to 0.5. An agent that moves or targets a cause also moves its effects,
# so an arc gains if the effect responded too, and loses if it did not. A node counts as half moved
# at a t statistic of 4. A target's own reading says nothing about its causes.
score_transmission <- function(statistics, is_target) {
  moved <- replace(statistics^2 / (statistics^2 + 4^2), is_target, 1)
  crossprod(moved, (moved - 0.5) * !is_target) / pmax(1, colSums(moved))
}

# A row for each arc `from` a target `to` a node that responded, with the `contrast` that best shows
# it, its `sign` and its `q`-value. Of several targets, that with most `transmission` is tested. A
# mediator must have moved, with at least half the t statistic of the node that it would explain.
test_direct_effects <- function(responses, statistics, steps, transmission) {
  is_target <- responses$effects > 0
  found <- which(responses$is_significant & !is_target, arr.ind = TRUE)
  tests <- list2DF(list(contrast = unname(found[, 1]), to = unname(found[, 2])))
  tests$from <- vapply(seq_len(nrow(tests)), function(row) {
    support <- replace(transmission[, tests$to[row]], !is_target[tests$contrast[row], ], NA)
    c(which.max(support), NA_integer_)[[1]]
  }, 0L)
  tests <- tests[!is.na(tests$from), ]
  tests$q <- numeric(nrow(tests))
  for (contrast in unique(tests$contrast)) {
    paired <- pair_steps(steps, responses, contrast)
    size <- statistics[contrast, ] * !is_target[contrast, ]
    rows <- which(tests$contrast == contrast)
    tests$q[rows] <- mapply(function(from, to) {
      test_mediation(paired, from, to, setdiff(which(size > max(2, size[to] / 2)), to))
    }, tests$from[rows], tests$to[rows])
  }
  responded <- cbind(tests$contrast, tests$to)
  tests$q <- pmax(stats::p.adjust(tests$q, "BH"), responses$p_adjusted[responded])
  tests$sign <- sign(responses$shift[responded]) *
    c(-1, 1, NA)[responses$effects[cbind(tests$contrast, tests$from)]]
  tests <- tests[order(tests$q), ]
  tests[!duplicated(tests[c("from", "to")]), ]
}

# The steps of a contrast's treated series, less the mean control step of the same block and time:
# the differences of the `starts`, `ends`, `middles` and their `squares`, and the `control` middles.
pair_steps <- function(steps, responses, contrast) {
  treatment <- responses$series_treatment[steps$series]
  frame <- group_codes(list(responses$series_block[steps$series], steps$elapsed))
  controls <- which(treatment == responses$control[contrast])
  treated <- which(treatment == responses$treatment[contrast] & frame %in% frame[controls])
  get_control <- function(values) {
    means <- group_means(values[controls, , drop = FALSE], frame[controls])
    means[as.character(frame[treated]), , drop = FALSE]
  }
  middles <- (steps$causes + steps$ends) / 2
  parts <- list(
    starts = steps$causes, ends = steps$observed, middles = middles, squares = middles^2
  )
  c(
    lapply(parts, function(values) values[treated, , drop = FALSE] - get_control(values)),
    list(control = get_control(middles))
  )
}

# The p-value that one of the `mediators` carries the whole effect of the agent on node `to`. The
# agent enters as a constant and in proportion to the untreated level of its target, `from`. Noisy
# readings of a mediator leave part of the effect, which enough series would make significant. So
# the p-value is 1 if a mediator explains half of what it and the agent explain together.
test_mediation <- function(paired, from, to, mediators) {
  rows <- !is.na(paired$ends[, to])
  freedom <- sum(rows) - 5
  if (length(mediators) == 0 || freedom < 3) {
    return(as.numeric(length(mediators) > 0))
  }
  sum_squares <- function(terms) {
    predictors <- cbind(paired$starts[, to], terms)[rows, , drop = FALSE]
    max(sum(stats::.lm.fit(predictors, paired$ends[rows, to])$residuals^2), 1e-300)
  }
  terms <- lapply(mediators, function(node) cbind(paired$middles[, node], paired$squares[, node]))
  reduced <- vapply(terms, sum_squares, 0)
  full <- vapply(lapply(terms, cbind, 1, paired$control[, from]), sum_squares, 0)
  # The upper tail of an F statistic with 2 degrees of freedom in its numerator.
  if (any(reduced - full <= sum_squares(NULL) - reduced)) 1 else max(full / reduced)^(freedom / 2)
}

tabulate_series_responses <- function(responses) {
  contrasts <- c(t(row(responses$shift)))
  columns <- c("shift", "standard_error", "p_adjusted")
  list2DF(c(
    lapply(responses[c("agent", "reference")], `[`, contrasts),
    list(node = rep(colnames(responses$shift), nrow(responses$shift))),
    lapply(responses[columns], function(values) c(t(values)))
  ))
}
