#' Simulate cell images with a known network
#'
#' Makes maps of proteins in a model T cell, for trying out [find_regions()] and [learn_dynamics()].
#'
#' The cell is `template_voxels()`: the half ellipsoid `x^2 + 4 y^2 + 4 z^2 <= 23^2` with `x >= 0`.
#' Region 1 is the synapse (`x <= 1`), region 3 the rest of the shell beyond a radius of 19, and
#' region 2 the interior.
#'
#' Each protein has a hidden state in the synapse and another in the cortex. A state keeps 0.6 of
#' its value from one time to the next, and is moved by `parents` states of other proteins, with
#' weights of 0.2 to 0.4 and either sign. The whole matrix is scaled to a spectral radius of 0.95.
#' Each series starts from standard normal states, and each step adds noise of standard deviation
#' 0.3. With states `z` clipped at 4, the synapse's level is `1.5 exp(0.25 z)` and the cortex's `0.9
#' exp(0.1 z)`. The interior takes the rest, so it has no arcs of its own.
#'
#' Each cell shows one protein. Its regions get two log-normal factors of standard deviation
#' `cell_noise`, one that lasts and one per frame, and each voxel a factor for `voxel_noise`. For a
#' perturbed condition, simulate one more series and hold it out with `subset()`.
#'
#' @param series,proteins,cells Whole numbers: series, proteins, and cells per series and protein.
#' @param times The number of times, or a numeric vector of them. Times only label the steps.
#' @param parents The number of causes of each state. 0 gives data without any arc.
#' @param cell_noise,voxel_noise Numbers from 0 to 2. `voxel_noise` is a coefficient of variation.
#' @inheritParams learn_dynamics
#' @return `simulate_maps()` returns a list of
#'   * `maps`, for [find_regions()]. The default size would fill 2.5 GB, so the object holds only
#'     the tables `frames` and `voxels` and a seed, and draws the same values whenever it is read.
#'     `as.matrix()` gives them as voxels by frames, and `subset()` keeps the frames that meet a
#'     condition on `series`, `protein`, `cell` and `time`.
#'   * `network`: the true arcs between nodes, as `from`, `to` and `weight`.
#'   * `regions`: each voxel's true region.
#'   * `courses`: the true levels of the synapse and cortex, as a wide table.
#'
#'   `template_voxels()` returns a data frame of the 6,628 coordinates `x`, `y` and `z`, with `x`
#'   varying fastest. The limit is a million frames.
#' @examples
#' truth <- simulate_maps(series = 2, proteins = 3, cells = 4, seed = 1)
#' head(truth$network)
#' dim(as.matrix(subset(truth$maps, series == "S1" & time == 1)))
#' head(template_voxels())
#' @export
simulate_maps <- function(series = 10, proteins = 12, cells = 40, times = 10, parents = 2,
                          cell_noise = 0.1, voxel_noise = 0.2, seed = NULL) {
  series <- numbered_labels("S", check_count(series, "series", max = 1000))
  proteins <- numbered_labels("P", check_count(proteins, "proteins", 2, 300))
  cells <- check_count(cells, "cells")
  if (length(times) == 1) times <- seq_len(check_count(times, "times", 2, 10000))
  if (!is.numeric(times) || length(times) < 2 || !all(is.finite(times)) || any(diff(times) <= 0)) {
    abort("{.arg times} must be a number of times, or a vector of rising times.")
  }
  parents <- check_count(parents, "parents", 0, 2 * length(proteins) - 2)
  cell_noise <- check_number(cell_noise, "cell_noise", 0, 2)
  voxel_noise <- check_number(voxel_noise, "voxel_noise", 0, 2)
  if (prod(length(series), length(proteins), cells, length(times)) > 1e6) {
    abort("{.arg series}, {.arg proteins}, {.arg cells} and {.arg times} make over 1e6 frames.")
  }
  voxels <- template_voxels()
  regions <- ifelse(voxels$x <= 1, 1L, 2L + (template_radius(voxels) > 19))
  frames <- expand.grid(
    time = times, cell = seq_len(cells), protein = proteins, series = series,
    KEEP.OUT.ATTRS = FALSE, stringsAsFactors = FALSE
  )[frame_columns]

  with_seed(seed, {
    weights <- draw_transitions(length(proteins), parents)
    courses <- draw_region_courses(weights, series, times)
    maps <- list(
      frames = frames, voxels = voxels, regions = regions, numbers = seq_len(nrow(frames)),
      levels = draw_cell_levels(courses, frames, tabulate(regions), cell_noise),
      noise = stats::qlnorm(stats::ppoints(4096), sdlog = sqrt(log1p(voxel_noise^2))),
      seed = resolve_seed(NULL)
    )
  })
  nodes <- region_node(rep(proteins, each = 2), c(1, 3))
  diag(weights) <- 0
  list(
    maps = structure(maps, class = "pdabc_simulated_maps"),
    network = weighted_arcs(weights, nodes),
    regions = regions, courses = stats::setNames(courses, c("series", "time", nodes))
  )
}

#' @rdname simulate_maps
#' @export
template_voxels <- function() {
  box <- expand.grid(x = 0:23, y = -11:11, z = -11:11)
  new_table(lapply(box, `[`, template_radius(box) <= 23))
}

template_radius <- function(voxels) sqrt(voxels$x^2 + 4 * voxels$y^2 + 4 * voxels$z^2)

# Cause by effect. Each protein has two states in a row: synapse and cortex.
draw_transitions <- function(proteins, parents) {
  protein <- rep(seq_len(proteins), each = 2)
  weights <- diag(0.6, length(protein))
  for (state in seq_along(protein)) {
    causes <- sample(which(protein != protein[state]), parents)
    weights[causes, state] <- stats::runif(parents, 0.2, 0.4) * sample(c(-1, 1), parents, TRUE)
  }
  weights * 0.95 / max(Mod(eigen(weights, only.values = TRUE)$values))
}

draw_region_courses <- function(weights, series, times) {
  noise <- function() matrix(stats::rnorm(length(series) * ncol(weights)), length(series))
  advance <- function(states, time) states %*% weights + 0.3 * noise()
  states <- do.call(rbind, Reduce(advance, times[-1], noise(), accumulate = TRUE))
  states <- pmin(pmax(states[order(rep(seq_along(series), length(times))), ], -4), 4)
  data.frame(
    series = rep(series, each = length(times)), time = times,
    t(c(1.5, 0.9) * exp(c(0.25, 0.1) * t(states)))
  )
}

# Region by frame.
draw_cell_levels <- function(courses, frames, sizes, noise) {
  ids <- lapply(frames, function(labels) match(labels, unique(labels)))
  row <- (ids$series - 1) * max(ids$time) + ids$time
  values <- as.matrix(courses[-(1:2)])
  synapse <- values[cbind(row, 2 * ids$protein - 1)]
  cortex <- values[cbind(row, 2 * ids$protein)]
  interior <- pmax(0.01, (sum(sizes) - sizes[1] * synapse - sizes[3] * cortex) / sizes[2])
  cell <- frame_cells(frames)$cell
  lasting <- matrix(stats::rnorm(3 * max(cell)), 3)[, cell]
  unname(rbind(synapse, interior, cortex)) * exp(noise * (lasting + stats::rnorm(length(lasting))))
}

# The maps of `x` if it is the result of simulate_maps() or its maps, and otherwise NULL.
simulated_maps_in <- function(x) {
  Find(function(part) inherits(part, "pdabc_simulated_maps"), list(x, if (is.list(x)) x[["maps"]]))
}

draw_maps <- function(maps, rows) {
  levels <- maps$levels[, rows, drop = FALSE]
  cpp_draw_frames(levels, maps$regions, maps$numbers[rows], maps$noise, maps$seed)
}

#' @export
as.matrix.pdabc_simulated_maps <- function(x, ...) {
  if (nrow(x$frames) > 20000) {
    abort("{.arg x} has {nrow(x$frames)} frames. The limit is 20,000: take a {.fn subset}.")
  }
  draw_maps(x, seq_len(nrow(x$frames)))
}

#' @export
subset.pdabc_simulated_maps <- function(x, subset, ...) {
  keep <- eval(substitute(subset), x$frames, parent.frame())
  if (!is.logical(keep) || length(keep) != nrow(x$frames) || !any(keep, na.rm = TRUE)) {
    abort("{.arg subset} must be a condition that some of the frames meet.")
  }
  x$frames <- table_rows(x$frames, which(keep))
  x$levels <- x$levels[, which(keep), drop = FALSE]
  x$numbers <- x$numbers[which(keep)]
  x
}

#' @export
print.pdabc_simulated_maps <- function(x, ...) {
  cat("Simulated maps:", nrow(x$frames), "frames of", nrow(x$voxels), "voxels\n")
  invisible(x)
}
