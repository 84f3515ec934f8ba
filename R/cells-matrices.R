# Dense, sparse and delayed matrices as columns. Several `parts` are of one kind, have the same
# markers, and hold the cells in turn.

# Cells are in rows, unless has_genes_in_rows() says otherwise.
matrix_cells <- function(parts, wanted) {
  parts <- lapply(parts, compress_if_sparse)
  margin <- if (has_genes_in_rows(parts[[1]], wanted$markers)) 1 else 2
  table <- matrix_columns(parts, margin, wanted)
  totals <- lapply(parts, count_totals, margin, wanted$backend)
  totals <- if (!any(vapply(totals, is.null, NA))) unlist(totals)
  if (!is.null(totals)) {
    table <- with_roles(table, list(channels = gene_channels(names(table))))
  }
  assay <- new_assay(parts, margin, get_marker_names(parts[[1]], margin, wanted))
  structure(table, genes = list(count = length(assay$genes), totals = totals, assay = assay))
}

# A 10x matrix names the `markers` in its rows, and cell barcodes in its columns.
has_genes_in_rows <- function(x, markers) {
  if (any(markers %in% colnames(x))) {
    return(FALSE)
  }
  columns <- utils::head(colnames(x), 100)
  any(markers %in% rownames(x)) || length(columns) > 0 && all(grepl("[ACGT]{12}", columns))
}

# The names of the cells in `x`, or NULL if it has none.
get_cell_names <- function(x, markers) {
  if (is_container(x)) {
    get_container_cell_names(x)
  } else if (is.data.frame(x)) {
    if (!is.integer(attr(x, "row.names"))) rownames(x)
  } else if (length(dim(x)) == 2) {
    if (has_genes_in_rows(x, markers)) colnames(x) else rownames(x)
  }
}

# The names of all that run along `margin`. Gene symbols are not unique, and a repeated one is
# ambiguous only if the user names it.
get_marker_names <- function(x, margin, wanted) {
  markers <- dimnames(x)[[margin]] %||% sprintf("V%d", seq_len(dim(x)[margin]))
  if (length(markers) >= min_genes && !is.null(wanted$markers)) {
    markers <- ifelse(markers %in% c(wanted$markers, wanted$named), markers, make.unique(markers))
  }
  markers
}

# The markers that run along `margin`, as a table. `wanted` holds the `markers`, the `named` columns
# and the `reading` options of as_cell_table(). Sparse `parts` have passed as_compressed().
matrix_columns <- function(parts, margin, wanted = NULL) {
  markers <- get_marker_names(parts[[1]], margin, wanted)
  n_cells <- sum(vapply(parts, function(x) dim(x)[3 - margin], 0))
  # The rest of an antibody panel tells of the cells' size and state, and is little to copy.
  is_panel <- length(markers) <= 200 && length(markers) * n_cells <= 1e8
  kept <- which(is.null(wanted$markers) | is_panel | markers %in% c(wanted$markers, wanted$named))
  if (length(kept) > max_markers) {
    abort(
      "{.arg x} has {length(kept)} markers in its {c('rows', 'columns')[margin]}.",
      "The limit is {max_markers}. Cells go in {c('columns', 'rows')[margin]}.",
      "Choose the markers to learn with {.arg markers}."
    )
  }
  check_cell_limit(n_cells)
  columns <- if (!is_delayed(parts[[1]])) {
    split_markers(parts, margin, kept)
  } else if (is_deferrable(markers[kept], n_cells, wanted)) {
    make_placeholder_columns(length(kept), n_cells)
  } else {
    check_dense_size(length(kept), n_cells)
    read_delayed_columns(parts[[1]], margin, kept, wanted$backend)
  }
  new_table(stats::setNames(as.list(columns), markers[kept]), n_cells)
}

# The `kept` markers as a list of columns.
split_markers <- function(parts, margin, kept) {
  if (all(vapply(parts, function(x) is_sparse_matrix(x) || is.numeric(x) && !is.object(x), NA))) {
    return(cpp_matrix_columns(parts, margin == 1, kept))
  }
  lapply(kept, function(j) {
    unname(do.call(c, lapply(parts, function(x) if (margin == 1) x[j, ] else x[, j])))
  })
}
