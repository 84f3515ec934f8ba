# The cells of a cohort, and what is measured in each sample: the cells of one donor in one group.

# The markers' `values`, the `covariates` that vary within samples and the acquisition `time`, with
# each cell's `group`, `donor` and `block` of condition and strata. `samples` lists each sample's
# rows, and `donor_covariates` are the named covariates that are constant in most.
# A `fit` supplies the roles that `roles` leaves open. `absent` are its columns that `x` lacks.
cohort_cells <- function(x, roles, fit, assay) {
  sites <- if (is.null(roles$markers)) fit$settings[["sites"]]
  if (!is.null(fit)) {
    roles$markers <- roles$markers %||%
      c(setdiff(fit$nodes, c(unlist(roles), names(sites))), unlist(sites, use.names = FALSE))
  }
  inherited <- get_inherited_roles(fit, roles)
  input <- as_cell_table(
    x, assay, roles$markers, unlist(c(roles, inherited)),
    finds_depth = !identical(roles$covariates, character())
  )
  check_roles(roles, names(input$table))
  named_covariates <- roles$covariates
  roles[names(inherited)] <- lapply(inherited, intersect, names(input$table))
  blocks <- unique(c(roles$group, roles$donor, input$condition, roles$condition, roles$strata))
  settled <- merge_sites(settle_columns(input, roles$markers, blocks, roles$covariates), sites)
  markers <- settled$markers
  refuse_any(intersect(markers, blocks), "Column {.val {first}} holds labels, so it is no marker.")
  depth <- add_depth(settled$table, input$totals)
  table <- depth$table
  samples <- group_rows(table, c(roles$donor, roles$group), "donor")
  covariates <- .subset(table, c(roles$covariates, depth$column))
  constant_fraction <- vapply(covariates, compute_constant_fraction, 0, samples)
  varying <- covariates[constant_fraction < 1]
  is_donor_level <- constant_fraction > 0.5 & names(covariates) %in% named_covariates
  time <- spare_channels(input$channels, list(markers = markers, strata = blocks))$time
  list(
    values = Map(check_marker, .subset(table, markers), markers), markers = markers,
    covariates = Map(check_covariate, varying, names(varying)),
    donor_covariates = covariates[is_donor_level],
    time = spare_columns(table, time), group = if (!is.null(roles$group)) table[[roles$group]],
    donor = if (is.null(roles$donor)) rep(1L, nrow(table)) else table[[roles$donor]],
    samples = samples, block = group_codes(.subset(table, c(blocks, settled$strata))),
    absent = setdiff(unlist(inherited), c(names(table), "overall", fit$settings$donor)),
    notes = c(settled$notes, adjustment_note(c(settled$strata, depth$column)))
  )
}

# The `covariates` and `strata` of a fit, where `roles` has none. Its design's columns are strata.
get_inherited_roles <- function(fit, roles) {
  settings <- fit$settings
  doses <- if (isFALSE(fit[["design"]]$has_cell_dose)) settings$dose
  strata <- c(settings$strata, settings[["condition"]], settings[["context"]], doses)
  inherited <- list(covariates = settings$covariates, strata = strata)
  is_open <- vapply(names(inherited), function(role) is.null(roles[[role]]), NA)
  lapply(inherited[is_open], setdiff, unlist(roles))
}

# Each sample's rows that miss no value in the `columns`.
list_complete_rows <- function(cells, columns) {
  is_complete <- do.call(stats::complete.cases, unname(c(list(cells$block), columns)))
  lapply(cells$samples, function(rows) rows[is_complete[rows]])
}

# The fraction of the `samples` in which `values` is constant.
compute_constant_fraction <- function(values, samples) {
  mean(vapply(samples, function(rows) length(unique(stats::na.omit(values[rows]))) <= 1, NA))
}

# The core's input for a list of `samples`' rows, which are its conditions. Blocks are its strata.
build_sample_input <- function(cells, samples) {
  rows <- unlist(samples, use.names = FALSE)
  sample <- lapply(cells[c("values", "covariates", "time")], lapply, `[`, rows)
  sample$n <- length(rows)
  sample$condition <- factor(rep(seq_along(samples), lengths(samples)))
  sample$stratum <- factor(cells$block[rows])
  sample$masses <- numeric(length(cells$values))
  effects <- matrix(0L, length(cells$values), length(samples))
  core_input(sample, list(baseline = seq_along(samples), effects = effects), "k2")
}

# The links' `from` and `to`, and their `index` among all pairs of markers.
tested_links <- function(markers, network) {
  limit <- 1000
  if (length(markers) < 2 || length(markers) > limit) {
    abort("From 2 to {limit} markers are needed, not {length(markers)}.")
  }
  linked <- if (is.null(network)) 1 - diag(length(markers)) else as_adjacency(network, markers)
  pairs <- which(upper.tri(linked), arr.ind = TRUE)
  index <- which((linked + t(linked))[pairs] > 0)
  if (length(index) == 0) {
    abort("{.arg network} has no link to test.")
  }
  list(from = markers[pairs[index, 1]], to = markers[pairs[index, 2]], index = index)
}

# For each sample with enough complete cells: its `group`, `donor` and donor-level `covariates`, and
#   correlations           a list of the markers' correlation matrices
#   sizes                  samples by pairs of markers: Fisher's z of the partial correlation
#   sampling_variance      the variance of z over cells
#   log_precisions         samples by markers: the log diagonal of the inverse correlation matrix
#   log_reliabilities      samples by markers: see estimate_reliability()
#   means, log_variances   samples by markers, on a rank-based scale that all samples share
measure_samples <- function(cells) {
  labels <- names(Filter(is.factor, cells$values))
  refuse_any(labels, "Column {.val {first}} holds labels, so it is no marker.")
  rows <- list_complete_rows(cells, c(cells$values, cells$covariates, cells$donor_covariates))
  incomplete_count <- length(cells$block) - sum(lengths(rows))
  job <- new_job("Measuring samples", 1)
  measured <- lapply(cli::cli_progress_along(rows, "Measuring samples"), function(index) {
    measure_sample(rows[[index]], names(rows)[index], cells, job)
  })
  is_usable <- lengths(measured) > 0
  if (!any(is_usable)) {
    abort("No sample has {length(cells$markers) + min_cells} cells without a missing value.")
  }
  get_part <- function(name) unname(lapply(measured[is_usable], `[[`, name))
  first_rows <- vapply(rows[is_usable], `[`, 0L, 1)
  moments <- compute_marker_moments(cells, rows[is_usable], job)
  list(
    group = cells$group[first_rows], donor = as.character(cells$donor[first_rows]),
    covariates = lapply(cells$donor_covariates, function(values) {
      if (!is.numeric(values)) {
        return(values[first_rows])
      }
      vapply(rows[is_usable], function(rows) stats::median(values[rows]), 0, USE.NAMES = FALSE)
    }),
    correlations = get_part("correlations"), sizes = do.call(rbind, get_part("sizes")),
    sampling_variance = unlist(get_part("sampling_variance")),
    log_precisions = do.call(rbind, get_part("log_precisions")),
    log_reliabilities = do.call(rbind, get_part("log_reliabilities")),
    means = moments$means, log_variances = moments$log_variances,
    notes = c(
      if (incomplete_count > 0) {
        sprintf("Cells left out for a missing value: %d.", incomplete_count)
      },
      if (!all(is_usable)) sprintf("Samples left out for too few cells: %d.", sum(!is_usable))
    )
  )
}

compute_marker_moments <- function(cells, samples, job) {
  max_cell_count <- 2000
  min_variance <- 0.1
  samples <- lapply(samples, function(rows) rows[spaced_rows(length(rows), max_cell_count)])
  input <- build_sample_input(cells, samples)
  moments <- lapply(cpp_compute_rank_moments(input, job), function(moment) {
    moment[, match(cells$markers, input$nodes), drop = FALSE]
  })
  list(means = moments$means, log_variances = log(pmax(moments$variances, min_variance)))
}

# NULL if the `rows` are too few.
measure_sample <- function(rows, label, cells, job) {
  min_degrees <- length(cells$markers) + min_cells - 1
  if (length(rows) <= min_degrees) {
    return(NULL)
  }
  input <- build_sample_input(cells, list(rows))
  found <- cpp_correlate_markers(input, job)
  if (found$degrees_of_freedom < min_degrees) {
    return(NULL)
  }
  indices <- match(cells$markers, input$nodes)
  correlations <- found$correlations[indices, indices]
  diag(correlations) <- 1
  precision <- invert_correlations(correlations, cells$markers, label)
  partial <- -stats::cov2cor(precision)
  list(
    correlations = correlations, sizes = atanh(partial[upper.tri(partial)]),
    log_precisions = log(diag(precision)),
    log_reliabilities = log(vapply(input$values[indices], estimate_reliability, 0)),
    sampling_variance = 1 / (found$degrees_of_freedom - length(indices))
  )
}

invert_correlations <- function(correlations, markers, label) {
  factor <- suppressWarnings(chol(correlations, pivot = TRUE, tol = 1e-10))
  pivot <- attr(factor, "pivot")
  if (attr(factor, "rank") < ncol(correlations)) {
    abort(
      "In the sample {.val {label}}, {.val {markers[rev(pivot)[1]]}} repeats others.",
      "Leave it out of {.arg markers}."
    )
  }
  chol2inv(factor)[order(pivot), order(pivot)]
}
