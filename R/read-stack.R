# Binds named tables by column name, after `labels`: columns with one value per table. A column that
# a table lacks is missing in its rows.
stack_samples <- function(tables, labels) {
  sizes <- vapply(tables, nrow, 0L, USE.NAMES = FALSE)
  columns <- unique(unlist(lapply(tables, names), use.names = FALSE))
  clash <- intersect(names(labels), columns)
  if (length(clash) > 0) {
    abort("{.val {clash[1]}} names both a label of the samples and a column of cells. Rename one.")
  }
  labels <- lapply(labels, function(values) {
    values <- as_label(values)
    structure(rep.int(as.integer(values), sizes), levels = levels(values), class = "factor")
  })
  aligned <- lapply(tables, function(table) .subset(table, match(columns, names(table))))
  stacked <- if (length(tables) == 1) {
    aligned[[1]]
  } else {
    lapply(seq_along(columns), \(j) stack_column(lapply(aligned, .subset2, j), sizes, columns[j]))
  }
  new_table(c(labels, stats::setNames(stacked, columns)), sum(sizes))
}

# A factor whose levels keep the order in which they appear.
as_label <- function(values) if (is.factor(values)) values else factor(values, unique(values))

stack_column <- function(parts, sizes, column) {
  blank <- vapply(parts, function(part) is.null(part) || is.logical(part) && all(is.na(part)), NA)
  numeric <- vapply(parts, is.numeric, NA)
  if (any(numeric) && !all(numeric | blank) && !is_label_name(column)) {
    abort(
      "Column {.val {column}} holds numbers in {.val {names(parts)[numeric][1]}}.",
      "It holds labels in {.val {names(parts)[!numeric & !blank][1]}}."
    )
  }
  parts[blank] <- lapply(sizes[blank], rep.int, x = NA)
  if (any(vapply(parts, is.factor, NA))) {
    return(do.call(c, unname(lapply(parts, as.factor))))
  }
  unlist(parts, use.names = FALSE)
}

partial_columns_note <- function(tables) {
  seen <- unlist(lapply(tables, names), use.names = FALSE)
  columns <- unique(seen)
  partial <- columns[tabulate(match(seen, columns)) < length(tables)]
  listed_note("Absent from some samples, and missing in their cells", partial, Inf)
}
