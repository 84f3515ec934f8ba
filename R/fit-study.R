# The checked arguments of pdabc(), with the cells' `table` and the `roles` of its columns. The
# table of a screen has the attribute "assay". `reading` is as in as_cell_table().
new_study <- function(x, condition = NULL, targets = NULL, method = "consensus", score = "auto",
                      markers = NULL, reference = NULL, strata = NULL, covariates = NULL,
                      by = NULL, prior = NULL, control = colony_control(),
                      threads = getOption("pdabc.threads", 2L),
                      assay.type = NULL, # nolint: object_name_linter.
                      donor = NULL, keep_cells = FALSE, sites = NULL, sample = NULL, dose = NULL,
                      context = NULL, reading = list()) {
  study <- list(
    method = check_choice(method, "method", c("consensus", "published", "pooled")),
    score = check_choice(score, "score", c("auto", score_names)),
    prior = prior, control = control, threads = check_count(threads, "threads", max = 1024),
    keep_cells = check_flag(keep_cells, "keep_cells"), sites = sites
  )
  refuse_idle_settings(control, study$method, study$score)
  check_column_argument(donor, "donor")
  if (length(donor) > 1) {
    abort("{.arg donor} must be NULL or the name of one column.")
  }
  check_backend(reading$backend)
  reading$may_defer <- isTRUE(reading$may_defer) && study$method == "consensus" && is.null(sites)
  roles <- assign_roles(
    x, condition, markers, union(strata, donor), covariates, by, assay.type,
    list(sample = sample, dose = dose, context = context), reading
  )
  roles <- merge_sites(roles, sites)
  roles$donor <- donor
  roles$has_targets <- !is.null(targets) || !is.null(reference)
  if (roles$overall && study$method != "consensus") {
    check_overall(length(roles$markers), study$score)
  }
  if (roles$has_targets) {
    study[c("targets", "reference")] <- check_interventions(targets, reference, roles)
  }
  refuse_wide_panel(study, roles)
  # The default's model holds the cells' size.
  is_measured <- all(vapply(.subset(roles$table, roles$markers), is.numeric, NA))
  roles$overall <- roles$overall && !(study$method == "consensus" && is_measured)
  table <- structure(roles$table, assay = select_assay(roles, unlist(sites)))
  c(study, list(table = table, roles = roles[!names(roles) %in% c("table", "assay")]))
}

# The assay of `roles` without the genes that have another role, or NULL if a fit needs none.
select_assay <- function(roles, site_members) {
  assay <- roles[["assay"]]
  taken <- c(roles$covariates, roles$dose, site_members)
  has_other_genes <- !all(assay$genes %in% c(NA, taken, roles$markers))
  if ((has_other_genes || isTRUE(assay$is_deferred)) && !is.character(assay$parts[[1]])) {
    replace(assay, "genes", list(replace(assay$genes, assay$genes %in% taken, NA)))
  }
}

# Given their mean, independent markers oppose each other: plainly if they are few, and under a
# linear model however many they are, since the others then all but fix each one.
check_overall <- function(n_markers, score) {
  if (n_markers < 10 || score == "gaussian") {
    abort(
      "The covariate {.val overall} needs at least ten markers and a table score, or it makes false
       links. Give a measured size, such as scatter, or use K2 on a wider panel."
    )
  }
}

study_cells <- function(study, table = study$table) {
  checked_cells(study$roles, table, keeps_sparse = study$method == "consensus")
}

merge_sites <- function(roles, sites) {
  if (is.null(sites)) {
    return(roles)
  }
  check_sites(sites, roles)
  for (protein in names(sites)) {
    columns <- dense_columns(.subset(roles$table, sites[[protein]]))
    columns <- Map(function(x, name) normal_scores(check_marker(x, name)), columns, names(columns))
    roles$table[[protein]] <- rowMeans(do.call(cbind, unname(columns)), na.rm = TRUE)
  }
  roles$markers <- c(setdiff(roles$markers, unlist(sites)), names(sites))
  roles$channels$mass[roles$channels$name %in% names(sites)] <- NA
  check_marker_count(roles$markers)
  roles
}

check_sites <- function(sites, roles) {
  is_filled <- function(x) is.character(x) && length(x) > 0 && all(nzchar(x) & !is.na(x))
  if (!is.list(sites) || !is_filled(names(sites)) || !all(vapply(sites, is_filled, NA))) {
    abort("{.arg sites} must be a named list of markers, such as {.code list(RSK = c(...))}.")
  }
  members <- check_known(unlist(sites), roles$markers, "sites", "marker")
  others <- setdiff(names(roles$table), members)
  twice <- c(members[duplicated(members)], names(sites)[duplicated(names(sites))])
  taken <- c(twice, Filter(function(protein) {
    protein %in% c(others, setdiff(members, sites[[protein]]))
  }, names(sites)))
  refuse_any(taken, "{.arg sites} uses the name {.val {first}}, which is taken already.")
}

# Holding the markers' own total fixed makes them oppose each other. It stands for the cells' size,
# which the default's model estimates without that harm.
without_totals <- function(cells, method) {
  made <- c("overall", if (isTRUE(cells$has_depth)) "depth")
  covariates <- cells$covariates[!names(cells$covariates) %in% made]
  measured <- if (length(covariates) > 0) Filter(is.numeric, cells$values)
  if (length(measured) < 2) {
    return(cells)
  }
  found <- find_total_covariates(covariates, measured, cells$n)
  if (length(found) > 0 && (method != "consensus" || length(measured) < length(cells$values))) {
    abort(
      "The covariate {.val {found[1]}} is the markers' own total, and adjusting for it would link
       them all. Leave it out: the default method estimates the cells' size itself."
    )
  }
  cells$covariates[found] <- NULL
  cells$notes <- c(cells$notes, sprintf(
    "The covariate %s is the markers' own total, so the model's estimate of size took its place.",
    found
  ))
  cells
}

# The names of the `covariates` that are the total of the `measured` markers.
find_total_covariates <- function(covariates, measured, row_count) {
  rows <- spaced_rows(row_count)
  values <- vapply(column_rows(measured, rows), as.double, numeric(length(rows)))
  # The markers may be counts, or their logs or arcsinhs.
  totals <- cbind(rowSums(values), rowSums(sinh(pmin(values, 50))))
  names(Filter(function(x) follows_closely(x[rows], totals), covariates))
}

# A depth that is the markers' own total follows the few brightest, whose responses and noise it
# would pass to all others. It is replaced by a total in which no marker weighs more than about one
# count, and `has_marker_depth` is set.
rebalance_depth <- function(cells) {
  measured <- Filter(is.numeric, cells$values)
  if (!isTRUE(cells$has_depth) ||
    length(find_total_covariates(cells$covariates["depth"], measured, cells$n)) == 0) {
    return(cells)
  }
  total <- numeric(cells$n)
  for (marker in measured[sorted_labels(names(measured))]) {
    counts <- as.double(marker)
    counts[is.na(counts)] <- 0
    total <- total + counts / (1 + mean(counts))
  }
  cells$covariates$depth <- log1p(total)
  cells$has_marker_depth <- TRUE
  cells
}
