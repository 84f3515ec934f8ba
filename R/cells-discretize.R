# In the order of the C++ enum Discretization.
discretization_methods <- c("quantile", "hartemink", "kmeans", "interval")
max_discrete_levels <- 64L

#' Cut measurements into ordered levels
#'
#' Turns each numeric column into an ordered factor. Equal values always share a level, levels are
#' closed on the right, and missing values stay missing.
#'
#' @section Methods:
#' * `"quantile"` fills the levels equally, cutting at R's default quantiles. Where ties would
#'   leave a level with under half its share, the cuts move to give the most even levels that the
#'   ties allow. A marker that is 80% zeros gets levels of 80%, 10% and 10%.
#' * `"hartemink"` starts from `initial_bins` quantile bins. It visits the numeric columns in turn,
#'   and merges the two neighbouring bins that lose the least mutual information with the other
#'   numeric columns. The order of the columns can therefore matter. Without ties the levels are
#'   those of `bnlearn::discretize()`, unless a cell lies exactly on a quantile and bnlearn's
#'   rounding moves it up. Two columns are compared on the cells where both are known, and a single
#'   column is cut at its quantiles. The method's tables are limited to 2 GB, which is about 600
#'   markers at 50 bins.
#' * `"kmeans"` finds the levels with the least sum of squares within them. The optimum is exact,
#'   so there is no seed.
#' * `"interval"` cuts the range into equal widths.
#'
#' The first two depend only on ranks. The last two depend on the scale, so transform raw
#' intensities first.
#'
#' No method leaves a level empty. A column with too few distinct values, or with an empty
#' interval, gets fewer levels, and a message names it. Your own cut points are used as given, even
#' if a level is empty, so that two tables cut alike have the same levels.
#'
#' @param x A data frame, or a dense or sparse numeric matrix, with cells in rows. Columns that are
#'   not numeric are returned as they are.
#' @param method `"quantile"`, `"hartemink"`, `"kmeans"` or `"interval"`. Or your own cut points:
#'   an increasing numeric vector for all numeric columns, or a list of such vectors, named by
#'   column.
#' @param levels The number of levels, a whole number from 2 to 64. Not used with your own cut
#'   points.
#' @param initial_bins For `"hartemink"`, the number of bins to start from, from `levels` to 255.
#'   `NULL` takes 50, 20, 10 or 5 for more than 500, 100, 50 or 10 cells.
#' @param threads The number of threads, a whole number. It does not affect the result.
#' @return A data frame with the rows and columns of `x`. Its attribute `"cuts"` is a named list
#'   with the inner cut points of each numeric column, which can be passed as `method` to cut other
#'   cells in the same places.
#' @examples
#' cells <- data.frame(erk = rlnorm(300), akt = c(rep(0, 240), rlnorm(60)))
#' levelled <- discretize_cells(cells)
#' summary(levelled)
#'
#' # The same cuts for other cells
#' discretize_cells(data.frame(erk = c(0.1, 9), akt = c(0, 9)), attr(levelled, "cuts"))
#' @export
discretize_cells <- function(x, method = c("quantile", "hartemink", "kmeans", "interval"),
                             levels = 3, initial_bins = NULL,
                             threads = getOption("pdabc.threads", 2L)) {
  if (is_sparse_matrix(x)) {
    check_dense_size(ncol(x), nrow(x))
    x <- as.matrix(x)
  }
  if (!is.data.frame(x) && !is.matrix(x)) {
    abort("{.arg x} must be a data frame or a matrix, with cells in rows.")
  }
  x <- as.data.frame(x)
  columns <- columns_to_discretize(x)
  job <- new_job("Discretizing", threads)
  cuts <- if (is.numeric(method) || is.list(method)) {
    check_cut_points(method, names(columns))
  } else {
    find_cut_points(columns, check_discretization(method, levels), initial_bins, job)
  }
  codes <- cpp_apply_cuts(columns, nrow(x), cuts, job)
  result <- as.list(x)
  result[match(names(columns), names(x))] <- Map(as_cut_factor, codes, cuts)
  structure(result, row.names = .row_names_info(x, 0L), class = "data.frame", cuts = cuts)
}

# `name` is the argument that chose the method.
check_discretization <- function(method, levels, name = "method") {
  list(
    method = check_choice(method, name, discretization_methods),
    levels = check_count(levels, "levels", min = 2, max = max_discrete_levels)
  )
}

# The numeric columns of a data frame, as a named list of double vectors.
columns_to_discretize <- function(x) {
  if (nrow(x) == 0) {
    abort("{.arg x} has no rows. It needs one row per cell.")
  }
  if (anyDuplicated(names(x))) {
    abort("{.arg x} has two columns named {.val {names(x)[anyDuplicated(names(x))]}}. Rename one.")
  }
  columns <- lapply(Filter(is.numeric, as.list(x)), as.double)
  if (length(columns) == 0) {
    abort("{.arg x} has no numeric column to cut. Convert measurements stored as text to numbers.")
  }
  nested <- names(columns)[lengths(columns) != nrow(x)]
  refuse_any(nested, "Column {.val {first}} is a matrix. Give each marker a column of its own.")
  refuse_any(
    names(columns)[vapply(columns, cpp_largest_magnitude, 0) == Inf],
    "Column {.val {first}} has infinite values.",
    "Set them to NA or, if they are logarithms of zero, use {.fn asinh} instead."
  )
  columns
}

find_cut_points <- function(columns, settings, initial_bins, job) {
  if (is.null(initial_bins)) {
    initial_bins <- 0L
  } else if (settings$method == "hartemink") {
    initial_bins <- check_count(initial_bins, "initial_bins", min = settings$levels, max = 255)
  } else {
    abort("{.arg initial_bins} applies only to {.code method = \"hartemink\"}.")
  }
  code <- match(settings$method, discretization_methods) - 1L
  cuts <- cpp_find_cuts(columns, length(columns[[1]]), code, settings$levels, initial_bins, job)
  names(cuts) <- names(columns)
  short <- cuts[lengths(cuts) + 1 < settings$levels]
  if (length(short) > 0) {
    inform(
      "Too few distinct values, or an empty interval, left fewer than {settings$levels} levels in:",
      "{paste0(names(short), ' (', lengths(short) + 1, ')')}"
    )
  }
  cuts
}

check_cut_points <- function(cuts, markers) {
  if (is.list(cuts)) {
    if (is.null(names(cuts)) || anyDuplicated(names(cuts))) {
      abort("A list of cut points in {.arg method} must name each numeric column once.")
    }
    if (!all(markers %in% names(cuts))) {
      check_known(names(cuts), markers, "method", "numeric column")
      abort("{.arg method} has no cut points for {.val {setdiff(markers, names(cuts))}}.")
    }
    cuts <- cuts[match(markers, names(cuts))]
  } else {
    cuts <- stats::setNames(rep(list(cuts), length(markers)), markers)
  }
  refuse_any(
    markers[!vapply(cuts, are_cut_points, NA)],
    "The cut points for {.val {first}} must be finite, increasing numbers.",
    "Give at most {max_discrete_levels - 1} inner cuts, without -Inf and Inf."
  )
  lapply(cuts, as.double)
}

are_cut_points <- function(x) {
  is.numeric(x) && length(x) < max_discrete_levels && all(is.finite(x)) &&
    !is.unsorted(x, strictly = TRUE)
}

# Labels show as many digits as it takes to tell the cuts apart.
as_cut_factor <- function(codes, cuts) {
  for (digits in 4:17) {
    shown <- sprintf("%.*g", digits, cuts)
    if (!anyDuplicated(shown)) break
  }
  labels <- paste0("(", c("-Inf", shown), ",", c(shown, "Inf"), "]")
  structure(codes, levels = labels, class = c("ordered", "factor"))
}
