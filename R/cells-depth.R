# Sequencing depth: a cell with more reads has more of every gene.

# The total of fewer genes follows each of them, and holding it fixed would link them all.
min_genes <- 200

# Each cell's total over the genes along `margin` of a matrix, or NULL unless it holds their counts.
# A sparse one has passed as_compressed().
count_totals <- function(x, margin, backend = NULL) {
  if (length(dim(x)) != 2 || dim(x)[margin] < min_genes) {
    return(NULL)
  }
  if (is_delayed(x)) {
    return(compute_delayed_totals(x, margin, backend))
  }
  cpp_count_totals(x, margin == 1)
}

# The same for a list of `columns`, among which may be other numbers.
column_totals <- function(columns) {
  totals <- 0
  n_genes <- 0
  for (column in if (length(columns) >= min_genes) columns) {
    counts <- cpp_count_totals(column, FALSE)
    if (!is.null(counts)) {
      totals <- totals + counts
      n_genes <- n_genes + 1
    }
  }
  if (n_genes >= min_genes) totals
}

# The cells' `table` with a column of their depths, which is missing where a cell has no counts, and
# the name of that `column`.
add_depth <- function(table, totals) {
  if (is.null(totals) || !any(totals > 0)) {
    return(list(table = table))
  }
  column <- unused_name("depth", names(table))
  table[[column]] <- log(replace(totals, totals == 0, NA))
  list(table = table, column = column)
}

unused_name <- function(name, taken) make.unique(c(taken, name))[length(taken) + seq_along(name)]

# A covariate such as Seurat's nCount_RNA says what depth says, and gives way to it.
with_depth <- function(cells, depth) {
  rows <- spaced_rows(cells$n)
  repeated <- names(Filter(function(x) follows_closely(x[rows], depth[rows]), cells$covariates))
  cells$covariates[repeated] <- NULL
  cells$covariates$depth <- depth
  cells$has_depth <- TRUE
  cells$notes <- c(
    cells$notes, "Depth is the log of each cell's total count over all genes.",
    sprintf("It took the place of the covariate %s, which is the same total.", repeated)
  )
  cells
}

spaced_rows <- function(n, count = 1000) unique(round(seq(1, n, length.out = min(n, count))))

follows_closely <- function(x, others) {
  any(suppressWarnings(stats::cor(x, others, "pairwise", "spearman")) > 0.995, na.rm = TRUE)
}
