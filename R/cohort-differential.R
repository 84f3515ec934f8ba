#' Links that differ between groups of donors
#'
#' Tests, for each pair of markers, whether their direct dependence differs between groups, such as
#' patients and controls or the same donors before and after a treatment, or follows a continuous
#' outcome. The donor is the unit of replication: more cells make each donor's estimate sharper, but
#' only more donors make a difference certain.
#'
#' @section Method:
#' A sample is the cells of one donor in one group. Each is preprocessed on its own, as in
#' [pdabc()]: markers become rank-based scores, centred within conditions and strata, without
#' duplicate and outlying events, drift and the cells' covariates. A link's size in a sample is the
#' partial correlation of its two markers, given the other markers.
#'
#' The Fisher-transformed sizes are regressed on the group or outcome and on the donors'
#' covariates. If donors appear in both groups, their differences are used. Each group has its own
#' variance, as in Welch's test. Variances are moderated across links (Smyth 2004), separately for
#' the links that are present and for the rest, and are never below that of sampling the cells.
#'
#' Groups often differ in how they were measured. Dimmer staining or lower depth weakens all links,
#' and more variation in cell size adds dependence to all pairs. Each link's share of this,
#' `nuisance`, is estimated from the other pairs of markers and from the markers' means,
#' variances and ties. A link must differ both as measured and net of `nuisance`, allowing for the
#' error in that estimate. `statistic` is the smaller of the two t statistics.
#'
#' Holm's method holds the chance of any false call at `alpha`. Half of that level is spread over
#' all tested links, and half over those that are present: their root mean square size is above
#' 0.1. Three or more groups are compared two at a time, and the adjusted p-values are multiplied by
#' the number of comparisons.
#'
#' The interval of a difference is a 95% t interval over donors, for that link alone. It is adjusted
#' neither for the other links nor for `nuisance`, so it can exclude zero where `differs` is
#' `FALSE`.
#'
#' @section Limits:
#' A test needs two donors in each group, and three or four to have much power. If a group has one,
#' there are only sizes: they describe these samples, and cannot show that the groups differ.
#'
#' A real change that weakens most links alike cannot be told from noisier measurement, and is not
#' called: it shows as a `nuisance` close to `difference`. Conversely, with only one or two links in
#' the panel, or noise that differs in one marker alone, noise can pass for a change.
#'
#' The test concerns links, not their directions. Two causes of one marker also have a partial
#' correlation; give `network` to test only the links of a fit. Cells with a missing value are left
#' out, and so are samples with fewer than 10 cells beyond the number of markers.
#'
#' @param x Cells, in any of the forms in [cell_inputs].
#' @param group The name of a column with two or more labels, or with a numeric outcome: see
#'   `continuous`. `difference` is the later group minus the earlier, in the order of a factor's
#'   levels, or else in alphabetical order.
#' @param donor The name of the column that identifies donors, or `NULL` if all cells are from one.
#' @param condition,strata Names of further label columns, such as stimulus and cell type. Only
#'   dependence within their combinations counts. If `network` is a fit, `NULL` takes its strata.
#' @param markers The names of the markers. `NULL` takes those of `network` if that is a fit, and
#'   else the input's own choice.
#' @param covariates A character vector of columns to adjust every link for. One that varies from
#'   cell to cell, such as cell size, must be numeric and is adjusted for within samples. One that
#'   is constant in each sample, such as age, sex or batch, is adjusted for over donors. So is the
#'   sample median of a number that is constant in most. Dates count as labels. `NULL` takes those
#'   of `network` if that is a fit. Counts of 200 genes or more are also adjusted for depth, unless
#'   this is `character()`.
#' @param network `NULL` to test every pair of markers, or a network whose links are tested: a fit,
#'   or anything else that [compare_networks()] takes. It must not have been chosen by comparing
#'   the groups.
#' @param alpha The level at which `differs` is decided, from 0 to 1.
#' @param permutations,seed Not used: the test draws no random numbers.
#' @param assay.type The name or number of the assay, if `x` is a SummarizedExperiment.
#' @param reference One label of `group`, to compare each other group with. `NULL` takes the
#'   control of a fit in `network` whose conditions are the groups, and otherwise compares every two
#'   groups. The limit is 200 comparisons.
#' @param continuous `TRUE` to test for a linear trend in a numeric `group` that has one value per
#'   donor, or `FALSE` to take its values as labels. `NULL` tests for a trend if there is no
#'   `reference`, and the distinct values number more than 10, or more than 2 and than half of the
#'   donors.
#' @return A data frame with one row per link, the clearest difference first: `from` and `to` (in
#'   no causal order), the partial correlations `first` and `second` in the two groups, their
#'   `difference` with its interval from `lower` to `upper`, the part of it that is `nuisance`, the
#'   `statistic`, `p_value`, `p_adjusted` and `differs`. For a continuous outcome, `first` and
#'   `second` are the fitted values one standard deviation below and above its mean. With more than
#'   two groups there is a row per link and comparison, and `first_group` and `second_group` name
#'   the two. The attribute `"notes"` describes the design and is printed with the table. It names
#'   no donor.
#' @seealso [plot.pdabc_differences()], and [link_effects()] for each donor's own effects.
#' @examples
#' donor_cells <- function(donor) {
#'   patient <- donor > 5
#'   mek <- rnorm(200)
#'   data.frame(
#'     donor, group = if (patient) "patient" else "control", age = runif(1, 20, 70),
#'     mek, erk = rnorm(200) + if (patient) 0 else mek, akt = rnorm(200)
#'   )
#' }
#' cells <- do.call(rbind, lapply(1:10, donor_cells))
#' differential_network(cells, group = "group", donor = "donor", covariates = "age")
#' @export
differential_network <- function(x, group, donor = NULL, condition = NULL, markers = NULL,
                                 strata = NULL, covariates = NULL, network = NULL, alpha = 0.05,
                                 permutations = 9999, seed = NULL,
                                 assay.type = NULL, # nolint: object_name_linter.
                                 reference = NULL, continuous = NULL) {
  alpha <- check_number(alpha, "alpha", 0, 1)
  roles <- list(
    group = group, donor = donor, condition = condition, strata = strata, markers = markers,
    covariates = covariates
  )
  Map(check_column_argument, roles, names(roles))
  if (length(group) != 1 || length(donor) > 1) {
    abort("{.arg group} and {.arg donor} must each name one column of {.arg x}.")
  }
  cells <- cohort_cells(x, roles, if (inherits(network, "pdabc_network")) network, assay.type)
  links <- tested_links(cells$markers, network)
  samples <- measure_samples(cells)
  designs <- if (is_continuous_outcome(cells, continuous, reference)) {
    list(build_outcome_design(samples, group))
  } else {
    groups <- sorted_labels(cells$group)
    pairs <- compared_groups(groups, reference %||% get_fit_control(network, group, groups))
    lapply(pairs, build_group_design, samples)
  }
  found <- lapply(designs, compare_links, samples, links)
  part <- function(name) lapply(found, `[[`, name)

  result <- do.call(rbind, part("table"))
  result$p_adjusted <- pmin(1, result$p_adjusted * length(designs))
  result$differs <- (result$p_adjusted <= alpha) %in% TRUE
  result <- result[order(result$p_adjusted, -abs(result$statistic), -abs(result$difference)), ]
  rownames(result) <- NULL
  is_two <- length(designs) == 1
  if (is_two) {
    result[c("first_group", "second_group")] <- NULL
  }
  limits <- unique(unlist(part("limit")))
  if (length(limits) > 0) {
    warning(paste(limits, collapse = "\n"), call. = FALSE)
  }
  notes <- c(
    unique(unlist(part("notes"))),
    if (!is_two) sprintf("P-values are adjusted for %d comparisons.", length(designs)),
    samples$notes, cells$notes, limits
  )
  structure(
    result,
    notes = notes, groups = if (is_two) designs[[1]]$groups,
    class = c("pdabc_differences", "data.frame")
  )
}

# Whether each donor has one numeric `group`, with too many distinct values for them to be labels.
has_distinct_outcomes <- function(cells) {
  is_distinct <- length(unique(cells$group)) > max(2, min(10, length(cells$samples) / 2))
  is.numeric(cells$group) && is_distinct && length(unique(cells$donor)) == length(cells$samples)
}

is_continuous_outcome <- function(cells, continuous, reference) {
  if (is.null(continuous)) {
    return(is.null(reference) && has_distinct_outcomes(cells))
  }
  if (check_flag(continuous, "continuous") && !(is.numeric(cells$group) && is.null(reference))) {
    abort("With {.code continuous = TRUE}, {.arg group} must be numeric and {.arg reference} NULL.")
  }
  continuous
}

# The control of `network`, if that is a fit that knows it and has the column `group` as condition.
get_fit_control <- function(network, group, groups) {
  settings <- if (inherits(network, "pdabc_fit")) network$settings
  is_known <- !identical(settings$reference_choice$basis, "unsure")
  if (identical(settings$condition, group) && is_known) {
    Find(function(label) label %in% groups, c(settings$reference_choice$name, settings$reference))
  }
}

# A list of pairs of labels.
compared_groups <- function(groups, reference) {
  if (length(groups) < 2) {
    abort("{.arg group} must have two labels or more, but has only {.val {groups}}.")
  }
  count <- if (is.null(reference)) choose(length(groups), 2) else length(groups) - 1
  if (count > 200) {
    abort(
      "{.arg group} has {length(groups)} labels, which makes more than 200 comparisons.",
      "Keep fewer groups, or compare each with one {.arg reference}."
    )
  }
  if (is.null(reference)) {
    return(utils::combn(groups, 2, simplify = FALSE))
  }
  if (!is.atomic(reference) || length(reference) != 1 || is.na(reference)) {
    abort("{.arg reference} must be one label of {.arg group}.")
  }
  reference <- check_known(as.character(reference), groups, "reference", "group")
  lapply(setdiff(groups, reference), function(other) c(reference, other))
}

#' @export
print.pdabc_differences <- function(x, n = 20, ...) {
  shown <- as.data.frame(utils::head(x, max(n, sum(x[["differs"]]))))
  columns <- c("first", "second", "difference", "lower", "upper", "nuisance")
  sizes <- intersect(names(shown), columns)
  shown[sizes] <- lapply(shown[sizes], round, 2)
  print(shown, digits = 3, row.names = FALSE)
  if (nrow(shown) < nrow(x)) {
    cat("... and", nrow(x) - nrow(shown), "more links.\n")
  }
  writeLines(strwrap(as.character(attr(x, "notes")), exdent = 2))
  invisible(x)
}
