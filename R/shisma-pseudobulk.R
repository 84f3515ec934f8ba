most_series_times <- 100L
most_series_patients <- 1000L
most_series_values <- 3e8

#' Average single cells into time series
#'
#' Takes the mean of each gene over the cells of each patient, cell type and time. [shisma()] does
#' this itself; call `pseudobulk_series()` first to look at the means, or to use them in several
#' fits. A sparse matrix is never made dense. A sample without cells is missing, not zero.
#'
#' @section Inputs:
#' * A SingleCellExperiment or SummarizedExperiment, with the labels in its `colData`, or a Seurat
#'   object.
#' * A sparse or dense matrix of normalised values, genes by cells, with the labels in `cells`.
#' * A long table, or its file, with the columns `gene`, `patient`, `cell_type`, `time` and `value`.
#'   Rows that share all four labels are averaged, as are rows of a matrix that share a name.
#' * A wide table, or its file, with one column per time. Its rows are labelled by the columns
#'   `gene`, `patient` and `cell_type`, or by one column or row names of the form
#'   `gene_patient_celltype`, which are split at their last two underscores.
#'
#' Times are numbers, dates, or labels that hold a number, such as `d15`, `day 2` or `30min`. Labels
#' such as `before` and `after` must come as a factor whose levels are in order. `day -2` is
#' negative; `day-2` is too, unless every label has that hyphen.
#'
#' The limits are 100 times, 1,000 patients, and 300 million means in all.
#'
#' @param x The measurements, in one of the forms under Inputs.
#' @param patient,cell_type,time The names of the columns that hold these labels. Letter case, dots
#'   and underscores do not matter. `cell_type = NULL` treats all cells as one type.
#' @param group Optional: the name of a column that puts each patient in one of two groups, or a
#'   vector of groups named by patient.
#' @param cells If `x` is a matrix of cells: a data frame, or its file, with one row per column of
#'   `x`, in the same order.
#' @param assay.type The name or number of the assay to use. By default it is `logcounts` or
#'   `exprs`, or else the first. If that leaves `counts`, each cell is scaled to the mean total and
#'   `log2(1 + count)` is averaged; ask for `"counts"` by name to average them as they are.
#' @param threads The number of threads.
#' @return A list of class `pdabc_series`, which `as.data.frame()` turns into a long table:
#' * `values`: an array of genes by patients by times by cell types, with `NA` where missing.
#' * `times`: the times as ascending numbers, in the smallest unit that their labels use.
#' * `groups`: a factor with each patient's group, or `NULL`.
#' * `log_base`: the base of the values' logarithm, if the container tells it.
#' * `format`: the version of this layout.
#' @examples
#' study <- simulate_subnetworks(genes = 60, seed = 1)
#' series <- pseudobulk_series(study$data)
#' series
#' series$values[1, 1:3, , 1]
#' @export
pseudobulk_series <- function(x, patient = "patient", cell_type = "cell_type", time = "time",
                              group = NULL, cells = NULL,
                              assay.type = NULL, # nolint: object_name_linter.
                              threads = getOption("pdabc.threads", 2L)) {
  by_column <- is.character(group) && length(group) == 1 && is.null(names(group))
  columns <- c(
    patient = check_column_name(patient, "patient"), time = check_column_name(time, "time"),
    cell_type = if (!is.null(cell_type)) check_column_name(cell_type, "cell_type"),
    group = if (by_column) group
  )
  series <- if (inherits(x, "pdabc_series")) {
    check_series_parts(check_result_format(x, "x", "pdabc_series"))
  } else if (is_container(x)) {
    experiment_series(x, columns, assay.type, threads)
  } else if (!is.null(cells)) {
    matrix_series(x, label_columns(cells, "cells", columns), threads)
  } else if (inherits(x, c("Matrix", "DelayedMatrix"))) {
    abort("A matrix of cells needs {.arg cells}: a table of each cell's patient, type and time.")
  } else {
    table_series(x, columns)
  }
  if (!is.null(group) && (!by_column || is.null(series$groups))) {
    series$groups <- patient_groups(names(group), group, colnames(series$values))
  }
  series
}

# Users may subset a series, and the C++ core trusts its shape.
check_series_parts <- function(x) {
  sizes <- dim(x$values)
  fitting <- c(
    is.numeric(x$values), length(sizes) == 4, sizes > 0, sizes[2] <= most_series_patients,
    identical(unname(lengths(dimnames(x$values))), unname(sizes)), length(x$times) == sizes[3],
    is.null(x$groups) || is.factor(x$groups) && identical(names(x$groups), colnames(x$values)),
    !anyNA(x$groups)
  )
  if (!isTRUE(all(fitting))) {
    abort(
      "The {.field values}, {.field times} and {.field groups} of {.arg x} do not fit together.",
      "To change a series, edit {.code as.data.frame(x)}."
    )
  }
  check_ascending_times(x$times, sizes[3], "x")
  check_series_values(x$values, "values")
  x
}

# The wanted columns of a table, renamed for their roles.
label_columns <- function(table, name, columns) {
  stats::setNames(as_table(table, name, unname(columns)), names(columns))
}

# Distinct labels in an order that no locale or order of rows changes, and each row's place in it.
label_codes <- function(labels, role) {
  if (anyNA(labels)) {
    abort("The {role} is missing in row {which(is.na(labels))[1]}. Fill it in or drop the row.")
  }
  distinct <- unique(labels)
  text <- enc2utf8(if (is.numeric(distinct)) sprintf("%.15g", distinct) else as.character(distinct))
  levels <- sort(unique(text), method = "radix")
  list(levels = levels, codes = match(text, levels)[match(labels, distinct)])
}

# The distinct times in order, as `levels` and as numeric `values`, and each row's place among them.
time_codes <- function(time) {
  refuse_any(which(is.na(time)), "The time is missing in row {first}. Fill it in or drop the row.")
  distinct <- unique(time)
  if (length(distinct) > most_series_times) {
    abort("There are {length(distinct)} distinct times, and the limit is {most_series_times}.")
  }
  numbers <- order_times(distinct)
  if (!all(is.finite(numbers))) {
    abort("Every time must be finite.")
  }
  values <- sort(unique(numbers))
  list(
    levels = as.character(distinct[match(values, numbers)]), values = values,
    codes = match(numbers, values)[match(time, distinct)]
  )
}

# Which sample each row belongs to. Samples run through patients, then times, then cell types.
sample_design <- function(labels, n_genes) {
  if (nrow(labels) == 0 || n_genes == 0) {
    abort("{.arg x} has no measurements.")
  }
  patients <- label_codes(labels$patient, "patient")
  types <- label_codes(labels[["cell_type"]] %||% rep("all", nrow(labels)), "cell type")
  times <- time_codes(labels$time)
  sizes <- lengths(list(patients$levels, times$levels, types$levels))
  if (sizes[1] > most_series_patients || n_genes * prod(sizes) > most_series_values) {
    abort(
      "There are {n_genes} genes, {sizes[1]} patients, {sizes[2]} times and {sizes[3]} cell types.",
      "The limits are {most_series_patients} patients, and 300 million means in all."
    )
  }
  sample <- patients$codes + sizes[1] * (times$codes - 1L + sizes[2] * (types$codes - 1L))
  list(
    sample = structure(sample, levels = as.character(seq_len(prod(sizes))), class = "factor"),
    names = list(patient = patients$levels, time = times$levels, cell_type = types$levels),
    times = times$values,
    groups = if (!is.null(labels[["group"]])) {
      patient_groups(patients$levels[patients$codes], labels$group, patients$levels)
    }
  )
}

patient_groups <- function(patient, group, patients) {
  if (is.null(patient) || !is.atomic(group)) {
    abort("{.arg group} must name a column of the labels, or be a vector named by patient.")
  }
  own <- group[match(patients, patient)]
  refuse_any(patients[is.na(own)], "Patient {.val {first}} has no group.")
  mixed <- patient[which(group != own[match(patient, patients)])]
  refuse_any(mixed, "Patient {.val {first}} is in more than one group.")
  levels <- as.character(sort(unique(own), method = "radix"))
  stats::setNames(factor(as.character(own), levels), patients)
}

new_series <- function(values, genes, design) {
  names <- c(list(gene = genes$levels), design$names)
  attributes(values) <- list(dim = unname(lengths(names)), dimnames = names)
  new_result(list(values = values, times = design$times, groups = design$groups), "pdabc_series")
}

#' @export
print.pdabc_series <- function(x, ...) {
  check_result_format(x, "x", "pdabc_series")
  sizes <- dim(x$values) # nolint: object_usage_linter.
  writeLines(cli::pluralize(
    "Series of {sizes[1]} gene{?s} in {sizes[2]} patient{?s} and {sizes[4]} cell type{?s}"
  ))
  writeLines(strwrap(paste("Times:", toString(dimnames(x$values)$time)), exdent = 2))
  invisible(x)
}

#' @export
as.data.frame.pdabc_series <- function(x, ...) {
  check_result_format(x, "x", "pdabc_series")
  labels <- dimnames(x$values)
  labels$time <- x$times
  table <- expand.grid(labels, KEEP.OUT.ATTRS = FALSE, stringsAsFactors = FALSE)
  table <- table[c("gene", "patient", "cell_type", "time")]
  table$value <- c(x$values)
  table$group <- unname(x$groups[table$patient])
  new_table(lapply(table, `[`, !is.na(table$value)))
}
