# One fit per group of cells, as a named list. `fit_one(cells, seed)` sees a group's rows, with all
# columns. A group that fails is left out with a warning, and its message is kept in the attribute
# "failed".
fit_groups <- function(table, by, fit_one, seed, BPPARAM = NULL) { # nolint: object_name_linter.
  rows <- group_rows(table, by, "by")
  seed <- resolve_seed(seed)
  make_task <- function(index) {
    cells <- table_rows(table, rows[[index]])
    attr(cells, "assay") <- subset_assay(attr(table, "assay"), rows[[index]])
    list(cells = cells, seed = group_seed(seed, names(rows)[index]))
  }
  arguments <- list(without_frame(fit_one))
  fits <- if (is.null(check_backend(BPPARAM))) {
    fit_index <- function(index) run_task(make_task(index), fit_group, arguments)
    map_tasks(seq_along(rows), fit_index, NULL, "Fitting each group")
  } else {
    run_on_workers(lapply(seq_along(rows), make_task), fit_group, BPPARAM, arguments)
  }
  keep_fitted(stats::setNames(fits, names(rows)))
}

fit_group <- function(task, fit_one) fit_one(task$cells, task$seed)

keep_fitted <- function(fits) {
  failed <- vapply(fits, inherits, NA, "error")
  if (!any(failed)) {
    return(fits)
  }
  reasons <- vapply(fits[failed], conditionMessage, "")
  if (all(failed)) {
    abort("No group could be fitted. In {.val {names(reasons)[1]}}: {reasons[[1]]}")
  }
  warning(
    "These groups failed, and are left out:", paste0("\n", names(reasons), ": ", reasons),
    call. = FALSE
  )
  structure(fits[!failed], failed = reasons)
}

# The row numbers of each combination of the columns `by`, which the user gave as `name`.
group_rows <- function(table, by, name) {
  max_groups <- 10000
  if (!is.character(by) || length(by) == 0) {
    abort("{.arg {name}} must name one or more columns.")
  }
  check_known(by, names(table), name, "column")
  labels <- .subset(table, by)
  incomplete <- by[vapply(labels, anyNA, NA)]
  if (length(incomplete) > 0) {
    abort("Column {.val {incomplete[1]}} has missing labels. Label those cells or remove them.")
  }
  codes <- group_codes(labels)
  if (max(codes, 0) > max_groups) {
    abort("{.arg {name}} makes {max(codes)} groups; the limit is {max_groups}. Is it a label?")
  }
  rows <- split(seq_along(codes), codes)
  first <- unname(lapply(labels, `[`, vapply(rows, `[`, 0L, 1)))
  Map(check_label_spelling, lapply(first, unique), by)
  names(rows) <- make.unique(do.call(paste, c(first, sep = ".")))
  names(rows)[!nzchar(names(rows))] <- "(blank)"
  rows[do.call(order, c(lapply(first, sortable), method = "radix"))]
}

# Numbers the combinations of a list of label columns from 1.
group_codes <- function(labels) {
  number <- function(values) match(values, unique(values))
  codes <- lapply(labels, function(column) number(unclass(column)))
  Reduce(function(a, b) number(a + (b - 1) * max(a, 0)), codes)
}

# The seed follows the group's name, so that adding or removing a group changes no other.
group_seed <- function(seed, name) {
  mix <- function(state, byte) (state * 48271 + byte) %% .Machine$integer.max
  as.integer(Reduce(mix, as.integer(charToRaw(enc2utf8(name))), mix(seed, 1)))
}
