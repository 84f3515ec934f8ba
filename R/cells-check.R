max_conditions <- 2000
max_strata <- 2000
max_magnitude <- 1e100
max_spare_columns <- 40

# The cells as the core takes them: `values` (doubles or factors), `donor` (a factor or NULL), the
# labels of add_design_labels(), lists of `covariates`, `unlearned` channels and `time`, the
# markers' `masses`, the cells' number `n`, and their `assay_rows` in `table`. Clean columns are not
# copied. Sparse markers stay so if `keeps_sparse` and no marker is discrete.
checked_cells <- function(roles, table = roles$table, keeps_sparse = FALSE) {
  filled <- complete_rows(table, seq_len(nrow(table)), roles$depth, lack = "counts")
  # Of several condition columns, a missing label is the agent's absence.
  required <- c(if (length(roles$condition) == 1) roles$condition, roles$strata, roles$context)
  complete <- complete_rows(table, filled$rows, c(required, roles$covariates))
  n <- length(complete$rows)
  rows <- if (n < nrow(table)) complete$rows
  markers <- checked_markers(.subset(table, roles$markers), rows, n, keeps_sparse)
  roles$unlearned <- utils::head(roles$unlearned, max_spare_columns)
  others <- roles[c("condition", "strata", "donor", "covariates", "depth", "unlearned", "time")]
  table <- .subset(table, unique(as.character(unlist(c(others, roles[design_roles])))))
  if (!is.null(rows)) {
    table <- column_rows(table, rows)
  }
  covariates <- Map(check_covariate, .subset(table, roles$covariates), roles$covariates)
  cells <- list(
    n = n, values = markers$values,
    donor = if (!is.null(roles$donor)) donor_factor(table, roles$donor),
    covariates = covariates, unlearned = spare_columns(table, roles$unlearned),
    time = spare_columns(table, roles$time),
    masses = roles$channels$mass[match(roles$markers, roles$channels$name)],
    assay_rows = complete$rows,
    notes = c(filled$note, complete$note, markers$notes)
  )
  cells <- add_design_labels(cells, table, roles)
  if (!is.null(roles$depth) && n > 0) {
    cells <- with_depth(cells, table[[roles$depth]])
  }
  if (roles$overall) {
    cells$covariates$overall <- overall_level(cells)
  }
  cells
}

donor_factor <- function(table, column) {
  donors <- label_factor(.subset(table, column), max_strata, "donor")
  if (nlevels(donors) < 2) {
    abort(
      "Column {.val {column}} holds one donor, so nothing can be said of how donors differ.",
      "Give it in {.arg strata}, or add the cells of more donors."
    )
  }
  donors
}

# Columns that only inform the nuisance, so a few dozen suffice and a faulty one is passed over.
spare_columns <- function(table, names) {
  columns <- lapply(Filter(is.numeric, .subset(table, names)), as.double)
  Filter(function(x) cpp_largest_magnitude(x) <= max_magnitude && !cpp_is_constant(x), columns)
}

# Without its class, a factor or a sparse column is searched in place.
has_gaps <- function(x) anyNA(unclass(x), recursive = TRUE)

# Those of the `rows` that miss no value in `columns`, and a `note` on what the others `lack`.
complete_rows <- function(table, rows, columns, lack = NULL) {
  gaps <- Filter(any, lapply(Filter(has_gaps, .subset(table, columns)), function(x) is.na(x[rows])))
  if (length(gaps) == 0) {
    return(list(rows = rows))
  }
  kept <- rows[!Reduce(`|`, gaps)]
  if (length(kept) == 0 && is.null(lack)) {
    abort("Every cell lacks a value in {.val {names(gaps)}}. Fill it in, or give it no role.")
  }
  lack <- lack %||% paste("value in", toString(names(gaps)))
  left_out <- counted(length(rows) - length(kept), "cell")
  list(rows = kept, note = paste0("Left out ", left_out, " with no ", lack, "."))
}

# The checked `values` of the markers' `columns` in `n` cells, which are all or else the `rows`, and
# `notes` on them.
checked_markers <- function(columns, rows, n, keeps_sparse) {
  is_sparse <- vapply(columns, is_sparse_column, NA)
  keeps_sparse <- any(is_sparse) && keeps_sparse && all(vapply(columns, holds_numbers, NA))
  check_dense_size(sum(is_sparse & !keeps_sparse), n)
  values <- if (is.null(rows)) columns else column_rows(columns, rows)
  values <- Map(check_marker, values, names(values))
  is_constant <- vapply(values, cpp_is_constant, NA)
  is_partial <- vapply(values, has_gaps, NA)
  list(
    values = if (keeps_sparse) values else dense_columns(values),
    notes = marker_notes(names(values)[is_constant], names(values)[is_partial])
  )
}

# An empty column counts as one of numbers.
holds_numbers <- function(x) is.numeric(x) || is.na(x[1]) && all(is.na(x))

check_marker <- function(x, name) {
  if (is_sparse_column(x)) {
    check_magnitude(x$values, name, rows = x$rows + 1L)
    return(x)
  }
  if (holds_numbers(x)) {
    return(check_magnitude(as.double(x), name))
  }
  if (!is.factor(x)) {
    x <- factor(x, sorted_labels(x))
  }
  if (nlevels(x) > max_discrete_levels || nlevels(x) == length(x) && length(x) > 10) {
    abort(
      "Column {.val {name}} has {nlevels(x)} levels, like an ID.",
      "The limit is {max_discrete_levels}.",
      "Remove it, or if it is a measurement convert it to numbers."
    )
  }
  x
}

check_covariate <- function(x, name) {
  if (!is.numeric(x)) {
    abort("{.arg covariates} must be numeric, but {.val {name}} is not. Give it in {.arg strata}.")
  }
  check_magnitude(as.double(x), name)
}

# Sums of squares must neither overflow nor vanish.
check_magnitude <- function(x, name, rows = seq_along(x)) {
  largest <- cpp_largest_magnitude(x)
  if (largest > max_magnitude) {
    row <- which.max(abs(x)) # nolint: object_usage_linter.
    abort(
      "Column {.val {name}} holds {x[row]} in row {rows[row]}.",
      if (is.finite(largest)) {
        "The limit is {max_magnitude}. Rescale the column, or set a faulty value to NA."
      } else {
        "Set it to NA. If it is the log of zero, give the raw values: they need no transform."
      }
    )
  }
  if (largest > 0 && largest < 1 / max_magnitude) {
    abort("Every value of column {.val {name}} is within {1 / max_magnitude} of zero. Rescale it.")
  }
  x
}

marker_notes <- function(constant, incomplete) {
  c(
    listed_note("Nothing can be learned of markers that never vary", constant),
    if (length(incomplete) > 0) {
      paste0("Cells with missing values were kept; these are in ", toString(incomplete, 80), ".")
    }
  )
}

# How bright each cell is over all its markers, as a stand-in for its size. Ranks within a condition
# keep out both the markers' units and the shifts that are evidence.
overall_level <- function(cells) {
  level <- numeric(cells$n)
  for (x in cells$values) {
    scores <- normal_scores(if (is_sparse_column(x)) as.double(x) else x, cells$condition)
    level <- level + replace(scores, is.na(scores), 0)
  }
  # Holding the mean of few markers exactly would itself link them, so it is held in coarse bins.
  as.numeric(quantile_levels(level, ceiling(sqrt(length(cells$values)))))
}

subset_cells <- function(cells, rows) {
  cells$n <- length(rows)
  for (part in c("values", "covariates", "unlearned", "time")) {
    cells[[part]] <- column_rows(cells[[part]], rows)
  }
  for (part in c(per_cell_labels, "assay_rows")) {
    cells[[part]] <- cells[[part]][rows]
  }
  cells
}

# At most `size` cells, of which each condition has an equal share as far as its cells go.
sample_cells <- function(cells, size, seed) {
  if (cells$n <= size) cells else subset_cells(cells, cpp_sample_rows(cells$condition, size, seed))
}
