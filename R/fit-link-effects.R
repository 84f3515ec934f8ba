#' Each link's effect in each condition or donor
#'
#' Shows which links a stimulus switches on, and whether a link holds in every donor.
#'
#' An effect is a standardised slope: by how many standard deviations `to` is higher in a cell where
#' `from` is one standard deviation higher, with its other inputs the same. It is measured within
#' samples, net of size, shared causes and feedback. Noise is not taken out, so a dim antibody shows
#' smaller effects. If the fit has a `donor`, a condition's effect is the mean over donors.
#'
#' @section Donors for an outcome model:
#' A fit holds no donor's label, unless it was made with `keep_cells = TRUE`: its donors are only
#' numbered. Give `cells` to get effects under the donors' own labels, for the fit's donors or for
#' new ones. `as.matrix()` turns the result into a matrix of donors by arcs. Match its row names to
#' your outcomes.
#'
#' With `cells`, the fit supplies the arcs and the columns to adjust for, and each donor is
#' preprocessed separately. These slopes are net of the covariates and the arc's other inputs, but
#' not of the fit's latent factors. So score training and test donors alike, both with `cells`.
#'
#' @param fit A result of [pdabc()].
#' @param by `"condition"`, or `"donor"` for a fit that was given one. With `cells` it is `"donor"`.
#' @param cells `NULL`, or the cells of one or more donors in any of the forms in [cell_inputs],
#'   with the fit's markers.
#' @param donor The name of the column of `cells` that identifies donors. `NULL` takes the fit's.
#' @param assay.type The name or number of the assay, if `cells` is a SummarizedExperiment.
#' @return A data frame with a row for each arc in each condition or donor:
#'
#' | Column | Meaning |
#' |---|---|
#' | `from`, `to`, and `condition` or `donor` | Which arc, and where. |
#' | `effect`, `lower`, `upper` | The slope and its 95% interval. `NA` if too few cells show it. |
#' | `active` | The interval leaves out zero, and the slope is at least 0.1 either way. |
#' | `differs` | The slope is at least 0.1 from the median of the others, at p < 0.01 for the arc. |
#'
#' `as.matrix()` gives `effect` as a numeric matrix, with a named row for each donor or condition
#' and a column such as `"mek -> erk"` for each arc.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' subset(link_effects(fit, by = "condition"), from == "raf" & to == "mek")
#'
#' patient <- rep(c("P1", "P2", "P3", "P4"), each = 200)
#' mek <- rnorm(800)
#' cells <- data.frame(patient, mek, erk = mek + rnorm(800))
#' fit <- pdabc(cells[patient != "P4", ], donor = "patient", seed = 1)
#' as.matrix(link_effects(fit, cells = cells))
#' @export
link_effects <- function(fit, by = c("condition", "donor"), cells = NULL, donor = NULL,
                         assay.type = NULL) { # nolint: object_name_linter.
  by <- if (missing(by) && !is.null(cells)) "donor" else check_choice(by, "by")
  summary <- summary_of_fit(fit)
  if (is.null(summary$by_condition)) {
    abort("{.arg fit} was learned from unordered categories, which have no slopes.")
  }
  is_conflicting <- if (is.null(cells)) !is.null(donor) else by != "donor"
  if (is_conflicting) {
    abort("{.arg donor} needs {.arg cells}, and {.arg cells} needs {.code by = \"donor\"}.")
  }
  slopes <- if (is.null(cells)) {
    summary[[paste0("by_", by)]]
  } else {
    measure_donor_slopes(fit, summary$links, cells, donor %||% fit$settings$donor, assay.type)
  }
  if (is.null(slopes)) {
    abort("{.arg fit} knows of no donors. Give {.arg cells}, or learn it with {.code donor =}.")
  }
  link <- match_arcs(slopes, as.data.frame(fit))
  bounds <- slope_bounds(slopes)
  result <- list2DF(c(slopes[c("from", "to")], stats::setNames(slopes["group"], by), bounds))
  result$active <- bounds$lower * bounds$upper > 0 & abs(bounds$effect) >= least_effect
  result$differs <- slopes_differ(slopes, link)
  result <- table_rows(result, order(link))
  # A class, because subset() drops other attributes.
  is_numbered <- all(by == "donor", is.null(cells), is.null(fit[["cells"]]))
  classes <- c(if (is_numbered) "pdabc_numbered_effects", "pdabc_link_effects", "data.frame")
  structure(result, class = classes)
}

#' @rdname link_effects
#' @param x A result of `link_effects()`, or some of its rows.
#' @param ... Not used.
#' @export
as.matrix.pdabc_link_effects <- function(x, ...) {
  unit <- if ("donor" %in% names(x)) "donor" else "condition"
  if (!all(c("from", "to", unit, "effect") %in% names(x))) {
    return(NextMethod())
  }
  if (inherits(x, "pdabc_numbered_effects")) {
    abort(
      "The donors of {.arg x} are only numbered, so they cannot be matched to outcomes.",
      "Use {.code link_effects(fit, cells = )}, which keeps their labels."
    )
  }
  labels <- list(as.character(x[[unit]]), sprintf("%s -> %s", x$from, x$to))
  levels <- lapply(labels, unique)
  effects <- array(NA_real_, lengths(levels), levels)
  replace(effects, do.call(cbind, Map(match, labels, levels)), x$effect)
}

# The slopes of the `arcs` in each donor of the cells `x`, laid out as a summary's `by_donor`.
measure_donor_slopes <- function(fit, arcs, x, donor, assay) {
  check_column_argument(donor, "donor")
  if (length(donor) != 1) {
    abort("{.arg donor} must name the one column of {.arg cells} that identifies donors.")
  }
  cells <- cohort_cells(x, list(donor = donor), fit, assay)
  if (length(cells$absent) > 0) {
    note <- listed_note("`cells` lacks columns that `fit` adjusts for", cells$absent)
    warning(note, call. = FALSE)
  }
  samples <- list_complete_rows(cells, cells$covariates)
  job <- new_job("Measuring donors", 1)
  do.call(rbind, unname(Map(function(rows, label) {
    slopes <- data.frame(effect = NA_real_, error = NA_real_, freedom = NA_real_)
    if (length(rows) >= min_cells) {
      input <- build_sample_input(cells, list(rows))
      found <- cpp_summarize(as_adjacency(arcs[c("from", "to")], input$nodes), input, job)
      slopes <- shape_summary(found, input, keeps_labels = FALSE)$overall
    }
    values <- slopes[match_arcs(arcs, slopes), c("effect", "error", "freedom")]
    data.frame(arcs[c("from", "to")], group = rep(label, nrow(arcs)), values, row.names = NULL)
  }, samples, names(samples))))
}

least_effect <- 0.1

# The median keeps one condition that stands out from making all the others differ.
slopes_differ <- function(slopes, link) {
  known <- which(!is.na(slopes$error + slopes$effect))
  known <- known[order(link[known], slopes$effect[known])]
  sizes <- rle(link[known])$lengths
  each <- function(values) rep(values, sizes)
  others <- each(sizes) - 1
  before <- each(cumsum(sizes) - sizes)
  effect <- slopes$effect[known]
  # The slope of a given rank among a link's others, which lie in order.
  other <- function(rank) effect[before + rank + (rank >= sequence(sizes))]
  median <- (other(pmax((others + 1) %/% 2, 1)) + other(others %/% 2 + 1)) / 2
  gap <- abs(effect - median)
  variance <- slopes$error[known]^2
  of_others <- (each(rowsum(variance, link[known])) - variance) / others * pmin(1, pi / 2 / others)
  p <- 2 * stats::pt(-gap / sqrt(variance + of_others), slopes$freedom[known])
  differs <- replace(gap >= least_effect & p * (others + 1) < 0.01, others == 0, NA)
  replace(rep(NA, length(link)), known, differs)
}
