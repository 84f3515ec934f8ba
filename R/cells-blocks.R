# An assay is read block by block, since a delayed one may not fit into memory. It has
#   parts   matrices with the same genes that hold the cells in turn, or one data frame
#   margin  the dimension along which the genes run
#   genes   their names, with NA for a feature that is no gene
new_assay <- function(parts, margin, genes = NULL) {
  list(parts = parts, margin = margin, genes = genes)
}

# The number of values in a block of a delayed matrix.
get_block_size <- function() getOption("pdabc.block_size", 1e7)

is_delayed <- function(x) !is.matrix(x) && !is_sparse_matrix(x) && !is.data.frame(x)

count_part_cells <- function(assay) vapply(assay$parts, function(x) dim(x)[3 - assay$margin], 0)

# The `genes` and `cells` of a matrix that has genes along `margin`. A delayed one stays delayed.
slice_matrix <- function(x, margin, genes = NULL, cells = NULL) {
  indices <- if (margin == 1) list(genes, cells) else list(cells, genes)
  is_whole <- mapply(\(own, size) is.null(own) || identical(own, seq_len(size)), indices, dim(x))
  if (all(is_whole)) {
    x
  } else if (is_whole[1]) {
    x[, indices[[2]], drop = FALSE]
  } else if (is_whole[2]) {
    x[indices[[1]], , drop = FALSE]
  } else {
    x[indices[[1]], indices[[2]], drop = FALSE]
  }
}

# The `assay` with only the `cells`, which are ascending indices.
subset_assay <- function(assay, cells) {
  if (is.null(assay)) {
    return(NULL)
  }
  ends <- cumsum(count_part_cells(assay))
  assay$parts <- Map(function(part, start, end) {
    own <- cells[cells > start & cells <= end] - start
    slice_matrix(part, assay$margin, cells = as.integer(own))
  }, assay$parts, c(0, ends[-length(ends)]), ends)
  assay
}

# The blocks of an assay, in the order of their cells. Each has the index of its `part`, the ranges
# of its `genes` and `cells` there, and the `cell_offset` of that part.
list_blocks <- function(assay) {
  cell_counts <- count_part_cells(assay)
  split_range <- function(size, step) {
    lapply(seq_len(ceiling(size / step)) - 1, function(i) (i * step + 1):min((i + 1) * step, size))
  }
  blocks <- lapply(which(cell_counts > 0), function(part) {
    x <- assay$parts[[part]]
    shape <- choose_block_shape(x, assay$margin)
    genes <- split_range(dim(x)[assay$margin], shape[1])
    cells <- split_range(cell_counts[part], shape[2])
    Map(list,
      genes = rep(genes, length(cells)), cells = rep(cells, each = length(genes)), part = part,
      cell_offset = sum(cell_counts[seq_len(part - 1)])
    )
  })
  unlist(unname(blocks), recursive = FALSE)
}

# A block's numbers of genes and cells. No block cuts a file's chunk, which is read whole.
choose_block_shape <- function(x, margin) {
  shape <- dim(x)[c(margin, 3 - margin)]
  if (!is_delayed(x)) {
    return(if (is.data.frame(x)) c(1, shape[2]) else shape)
  }
  chunk <- if (inherits(x, "DelayedArray")) DelayedArray::chunkdim(x)[c(margin, 3 - margin)]
  chunk <- pmax(chunk %||% c(1, 1), 1)
  gene_count <- min(chunk[1] * max(get_block_size() %/% prod(chunk), 1), shape[1])
  c(gene_count, chunk[2] * max(get_block_size() %/% (gene_count * chunk[2]), 1))
}

# The values of one `block`, as a dgCMatrix, a matrix or a column.
read_block <- function(assay, block) {
  x <- assay$parts[[block$part]]
  if (is.data.frame(x)) {
    return(x[[block$genes]])
  }
  if (!is_delayed(x)) {
    return(x)
  }
  values <- slice_matrix(x, assay$margin, block$genes, block$cells)
  is_sparse <- inherits(x, "DelayedArray") && DelayedArray::is_sparse(x)
  if (is_sparse) as_compressed(methods::as(values, "dgCMatrix")) else as.matrix(values)
}

# Each task holds adjacent `blocks`. Their number does not depend on the back end, and so neither
# does the order of a sum.
group_blocks <- function(blocks) {
  max_task_count <- 16
  unname(split(blocks, ceiling(seq_along(blocks) * max_task_count / length(blocks))))
}

# A list of `transform(values, ...)` for each of the `blocks` of a delayed `assay`.
map_blocks <- function(assay, blocks, transform, backend, label, ...) {
  tasks <- if (is.null(backend)) lapply(blocks, list) else group_blocks(blocks)
  results <- map_tasks(tasks, transform_blocks, backend, label, assay, transform, ...)
  unlist(results, recursive = FALSE)
}

transform_blocks <- function(blocks, assay, transform, ...) {
  lapply(blocks, function(block) transform(read_block(assay, block), ...))
}

# Each cell's total over the genes of a delayed matrix, or NULL unless it holds counts.
compute_delayed_totals <- function(x, margin, backend) {
  assay <- new_assay(list(x), margin)
  blocks <- list_blocks(assay)
  first_values <- if (length(blocks) > 0) read_block(assay, blocks[[1]])
  if (is.null(cpp_count_totals(first_values, margin == 1))) {
    return(NULL)
  }
  sums <- map_blocks(assay, blocks, cpp_count_totals, backend, "Counting reads", margin == 1)
  if (any(vapply(sums, is.null, NA))) {
    return(NULL)
  }
  totals <- numeric(count_part_cells(assay))
  for (i in seq_along(blocks)) totals[blocks[[i]]$cells] <- totals[blocks[[i]]$cells] + sums[[i]]
  totals
}

# The `genes` of a delayed matrix in all or some `cells`, as a list of columns. They are sparse if
# it has many genes.
read_delayed_columns <- function(x, margin, genes, backend, cells = NULL) {
  is_sparse <- dim(x)[margin] >= min_genes
  assay <- new_assay(list(slice_matrix(x, margin, genes)), margin)
  blocks <- list_blocks(assay)
  if (!is.null(cells)) {
    # The blocks keep their extent in the file, so that each chunk is still read once.
    is_kept <- replace(logical(count_part_cells(assay)), cells, TRUE)
    blocks <- lapply(blocks, function(block) {
      replace(block, "cells", list(block$cells[is_kept[block$cells]]))
    })
    blocks <- Filter(function(block) length(block$cells) > 0, blocks)
  }
  parts <- map_blocks(assay, blocks, compress_block, backend, "Reading markers", is_sparse)
  first_genes <- vapply(blocks, function(block) block$genes[1], 0)
  columns <- lapply(split(parts, first_genes), function(own) {
    split_markers(own, margin, seq_len(dim(own[[1]])[margin]))
  })
  unlist(unname(columns), recursive = FALSE)
}

compress_block <- function(values, is_sparse) {
  if (is_sparse && is.numeric(values)) {
    values <- as_compressed(Matrix::Matrix(values, sparse = TRUE))
  }
  values
}
