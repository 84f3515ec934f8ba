# Studies with known responses, for bench-responses.R and the tests. They share no code with the
# package's simulators.

# Wells of the conditions in the row names of `shifts`, a matrix of conditions by markers in
# standard deviations of the cells. The first row is the control.
#   well_sd        deviation between wells, recycled over markers
#   shared_sd      deviation between wells that all markers share
#   donor_sd       above 0, the i-th replicate of every condition is from donor i
#   cell_counts    cells in a well, drawn from this vector; 1 gives bulk rows
#   mean_count     NULL for log-normal values, or the median rate of Poisson counts
simulate_wells <- function(shifts, replicates = 3, well_sd = 0.2, shared_sd = 0, donor_sd = 0,
                           cell_counts = 100, mean_count = NULL) {
  wells <- expand.grid(replicate = seq_len(replicates), condition = seq_len(nrow(shifts)))
  draw_matrix <- function(row_count, sd) {
    matrix(stats::rnorm(row_count * ncol(shifts), sd = sd), row_count, byrow = TRUE)
  }
  means <- shifts[wells$condition, ] + draw_matrix(nrow(wells), rep_len(well_sd, ncol(shifts))) +
    stats::rnorm(nrow(wells), sd = shared_sd) +
    draw_matrix(replicates, donor_sd)[wells$replicate, ]
  sizes <- cell_counts[sample.int(length(cell_counts), nrow(wells), replace = TRUE)]
  well <- rep(seq_len(nrow(wells)), sizes)
  values <- exp(unname(means)[well, ] + draw_matrix(length(well), max(cell_counts) > 1))
  if (!is.null(mean_count)) {
    values[] <- stats::rpois(length(values), mean_count * values)
  }
  colnames(values) <- colnames(shifts)
  cells <- data.frame(condition = rownames(shifts)[wells$condition[well]], values)
  cells$well <- paste0("well_", well)
  cells$donor <- if (donor_sd > 0) paste0("person_", wells$replicate[well])
  cells
}

# Shifts of `agent_count` agents, each of which moves a `fraction` of the markers either way by an
# amount within `sizes`.
draw_shifts <- function(agent_count = 3, marker_count = 12, fraction = 0, sizes = c(0.5, 2)) {
  responses <- replicate(agent_count, {
    is_moved <- sample(seq_len(marker_count) <= round(fraction * marker_count))
    signs <- sample(c(-1, 1), marker_count, replace = TRUE)
    is_moved * signs * stats::runif(marker_count, sizes[1], sizes[2])
  })
  structure(rbind(0, t(responses)), dimnames = list(
    c("control", paste0("drug", seq_len(agent_count))), sprintf("m%02d", seq_len(marker_count))
  ))
}

# Wells of one drug at `doses`, in which the first markers follow Hill curves with these `ec50s`.
simulate_titration <- function(ec50s, doses = 10^(-2:2), hill = 1, max_shift = -2, ...) {
  responses <- max_shift * stats::plogis(hill * log(outer(c(0, doses), ec50s, "/")))
  shifts <- cbind(responses, matrix(0, length(doses) + 1, 2 * length(ec50s)))
  dimnames(shifts) <- list(c(0, doses), sprintf("m%02d", seq_len(ncol(shifts))))
  cells <- simulate_wells(shifts, ...)
  cells$dose <- as.numeric(cells$condition)
  cells$condition <- ifelse(cells$dose > 0, "drug", "control")
  cells
}

# A fit with responses and no arcs: the steps of pdabc() that precede the search.
fit_responses <- function(x, condition = "condition", ...) {
  package <- asNamespace("pdabc")
  study <- package$new_study(x, condition, ...)
  cells <- package$study_cells(study)
  design <- package$build_design(cells, study$targets, study$reference, TRUE)
  cells <- package$label_treatments(cells, design)
  input <- package$core_input(cells, design, "k2")
  responses <- package$estimate_responses(input, design, cells, package$new_job("Testing", 1))
  pairs <- data.frame(
    from = "", to = "", strength = 0, direction = 0, resolved = FALSE, sign = 0, effect = 0,
    selected = FALSE
  )
  package$new_network(
    names(cells$values), pairs[0, ], "consensus", list(reference_choice = design$choice), 1,
    notes = c(
      package$describe_design(cells, design, "consensus"),
      package$describe_responses(responses, design, cells)
    ),
    design = design, responses = responses, class = "pdabc_fit"
  )
}

# The condition_effects() of wells from simulate_wells(), with each `truth` from `shifts`.
estimate_well_effects <- function(cells, shifts) {
  donor <- if (!is.null(cells$donor)) "donor"
  effects <- pdabc::condition_effects(fit_responses(cells, sample = "well", donor = donor))
  effects$truth <- shifts[cbind(effects$condition, effects$marker)]
  effects
}

# limma's adjusted p-values on the wells' mean logs, for the rows of `effects`.
compute_limma_p_values <- function(cells, effects) {
  values <- as.matrix(Filter(is.numeric, cells))
  logs <- if (all(values > 0)) log(values) else log1p(values)
  means <- rowsum(logs, cells$well, reorder = FALSE) / c(table(cells$well)[unique(cells$well)])
  labels <- cells[!duplicated(cells$well), intersect(c("condition", "donor"), names(cells)), FALSE]
  fit <- limma::eBayes(limma::lmFit(t(means), stats::model.matrix(~., labels)))
  stats::p.adjust(fit$p.value[cbind(effects$marker, paste0("condition", effects$condition))], "BH")
}
