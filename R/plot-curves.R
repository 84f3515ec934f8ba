# Points along quadratic Bezier curves: matrices `x` and `y` with a row per arc. The control point
# lies to the left of the straight line, by `bend` times its length.
arc_curves <- function(places, from, to, bend, points) {
  start <- places[from, , drop = FALSE]
  end <- places[to, , drop = FALSE]
  control <- (start + end) / 2 + bend * cbind(start[, 2] - end[, 2], end[, 1] - start[, 1])
  t <- seq(0, 1, length.out = points)
  basis <- rbind((1 - t)^2, 2 * t * (1 - t), t^2)
  lapply(c(x = 1, y = 2), function(k) cbind(start[, k], control[, k], end[, k]) %*% basis)
}

# For each arc, the boxes besides its own two that it runs behind; one that it grazes counts less.
boxes_passed <- function(places, widths, from, to, bend) {
  curves <- arc_curves(places, from, to, bend, 30)
  passed <- numeric(length(from))
  for (node in seq_along(widths)) {
    apart <- pmax(
      abs(curves$x - places[node, 1]) - widths[node],
      abs(curves$y - places[node, 2]) - box_half_height
    )
    touch <- (rowSums(apart < 0) > 0) + 0.3 * (rowSums(apart < 0.5) > 0)
    passed <- passed + touch * (from != node & to != node)
  }
  passed
}

# An arc bends if that takes it past fewer boxes: one that ran behind a box would read as two arcs.
# `opposite` is the index of the arc between the same nodes in the other direction, or NA. The two
# stay apart, and any other `feedback` arc always bends.
arc_bends <- function(positions, widths, from, to, feedback = FALSE, opposite = NA) {
  opposite <- rep_len(as.integer(opposite), length(from))
  bend <- 0.3 * (rep_len(feedback, length(from)) | !is.na(opposite))
  if (length(from) == 0 || length(from) * length(widths) > 1e5) {
    return(bend)
  }
  occlusions <- boxes_passed(positions, widths, from, to, bend)
  for (candidate in c(0, c(1, -1) * rep(1:10 / 14, each = 2))) {
    # Of two opposite arcs, one changes at a time.
    for (is_active in list(from < to, from > to)) {
      is_allowed <- ifelse(
        is.na(opposite), !feedback | abs(candidate) > 0.15, abs(candidate + bend[opposite]) > 0.2
      )
      indices <- which(occlusions > 0 & is_active & is_allowed)
      if (length(indices) == 0) next
      new_occlusions <- boxes_passed(positions, widths, from[indices], to[indices], candidate)
      is_better <- new_occlusions < occlusions[indices]
      bend[indices[is_better]] <- candidate
      occlusions[indices[is_better]] <- new_occlusions[is_better]
    }
  }
  bend
}
