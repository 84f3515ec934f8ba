# Bioconductor's and Seurat's containers as tables of cells.

is_container <- function(x) inherits(x, c("SummarizedExperiment", "Seurat"))

# What a container holds: the name or number of the `assay`, its `values` with markers in rows, the
# cells' `labels`, and what is known of the `rows`. `clusterings` are functions that give further
# labels, by name. `is_raw` says that counts were taken for want of normalised values. `counts()`
# gives any raw counts of the same rows and cells, which `may_replace` the values unless the user
# chose those.
container_parts <- function(x, assay, markers = NULL) {
  if (inherits(x, "Seurat")) seurat_parts(x, assay) else experiment_parts(x, assay, markers)
}

# diffcyt and HDCytoData describe the markers in colData.
has_cells_in_rows <- function(x) {
  inherits(x, "SummarizedExperiment") &&
    any(c("marker_class", "marker_name") %in% names(SummarizedExperiment::colData(x)))
}

get_container_cell_names <- function(x) {
  if (has_cells_in_rows(x)) rownames(x) else colnames(x) %||% x$Barcode
}

# The name of the altExp that `assay` names, or that alone has the `markers`; or NULL.
choose_alt_experiment <- function(x, assay, markers) {
  if (!inherits(x, "SingleCellExperiment") || is.null(assay) && all(markers %in% rownames(x))) {
    return(NULL)
  }
  names <- SingleCellExperiment::altExpNames(x)
  if (is_string(assay) && assay %in% setdiff(names, SummarizedExperiment::assayNames(x))) {
    return(assay)
  }
  if (length(markers) > 0 && !any(markers %in% c(rownames(x), get_gene_symbols(x)))) {
    has_markers <- function(name) all(markers %in% rownames(SingleCellExperiment::altExp(x, name)))
    names <- Filter(has_markers, names)
    if (length(names) == 1) names
  }
}

# DropletUtils names the rows by Ensembl identifier, and keeps the symbols in rowData.
get_gene_symbols <- function(x) SummarizedExperiment::rowData(x)[["Symbol"]]

experiment_parts <- function(x, assay, markers) {
  labels <- plain_columns_of(SummarizedExperiment::colData(x))
  alternative <- choose_alt_experiment(x, assay, markers)
  if (!is.null(alternative)) {
    x <- SingleCellExperiment::altExp(x, alternative)
    assay <- if (!identical(assay, alternative)) assay
    own_labels <- plain_columns_of(SummarizedExperiment::colData(x))
    labels <- c(labels, own_labels[!names(own_labels) %in% names(labels)])
  }
  if (!any(markers %in% rownames(x)) && any(markers %in% get_gene_symbols(x))) {
    rownames(x) <- get_gene_symbols(x)
  }
  chosen <- choose_assay(x, assay)
  rows <- plain_columns_of(SummarizedExperiment::rowData(x))
  get_assay <- function(name) SummarizedExperiment::assay(x, name)
  if (has_cells_in_rows(x)) {
    cell_labels <- rows
    rows <- labels
    labels <- cell_labels
    get_assay <- function(name) transpose_assay(SummarizedExperiment::assay(x, name))
  }
  values <- get_assay(chosen)
  labels <- Filter(function(column) is.atomic(column) && NCOL(column) == 1, labels)
  # CATALYST maps each cluster to its metaclusters and mergings.
  codes <- if (!is.null(labels[["cluster_id"]])) S4Vectors::metadata(x)[["cluster_codes"]]
  list(
    assay = paste(c(chosen, sprintf("of the altExp %s", alternative)), collapse = " "),
    values = values, labels = labels, rows = rows,
    is_raw = is.null(assay) && !chosen %in% c("exprs", "logcounts") &&
      (chosen == "counts" || holds_counts(values)),
    counts = function() if ("counts" %in% SummarizedExperiment::assayNames(x)) get_assay("counts"),
    may_replace = is.null(assay), counts_note = "Values are from assay counts.",
    clusterings = lapply(as.list(codes), function(code) {
      function() as.factor(code)[match(as.character(labels$cluster_id), as.character(codes[[1]]))]
    })
  )
}

transpose_assay <- function(values) if (is_sparse_matrix(values)) Matrix::t(values) else t(values)

# Whether some cells, spread over the columns of `values`, have only whole numbers from 0. Logs are
# fractional in almost any cell.
holds_counts <- function(values) {
  sampled <- as.matrix(values[, spaced_rows(ncol(values), 20), drop = FALSE])
  is.numeric(sampled) && all(sampled >= 0 & sampled == round(sampled), na.rm = TRUE)
}

# The columns of a DataFrame, with compressed ones such as Rle written out.
plain_columns_of <- function(table) {
  lapply(as.list(table), function(column) {
    if (inherits(column, c("Rle", "Factor"))) S4Vectors::decode(column) else column
  })
}

choose_assay <- function(x, assay) {
  known <- SummarizedExperiment::assayNames(x)
  n_assays <- length(SummarizedExperiment::assays(x, withDimnames = FALSE))
  if (n_assays == 0) {
    abort("{.arg x} has no assay.")
  }
  if (is.character(assay) && length(assay) == 1) {
    alternatives <- if (inherits(x, "SingleCellExperiment")) SingleCellExperiment::altExpNames(x)
    return(check_known(assay, c(known, alternatives), "assay.type", "assay"))
  }
  if (is.null(assay)) {
    # Where CATALYST and scuttle keep transformed values.
    assay <- c(stats::na.omit(match(c("exprs", "logcounts"), known)), 1)[1]
  }
  assay <- check_count(assay, "assay.type", max = n_assays)
  if (isTRUE(nzchar(known[assay]))) known[assay] else assay
}

seurat_parts <- function(x, assay) {
  check_installed("SeuratObject", "use a Seurat object")
  known <- SeuratObject::Assays(x)
  assay <- assay %||% SeuratObject::DefaultAssay(x)
  if (!is.character(assay) || length(assay) != 1) {
    assay <- known[check_count(assay, "assay.type", max = length(known))]
  }
  stored <- x[[check_known(assay, known, "assay.type", "assay")]]
  layer <- "data"
  layers <- c("counts", "data")
  # From version 5 an assay has only the layers that were made, perhaps one for each sample.
  if (inherits(stored, "StdAssay")) {
    layers <- getExportedValue("SeuratObject", "Layers")(stored)
    layer <- if (any(startsWith(layers, "data"))) "data" else "counts"
    if (!layer %in% layers) {
      abort("Assay {.val {assay}} has the layers {.val {layers}}. Join them with {.fn JoinLayers}.")
    }
  }
  values <- SeuratObject::GetAssayData(stored, layer)
  cells <- match(colnames(values), colnames(x))
  counts <- if ("counts" %in% layers) SeuratObject::GetAssayData(stored, "counts")
  list(
    assay = assay, values = values, labels = as.list(x[[]][cells, , drop = FALSE]),
    clusterings = list(ident = function() unname(SeuratObject::Idents(x))[cells]),
    counts = function() if (identical(dimnames(counts), dimnames(values))) counts,
    may_replace = TRUE, counts_note = paste0("Values are the counts of assay ", assay, "."),
    # Until it is normalised, an assay may keep a copy of its counts as `data`.
    is_raw = identical(values, counts) || holds_counts(values)
  )
}

# Cell Ranger puts the counts of guides and antibodies below those of genes.
is_other_feature <- function(rows) {
  is_gene <- rows[["Type"]] %in% "Gene Expression"
  any(is_gene) & !is_gene
}

# The `parts` with each cell's `totals`, if there are counts of genes. These are then the values:
# dividing by depth leaves a zero as it is, so normalised values depend on depth in two ways.
with_counts <- function(parts, backend = NULL) {
  counts <- if (nrow(parts$values) >= min_genes) compress_if_sparse(parts$counts())
  is_other <- is_other_feature(parts$rows)
  has_other_features <- !is.null(counts) && any(is_other)
  parts$totals <- count_totals(if (has_other_features) counts[!is_other, ] else counts, 1, backend)
  if (!is.null(parts$totals) && parts$may_replace) {
    parts$values <- counts
    parts$note <- parts$counts_note
    return(parts)
  }
  parts$values <- compress_if_sparse(parts$values)
  parts$totals <- parts$totals %||% count_totals(parts$values, 1, backend)
  parts
}

container_cells <- function(x, assay, wanted, finds_depth) {
  parts <- container_parts(x, assay, wanted$markers)
  if (finds_depth) {
    parts <- with_counts(parts, wanted$backend)
  } else {
    parts$values <- compress_if_sparse(parts$values)
  }
  labels <- parts$labels
  clusterings <- setdiff(names(parts$clusterings), names(labels))
  asked <- intersect(wanted$named, clusterings)
  labels[asked] <- lapply(parts$clusterings[asked], function(clustering) clustering())
  names <- rownames(parts$values)
  picked <- names[marker_class_choice(parts$rows[["marker_class"]])]
  wanted$markers <- wanted$markers %||% if (length(picked) > 0) picked
  measured <- matrix_columns(list(parts$values), margin = 1, wanted)
  clash <- intersect(names(labels), names(measured))
  if (length(clash) > 0) {
    abort("{.val {clash[1]}} names both a row of {.arg x} and a label of its cells. Rename one.")
  }
  channels <- if (is.null(parts$totals)) {
    row_channels(names(measured), lapply(parts$rows, `[`, match(names(measured), names)))
  } else {
    gene_channels(names(measured))
  }
  numbers <- names(Filter(is.numeric, labels))
  facts <- classify_channels(header_channels(as.character(numbers)))
  facts$kind[facts$kind == "stain"] <- "other"
  picked <- setdiff(picked, channels$name[channels$kind != "stain"])
  cells <- with_roles(new_table(c(labels, measured), ncol(parts$values)), list(
    condition = "condition", markers = if (length(picked) > 0) picked,
    annotations = spare_labels(labels),
    notes = parts$note %||% paste0("Values are from assay ", parts$assay, "."),
    channels = rbind(facts, channels), clusterings = clusterings
  ))
  genes <- get_marker_names(parts$values, 1, wanted)
  genes[is_other_feature(parts$rows)] <- NA
  assay <- new_assay(list(parts$values), 1, genes)
  structure(cells, genes = list(count = length(genes), totals = parts$totals, assay = assay))
}

# CATALYST keeps each marker's detector in `channel_name`, and imcRtools in `channel`.
row_channels <- function(names, rows) {
  detectors <- rows[["channel_name"]] %||% rows[["channel"]]
  channels <- header_channels(names)
  if (is.character(detectors) || is.factor(detectors)) {
    detectors <- ifelse(is.na(detectors), names, as.character(detectors))
    channels <- new_channels(detectors, names, name = names)
  }
  channels$from_cytometer <- channels$from_cytometer || !is.null(rows[["marker_class"]])
  classify_channels(channels)
}

# CATALYST's classes: signalling ("state") markers if there are any, or else lineage ("type") ones.
marker_class_choice <- function(classes) {
  classes <- tolower(classes)
  which(classes == if ("state" %in% classes) "state" else "type")
}

# Labels of a container's cells that hide no grouping: barcodes, and names of samples.
spare_labels <- function(labels) {
  labels <- labels[!vapply(labels, is.numeric, NA) | is_label_name(names(labels))]
  spare <- vapply(labels, function(column) !anyDuplicated(column), NA)
  c(names(labels)[spare], redundant_sample_names(labels[!spare]))
}

# Columns that name the sample or its file, if the other labels tell the samples apart as well.
redundant_sample_names <- function(labels) {
  naming <- matches_name(names(labels), "^(sample|file|tube|well)[ ._]?(id|name)?$|^orig.ident$")
  if (any(naming) && !all(naming)) {
    others <- group_codes(labels[!naming])
    names(which(vapply(labels[naming], adds_no_groups, NA, within = others)))
  }
}
