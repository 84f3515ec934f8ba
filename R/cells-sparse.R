# Markers of a sparse matrix stay sparse on their way to the core. A sparse column is a list of the
# `rows` of its non-zero cells, ascending from 0, and their `values`.

max_dense_values <- 1e9

is_sparse_matrix <- function(x) isS4(x) && methods::is(x, "sparseMatrix")

is_sparse_column <- function(x) inherits(x, "pdabc_sparse")

#' @export
is.numeric.pdabc_sparse <- function(x) TRUE

#' @export
as.double.pdabc_sparse <- function(x, ...) {
  dense <- numeric(attr(x, "n_cells"))
  dense[x$rows + 1L] <- x$values
  dense
}

# Any sparse matrix as a valid dgCMatrix. The C++ code indexes its slots without bounds checks.
as_compressed <- function(x) {
  tryCatch(
    {
      # SciPy leaves the indices within a row unsorted, which only sparseMatrix() accepts.
      if (inherits(x, "dgRMatrix")) {
        x <- Matrix::sparseMatrix(
          j = x@j, p = x@p, x = x@x, dims = x@Dim, dimnames = x@Dimnames, index1 = FALSE
        )
      }
      methods::validObject(x)
      Reduce(methods::as, c("dMatrix", "generalMatrix", "CsparseMatrix"), x)
    },
    error = function(error) {
      abort(
        "{.arg x} is a damaged sparse matrix: {conditionMessage(error)}.",
        "Build it with {.fn sparseMatrix}."
      )
    }
  )
}

compress_if_sparse <- function(x) if (is_sparse_matrix(x)) as_compressed(x) else x

# Sparse columns as a matrix, with cells in rows.
bind_sparse_columns <- function(columns, n_cells) {
  rows <- unlist(lapply(columns, .subset2, "rows"), use.names = FALSE)
  # An empty double makes whole values doubles as they are joined, which spares a copy.
  values <- unlist(c(list(numeric()), lapply(columns, .subset2, "values")), use.names = FALSE)
  methods::new("dgCMatrix",
    i = rows, x = values, Dim = c(as.integer(n_cells), length(columns)),
    p = c(0L, cumsum(vapply(unname(columns), function(x) length(x$rows), 0L))),
    Dimnames = list(NULL, names(columns))
  )
}

dense_columns <- function(columns) {
  sparse <- which(vapply(columns, is_sparse_column, NA))
  if (length(sparse) == 0) {
    return(columns)
  }
  check_dense_size(length(sparse), attr(columns[[sparse[1]]], "n_cells"))
  columns[sparse] <- lapply(columns[sparse], as.double)
  columns
}

check_dense_size <- function(n_markers, n_cells) {
  if (as.numeric(n_markers) * n_cells > max_dense_values) {
    abort(
      "{.arg x} has {n_markers} markers and {n_cells} cells: over a billion values, if dense.",
      "Only the default method of {.fn pdabc} keeps a sparse matrix sparse.",
      "Choose fewer {.arg markers}, or take a sample of the cells."
    )
  }
}

# Some `rows` of each of a list of columns. No row of a sparse column may be asked for twice.
column_rows <- function(columns, rows) {
  columns <- .subset(columns, seq_along(columns))
  sparse <- vapply(columns, is_sparse_column, NA)
  columns[!sparse] <- lapply(columns[!sparse], `[`, rows)
  if (any(sparse)) {
    columns[sparse] <- cpp_sparse_rows(columns[sparse], rows)
  }
  columns
}
