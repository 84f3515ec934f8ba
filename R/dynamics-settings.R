# What learn_dynamics() is asked for, checked before any fit.

dynamics_settings <- function(method, preset, lags, fdr, permutations, snapshots) {
  published <- method %in% c("cgp", "cenr")
  if (preset == "paper" && !published) {
    abort("{.code preset = \"paper\"} needs {.arg method} {.val cgp} or {.val cenr}.")
  }
  if (snapshots && method != "increment") {
    abort("{.code snapshots = TRUE} has one method of its own. Leave out {.arg method}.")
  }
  lags <- check_count(lags, "lags", 1, 5)
  fdr <- check_number(fdr, "fdr", 0.001, 0.5)
  if (!is.null(permutations)) {
    permutations <- check_count(permutations, "permutations", 0, 1e5)
    if (permutations > 0 && 2 / (1 + permutations) > fdr) {
      abort("{.arg permutations} must be at least {ceiling(2 / fdr) - 1} for this {.arg fdr}.")
    }
  }
  list(
    method = method, preset = preset, lags = if (published) lags else 1L, fdr = fdr,
    permutations = permutations, models_pace = !published, snapshots = snapshots,
    least_steps = if (method == "dbn") min_cells else 3
  )
}

# A small network gives few scores in each shuffle, and so needs more shuffles for steady calls,
# unless its courses are very long.
count_permutations <- function(settings, shuffle, known, steps) {
  if (is.null(shuffle$draw) || is.null(settings$permutations) && settings$preset == "paper") {
    return(0L)
  }
  steady <- min(100, 10000 / sum(known$candidates), 2e6 / length(steps$response))
  usual <- max(20, 2 / settings$fdr, steady)
  settings$permutations %||% as.integer(ceiling(usual))
}

check_numbers <- function(x, name, min, max) {
  if (!is.numeric(x) || !length(x) %in% 1:10 || !isTRUE(all(x >= min & x <= max))) {
    abort("{.arg {name}} must be one number from {min} to {max}, or up to ten to choose among.")
  }
  unique(as.numeric(x))
}

check_courses <- function(courses, settings) {
  values <- courses$values
  most_nodes <- c(increment = 1000, cenr = 500, cgp = 200, dbn = 200)[[settings$method]]
  if (ncol(values) > most_nodes || length(values) > 1e7) {
    abort(
      "{.arg x} has {ncol(values)} nodes at {nrow(values)} times.",
      "The limit of {.val {settings$method}} is {most_nodes} nodes and 10 million readings.",
      "Choose some with {.arg nodes}."
    )
  }
  counts <- tabulate(courses$series, length(courses$names))
  steps <- sum(pmax(0, counts - settings$lags))
  needed <- if (settings$snapshots) 2 else max(4, settings$least_steps)
  if (max(counts) < settings$lags + 2 || steps < needed) {
    abort(
      "Too few times: the longest series has {max(counts)}, and all give {steps} step{?s}.",
      "{.val {settings$method}} needs a series of {settings$lags + 2} times, and",
      "{needed} steps in all.",
      if (length(counts) > 1) "The series are told apart by {.val {names(courses$labels)}}."
    )
  }
  moments <- column_moments(courses$cells$values %||% values)
  constant <- colnames(values)[is.na(moments$sd) | moments$sd <= 1e-12 * abs(moments$mean)]
  if (length(constant) > 0) {
    abort(
      "The node{?s} {.val {constant}} {?is/are} constant.", "Choose the others with {.arg nodes}."
    )
  }
  if (length(unique(courses$protein)) < 2) {
    abort("All nodes belong to {.val {courses$protein[1]}}, and a network needs two proteins.")
  }
  short <- courses$names[counts <= settings$lags]
  if (length(short) > 0) {
    courses$notes <- c(courses$notes, paste0("Too short to use: series ", toString(short, 80), "."))
  }
  courses
}

# The nodes that the experimenter set, which can only be causes: doses, and nodes that are constant
# in each series or sample, or restate the time.
find_input_nodes <- function(courses, dose) {
  nodes <- colnames(courses$values)
  cells <- courses$cells
  is_design <- if (is.null(cells)) {
    apply(courses$values, 2, function(x) {
      adds_no_groups(x, courses$series) || isTRUE(abs(stats::cor(x, courses$time)) > 1 - 1e-12)
    })
  } else {
    apply(cells$values, 2, is_sample_setting)
  }
  is_design | is_dose_name(nodes) | nodes %in% c(dose, cells$doses)
}

# The prior over nodes, with the `candidates` that may be reported and the `factors` of their
# penalties. What the prior says of two proteins holds for all their regions.
dynamics_prior <- function(prior, courses, method, dose) {
  nodes <- colnames(courses$values)
  protein <- courses$protein
  stated <- prior_matrices(prior, union(nodes, protein))
  known <- lapply(stated, function(table) {
    own <- unname(table[nodes, nodes])
    if (identical(nodes, protein)) own else ifelse(own != 0, own, unname(table[protein, protein]))
  })
  known$forbidden[, find_input_nodes(courses, dose)] <- TRUE
  known$required <- known$required & !known$forbidden & diag(length(nodes)) == 0
  known$candidates <- outer(protein, protein, `!=`) & !known$forbidden | known$required
  fitted <- if (method == "cenr") !known$forbidden & diag(length(nodes)) == 0 else known$candidates
  known$factors <- exp(-known$log_odds / 6) * !known$required
  known$factors[!fitted] <- Inf
  known
}
