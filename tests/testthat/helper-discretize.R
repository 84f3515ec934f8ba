# Dependent markers without ties. tools/fixtures-discretize.R gives the same cells to bnlearn.
hartemink_cells <- function(n_cells, n_markers) {
  set.seed(n_cells + n_markers)
  cells <- matrix(rnorm(n_cells * n_markers), n_cells)
  for (marker in 2:n_markers) {
    cells[, marker] <- cells[, marker] + 2 * tanh(cells[, sample.int(marker - 1, 1)])
  }
  as.data.frame(exp(cells))
}
