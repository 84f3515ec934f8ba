#' Forms of cells that the learners take
#'
#' [pdabc()] and [differential_network()] take the same kinds of `x`, and give the same result for
#' the same cells in any of them.
#'
#' @section Tables and lists:
#' A data frame, tibble, data.table, matrix or sparse matrix has cells in rows. A named list of them
#' has one per condition; columns are matched by name, and a marker that a table lacks is missing in
#' its cells. Every column needs a name of its own.
#'
#' Numeric columns are markers if they are stains. Time, scatter, barcodes, tSNE axes and the like
#' are set aside, and the fit lists them: see [cell_channels()]. Name them in `markers` to learn
#' them, or in `covariates` to adjust for them.
#'
#' @section Counts of genes:
#' A matrix may have genes in rows, as a 10x matrix is loaded, if its row names hold the `markers`
#' or its column names are cell barcodes. A repeated gene symbol matters only if it is one of the
#' `markers`. [read_guide_calls()] turns a screen's guide calls into `condition`.
#'
#' The default method of [pdabc()] keeps a sparse matrix sparse, whether it comes alone, in a list
#' or in a container. Sparse and dense forms of the same counts give the same network.
#'
#' If `x` holds whole, non-negative numbers for at least 200 genes, [pdabc()] adjusts for `depth`,
#' the log of each cell's total count. Give it all the genes and choose among them with `markers`,
#' so that the total is over all. Cells with no counts are left out. A container's raw counts are
#' then taken in place of its normalised values, which still depend on depth wherever a gene reads
#' zero; a `SummarizedExperiment`'s `assay.type` overrules that. `covariates = character()` switches
#' all this off.
#'
#' Among 200 genes or more, a target that is not one of the markers counts as unmeasured, and the
#' fit says so. Knock-outs and knock-downs have the effect `"inhibit"`. Non-targeting guides are
#' pooled as the control.
#'
#' @section Labels:
#' Text, factors and logicals are labels, and so are numbers under a name such as `donor`,
#' `patient`, `batch` or `cluster`. An ignored donor or cell type makes false links, so no
#' label is ignored:
#'
#' * Without `markers`, a label needs a role, and the call stops to suggest one.
#' * With `markers`, a column named `condition` is the condition, and the other labels are adjusted
#'   for as `strata` are. The fit says so.
#' * Several files of one condition are adjusted for if no label tells them apart.
#'
#' A label needs no role if it is constant, if the labels with a role already tell it, or if it is
#' one of several clusterings and another has a role. To leave a label out, remove its column.
#' Labels that differ only in letter case or spaces, such as `iB` and `IB`, are refused.
#'
#' In a screen, give each cell's gene as `condition`. A column such as `guide` or `sgRNA` then needs
#' no role: a gene's guides are its replicates. Nor do columns called `well` or `dose`, which are
#' taken as `sample` and `dose`: see [pdabc_designs].
#'
#' @section SummarizedExperiment and SingleCellExperiment:
#' Markers are in rows. Unless `assay.type` says otherwise, the assay is `"exprs"`, `"logcounts"` or
#' else the first. If `rowData` has CATALYST's `marker_class`, the `"state"` stains are learned, or
#' the `"type"` stains if there are none. An object with more than 10,000 rows needs `markers`.
#'
#' A delayed or HDF5-backed assay is read in blocks of `getOption("pdabc.block_size", 1e7)` values,
#' and only the markers are kept in memory. The workers of `BPPARAM` must be able to open its file.
#' If markers times cells exceed `getOption("pdabc.max_loaded_values", 2.5e8)`, the default method
#' sums the markers' responses over all cells, as [condition_effects()] describes for other genes,
#' and loads a fifth of that many values for the network, in equal shares of each condition.
#'
#' | Layout | How it is read |
#' |---|---|
#' | An `altExp`, such as antibodies | `assay.type` names it, or it alone has the `markers` |
#' | 'diffcyt', 'HDCytoData' | Cells in rows, if `colData` has `marker_class` or `marker_name` |
#' | `DropletUtils::read10xCounts()` | `markers` may be in `Symbol`, and barcodes in `Barcode` |
#'
#' Depth counts only the rows whose `Type` is `"Gene Expression"`, if there are such.
#'
#' The columns of `colData` can be named in any role, and one called `condition` is the default
#' condition. Per-cell numbers, barcodes, and a sample name that only restates other labels are set
#' aside. CATALYST's metaclusters and mergings can be named too, as in `by = "meta8"`.
#'
#' @section Seurat:
#' `assay.type` names the assay, such as `"ADT"`, and is the object's default assay otherwise. Its
#' `data` layer is taken, or its `counts` if it has none; join split layers first. The metadata
#' serve as `colData` does, and `"ident"` names the active identities.
#'
#' @section flowSet and flowFrame:
#' Channels are named and set aside as in [read_cells()]. A flowSet's `pData()` serves as the sample
#' sheet, and a named list of flowFrames has one per condition.
#'
#' A frame's spillover matrix is applied once. 'flowCore' does not record compensation, so the
#' values are compared with those in the frame's file:
#'
#' | The frame's values | Result |
#' |---|---|
#' | As in the file, perhaps gated | Compensated, as [read_cells()] would |
#' | Changed across channels, or both gated and transformed | Taken as compensated, with a note |
#' | Transformed channel by channel | An error |
#' | As read, but the file is missing or was saved from R | An error |
#'
#' `read_cells(x, compensate = TRUE)` or `FALSE` overrules the comparison. The adapter has been
#' tested against a stand-in for 'flowCore' only.
#'
#' @section Groups:
#' With `by` in [pdabc()], a group that fails is left out with a warning, and the attribute
#' `"failed"` of the list of fits gives the reason. A worker of `BPPARAM` that dies stops the call.
#'
#' @name cell_inputs
#' @seealso [read_cells()] for files.
NULL

# Any accepted `x` as one plain data frame with cells in rows, and what the input says about it:
#   markers      the default markers, or NULL if the input does not say
#   annotations  columns that are at hand, but are not learned and need no role
#   condition    the column that the input defines as the condition, or NULL
#   design       the columns that it defines for the design_roles
#   channels     what each numeric column holds: see cell_channels()
#   clusterings  further labels that a container has on demand
#   notes        sentences for the printed fit
#   n_genes      the number of markers before any were chosen
#   totals       each cell's total count if `finds_depth` and the input holds counts of genes
#   assay        all genes, if there are at least `min_genes`: see new_assay(). It `is_counts` if
#                there are `totals`, and `is_deferred` if the markers are placeholders
# `markers` are NULL or those that the caller will learn, and `named` the other columns that it will
# use. Other markers of a large matrix or assay are then never copied. Those of a sparse matrix
# become sparse columns if `keeps_sparse`. `reading` may have the `backend` for the blocks of a
# delayed matrix, and `may_defer`: see cells-deferred.R.
as_cell_table <- function(x, assay.type = NULL, # nolint: object_name_linter.
                          markers = NULL, named = NULL, keeps_sparse = FALSE, finds_depth = FALSE,
                          reading = list()) {
  if (!is.null(assay.type) && !is_container(x)) {
    abort("{.arg assay.type} applies only when {.arg x} is a SummarizedExperiment or from Seurat.")
  }
  wanted <- c(list(markers = markers, named = named), reading)
  table <- if (is_container(x)) {
    container_cells(x, assay.type, wanted, finds_depth)
  } else if (is_flow_container(x)) {
    flow_cells(x)
  } else if (is.list(x) && !is.data.frame(x)) {
    listed_cells(x, wanted)
  } else {
    plain_cells(x, wanted)
  }
  input <- describe_cells(table, dense = if (keeps_sparse) named else names(table))
  genes <- attr(table, "genes") %||% describe_gene_columns(input, named, finds_depth)
  assay <- if (genes$count >= min_genes && !is.null(genes$assay)) {
    is_deferred <- any(vapply(input$table, is_placeholder_column, NA))
    c(genes$assay, is_counts = !is.null(genes$totals), is_deferred = is_deferred)
  }
  c(input, list(n_genes = genes$count, totals = if (finds_depth) genes$totals, assay = assay))
}

# The `count`, `totals` and `assay` of the stains of a table, other than those `named`.
describe_gene_columns <- function(input, named, finds_depth) {
  columns <- .subset(input$table, setdiff(stain_names(input$channels), named))
  is_dense <- !any(vapply(columns, is_sparse_column, NA))
  list(
    count = length(columns), totals = if (finds_depth) column_totals(columns),
    assay = if (is_dense) new_assay(list(new_table(columns)), 2, names(columns))
  )
}

# A data frame that shares its columns with the list `columns`.
new_table <- function(columns, n_rows = if (length(columns) > 0) NROW(columns[[1]]) else 0L) {
  force(n_rows)
  attributes(columns) <- list(
    names = as.character(names(columns)), class = "data.frame", row.names = .set_row_names(n_rows)
  )
  columns
}

# Some `rows` of a table, by number, without the cost of row names.
table_rows <- function(table, rows) new_table(column_rows(table, rows), length(rows))

plain_cells <- function(x, wanted) {
  if (is.data.frame(x)) {
    return(x)
  }
  if (length(dim(x)) != 2) {
    abort(
      "{.arg x} must be a data frame, a matrix or a named list of them, not {.cls {class(x)}}.",
      "A SummarizedExperiment, a Seurat object, a flowSet or a flowFrame works too.",
      if (is.character(x)) "To read files, call {.fn read_cells} first."
    )
  }
  if (methods::is(x, "DataFrame")) {
    return(new_table(plain_columns_of(x), nrow(x)))
  }
  matrix_cells(list(x), wanted)
}

listed_cells <- function(x, wanted) {
  if (length(x) == 0 || !is_named(x) || anyNA(names(x))) {
    abort("A list in {.arg x} needs one table per condition, each named after its condition.")
  }
  refuse_any(names(x)[duplicated(names(x))], "{.arg x} has two tables named {.val {first}}.")
  if (all(vapply(x, inherits, NA, "flowFrame"))) {
    return(flow_cells(x))
  }
  if ("Gene Expression" %in% names(x)) {
    abort(
      "{.arg x} is a list of 10x feature types, not of conditions.",
      "Give one matrix, such as {.code x[[\"Gene Expression\"]]}, and see {.fn read_guide_calls}."
    )
  }
  if (are_gene_matrices(x, wanted)) stacked_genes(x, wanted) else stacked_tables(x, wanted)
}

stacked_genes <- function(x, wanted) {
  table <- matrix_cells(unname(x), wanted)
  labels <- list(condition = rep(factor(names(x), names(x)), vapply(x, nrow, 0L)))
  roles <- list(condition = "condition", channels = attr(table, "roles")$channels)
  structure(with_roles(new_table(c(labels, table)), roles), genes = attr(table, "genes"))
}

stacked_tables <- function(x, wanted) {
  tables <- Map(listed_table, x, names(x), list(wanted))
  roles <- joint_roles(x)
  roles$condition <- "condition"
  roles$notes <- c(roles$notes, partial_columns_note(tables))
  cells <- with_roles(stack_samples(tables, list(condition = names(x))), roles)
  genes <- lapply(unname(tables), attr, "genes")
  totals <- lapply(genes, `[[`, "totals")
  if (all(lengths(totals) > 0)) {
    attr(cells, "genes") <- list(count = genes[[1]]$count, totals = unlist(totals))
  }
  cells
}

# All sparse or all dense, with the same genes.
are_gene_matrices <- function(parts, wanted) {
  genes <- colnames(parts[[1]])
  is_alike <- if (is.matrix(parts[[1]])) is.matrix else is_sparse_matrix
  length(genes) >= min_genes && !"condition" %in% genes &&
    !has_genes_in_rows(parts[[1]], wanted$markers) &&
    all(vapply(parts, function(part) is_alike(part) && identical(colnames(part), genes), NA))
}

listed_table <- function(part, name, wanted) {
  if (length(dim(part)) != 2 || is_container(part) || inherits(part, "flowFrame")) {
    abort("The list {.arg x} must hold tables or matrices, or only flowFrames: see {.val {name}}.")
  }
  part <- plain_cells(part, wanted)
  check_column_names(names(part), name)
  columns <- dense_columns(.subset(part, seq_along(part)))
  # split() leaves the column in, and then it says what the name says.
  if (any(as.character(columns[["condition"]]) != name, na.rm = TRUE)) {
    abort(
      "The column {.val condition} of {.val {name}} differs from that name in the list {.arg x}.",
      "The names are the conditions: rename the column, or bind the tables into one."
    )
  }
  table <- new_table(columns[names(columns) != "condition"], nrow(part))
  structure(table, genes = attr(part, "genes"))
}

check_column_names <- function(columns, source) {
  refuse_any(
    which(is.na(columns) | !nzchar(columns)),
    "Column {first} of {.val {source}} has no name.",
    "Give every column a name."
  )
  refuse_any(
    which(!validEnc(columns)),
    "The name of column {first} of {.val {source}} is not valid text.",
    "Read the file in its own encoding, or rename the column."
  )
  refuse_any(
    columns[duplicated(columns)],
    "{.val {source}} has duplicate columns named {.val {first}}.",
    "Give each column a name of its own."
  )
}

# Of sparse columns, those named in `dense` are written out.
describe_cells <- function(x, dense) {
  roles <- attr(x, "roles")
  check_column_names(names(x), "x")
  columns <- .subset(x, seq_along(x))
  nested <- vapply(columns, function(column) {
    is.list(column) && !is_sparse_column(column) || NCOL(column) != 1
  }, NA)
  refuse_any(names(x)[nested], "Column {.val {first}} of {.arg x} must hold one value per cell.")
  numeric <- vapply(columns, is.numeric, NA)
  # A donor or cluster that is written as a number is still a label.
  coded <- numeric & is_label_name(names(x)) & !names(x) %in% roles$markers
  dense <- coded | names(x) %in% dense
  columns[dense] <- dense_columns(columns[dense])
  columns[coded] <- lapply(columns[coded], factor)
  numeric <- numeric & !coded

  # If one of several condition columns was removed, their combination in `condition` stands in.
  condition <- Find(\(columns) all(columns %in% names(x)), list(roles$condition, "condition"))
  samples <- columns[intersect(c(condition, "file"), names(x))]
  channels <- describe_channels(columns[numeric], roles$channels, samples)
  markers <- intersect(roles$markers, names(x))
  learned <- if (length(markers) > 0) markers else stain_names(channels)
  aside <- names(x) %in% roles$annotations | numeric & !names(x) %in% learned
  if (any(numeric)) {
    labels <- !numeric & !aside & !names(x) %in% condition
    aside[labels] <- vapply(
      columns[labels], adds_no_groups, NA,
      within = if (!is.null(condition)) group_codes(columns[condition])
    )
  }
  annotations <- setdiff(names(x)[aside], c(roles$markers, condition))
  # A condition that never varies says nothing, and another column may be the real one.
  idle <- if (!is.null(condition) && adds_no_groups(group_codes(columns[condition]))) condition
  list(
    table = new_table(columns, nrow(x)), markers = if (length(markers) > 0) markers,
    annotations = c(annotations, idle), condition = if (is.null(idle)) condition, idle = idle,
    design = roles[intersect(design_roles, names(roles))],
    channels = channels, clusterings = roles$clusterings, notes = as.character(roles$notes)
  )
}
