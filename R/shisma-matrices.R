# Series from matrices of cells.

experiment_series <- function(x, columns, assay, threads) {
  parts <- container_parts(x, assay)
  source <- if (inherits(x, "Seurat")) "x[[]]" else "colData(x)"
  labels <- label_columns(new_table(parts$labels, ncol(parts$values)), source, columns)
  normalise <- parts$is_raw
  if (normalise) {
    inform("{.arg x} is not normalised, so its counts are scaled by cell and logged.")
  }
  series <- matrix_series(parts$values, labels, threads, normalise)
  series$log_base <- if (inherits(x, "Seurat") && !normalise) exp(1)
  series
}

check_cell_matrix <- function(x, n_labels) {
  check_installed("Matrix", "average a matrix of cells")
  if (length(dim(x)) != 2 || is.data.frame(x) || is.matrix(x) && !is.numeric(x)) {
    abort("With {.arg cells}, {.arg x} must be a numeric matrix of genes by cells.")
  }
  if (n_labels != ncol(x)) {
    abort("{.arg x} has {ncol(x)} cell{?s} in its columns, but {n_labels} {?has/have} labels.")
  }
  if (is.null(rownames(x))) {
    abort("{.arg x} needs the genes' names as its row names.")
  }
}

matrix_series <- function(x, labels, threads, normalise = FALSE) {
  check_cell_matrix(x, nrow(labels))
  genes <- label_codes(trim_text(rownames(x)), "gene")
  design <- sample_design(labels, length(genes$levels))
  # Other kinds of matrix are converted a few columns at a time.
  whole <- inherits(x, "dgCMatrix") && !normalise
  width <- if (whole) ncol(x) else max(1, 2e7 %/% nrow(x))
  mean_total <- if (normalise) sum(x) / ncol(x)
  sums <- 0
  for (block in split(seq_len(ncol(x)), as.integer((seq_len(ncol(x)) - 1) %/% width))) {
    cells <- if (whole) x else sparse_columns(x[, block, drop = FALSE], mean_total)
    members <- split(seq_along(block) - 1L, design$sample[block])
    sums <- sums + cpp_sum_cells(cells, members, new_job("Averaging cells", threads))
  }
  unfit <- rownames(x)[which(!is.finite(sums), arr.ind = TRUE)[, 1]]
  refuse_any(unfit, "Gene {.val {first}} has a missing or infinite value in {.arg x}.")
  if (length(genes$levels) < nrow(x)) {
    sums <- rowsum(sums, genes$codes) / tabulate(genes$codes)
  } else {
    sums <- sums[order(genes$codes), , drop = FALSE]
  }
  n_cells <- tabulate(design$sample, nlevels(design$sample))
  new_series(sums / rep(replace(n_cells, n_cells == 0, NA), each = nrow(sums)), genes, design)
}

sparse_columns <- function(x, mean_total) {
  x <- as_compressed(if (is_sparse_matrix(x)) x else as.matrix(x))
  if (!is.null(mean_total)) {
    if (any(x@x < 0, na.rm = TRUE)) {
      abort("The assay {.val counts} has negative values. Choose an assay with {.arg assay.type}.")
    }
    totals <- pmax(Matrix::colSums(x), .Machine$double.xmin)
    x@x <- log2(1 + x@x / rep(totals, diff(x@p)) * mean_total)
  }
  x
}
