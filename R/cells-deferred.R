# The markers of a delayed assay that are too many to load. They enter the table as empty
# placeholders. A fit then sums their responses over all cells, and loads a sample for its network.

get_max_loaded_values <- function() getOption("pdabc.max_loaded_values", 2.5e8)

is_deferrable <- function(markers, cell_count, wanted) {
  isTRUE(wanted$may_defer) && length(markers) >= min_genes && !any(wanted$named %in% markers) &&
    length(markers) * cell_count > get_max_loaded_values()
}

make_placeholder_columns <- function(marker_count, cell_count) {
  column <- structure(
    list(rows = integer(), values = numeric()),
    n_cells = as.integer(cell_count), is_placeholder = TRUE, class = "pdabc_sparse"
  )
  rep(list(column), marker_count)
}

is_placeholder_column <- function(x) isTRUE(attr(x, "is_placeholder"))

# `cells` with a `subsample` that has the markers' values, and its `subsample_rows`, if the `assay`
# is deferred.
load_subsample <- function(cells, assay, backend) {
  if (!isTRUE(assay$is_deferred)) {
    return(cells)
  }
  markers <- names(cells$values)
  size <- max(get_max_loaded_values() %/% (5 * length(markers)), 5 * nlevels(cells$condition))
  rows <- sort(cpp_sample_rows(cells$condition, size, 0L))
  subsample <- subset_cells(cells, rows)
  genes <- match(markers, assay$genes)
  columns <-
    read_delayed_columns(assay$parts[[1]], assay$margin, genes, backend, subsample$assay_rows)
  checked <- checked_markers(stats::setNames(columns, markers), NULL, length(rows), TRUE)
  subsample$values <- checked$values
  cells$notes <- c(
    setdiff(cells$notes, marker_notes(markers, NULL)), checked$notes,
    paste0(
      "Responses are from all ", counted(cells$n, "cell"), ", and covariances from a sample of ",
      with_commas(length(rows)), "."
    )
  )
  c(cells, list(subsample = subsample, subsample_rows = rows))
}

# The `cells` that have values.
select_loaded_cells <- function(cells) {
  if (is.null(cells[["subsample"]])) {
    return(cells)
  }
  loaded <- subset_cells(cells, cells$subsample_rows)
  loaded$values <- cells$subsample$values
  rebalance_depth(loaded)
}
