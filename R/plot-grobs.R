# Boxes and heads have sizes on paper, so they are placed once the panel's size in points is known.
delayed_grob <- function(draw) {
  grid::gTree(draw = draw, cl = "pdabc_delayed_grob")
}

#' @rawNamespace S3method(grid::makeContent, pdabc_delayed_grob)
makeContent.pdabc_delayed_grob <- function(x) { # nolint: object_name_linter.
  whole <- grid::unit(1, "npc")
  size <- c(grid::convertWidth(whole, "pt", TRUE), grid::convertHeight(whole, "pt", TRUE))
  grid::setChildren(x, x$draw(size))
}

# Places a scene on a panel of `size` points, in the largest type that its layout has room for.
fit_scene <- function(scene, size) {
  nodes <- scene$nodes
  text_widths <- grid::convertWidth(grid::stringWidth(nodes$name), "pt", TRUE)
  half_width <- pmax(text_widths / grid::get.gpar("fontsize")$fontsize / 2 + 0.4, 0.9)
  curves <- arc_curves(cbind(nodes$x, nodes$y), scene$from, scene$to, scene$bend, 40)
  limits <- cbind(range(nodes$x, curves$x), range(nodes$y, curves$y))
  extent <- limits[2, ] - limits[1, ]
  margins <- 2 * c(max(half_width), box_half_height) + 0.8
  font_size <- min(12, size / (extent + margins))
  # The layout stretches to fill the panel, but a few nodes stay together in its middle.
  stretch <- pmin((size - font_size * margins) / extent, 1.7 * font_size, na.rm = TRUE)
  place <- function(values, k) size[k] / 2 + (values - mean(limits[, k])) * stretch[k]
  scene$nodes[c("x", "y")] <- list(place(nodes$x, 1), place(nodes$y, 2))
  scene$nodes$half_width <- font_size * half_width
  c(scene, list(
    curves = Map(place, curves, 1:2), font_size = font_size,
    half_height = font_size * box_half_height
  ))
}

# The curves of some `arcs` of a fitted scene, from the border of one box to that of the other.
arc_routes <- function(scene, arcs) {
  nodes <- scene$nodes
  outside <- function(route, node) {
    centre <- c(nodes$x[node], nodes$y[node])
    half <- c(nodes$half_width[node], scene$half_height)
    out <- which(abs(route[, 1] - centre[1]) > half[1] | abs(route[, 2] - centre[2]) > half[2])[1]
    if (is.na(out) || out == 1) {
      return(route)
    }
    inner <- route[out - 1, ]
    step <- route[out, ] - inner
    share <- min((half - sign(step) * (inner - centre)) / abs(step))
    rbind(inner + share * step, route[out:nrow(route), , drop = FALSE])
  }
  reverse <- function(route) route[rev(seq_len(nrow(route))), , drop = FALSE]
  lapply(arcs, function(arc) {
    route <- outside(cbind(scene$curves$x[arc, ], scene$curves$y[arc, ]), scene$from[arc])
    reverse(outside(reverse(route), scene$to[arc]))
  })
}

node_grobs <- function(scene, style) {
  nodes <- scene$nodes[style$node, ]
  weight <- scene$font_size / 11 * ifelse(style$border == "heavy", 3, 1)
  dashes <- ifelse(style$border == "dashed", "33", "solid")
  boxes <- lapply(seq_len(nrow(nodes)), function(i) {
    grid::roundrectGrob(
      nodes$x[i], nodes$y[i], 2 * nodes$half_width[i], 2 * scene$half_height,
      default.units = "pt", r = grid::unit(0.25, "snpc"),
      gp = grid::gpar(fill = style$fill[i], col = "grey25", lwd = weight[i], lty = dashes[i])
    )
  })
  labels <- grid::textGrob(
    nodes$name, nodes$x, nodes$y,
    default.units = "pt", gp = grid::gpar(fontsize = scene$font_size)
  )
  do.call(grid::gList, c(boxes, list(labels)))
}

# `routes` are matrices of x and y in points; `style` has a row of aesthetics for each.
arc_grobs <- function(routes, style, head_size) {
  width <- style$linewidth * ggplot2::.pt
  parts <- Map(arc_parts, routes, style$head, head_size + 0.9 * width)
  shapes <- function(make, part, ...) {
    points <- lapply(parts, `[[`, part)
    xy <- do.call(rbind, points)
    make(
      xy[, 1], xy[, 2],
      id.lengths = vapply(points, nrow, 1L), default.units = "pt",
      gp = grid::gpar(col = style$colour, lineend = "butt", linejoin = "mitre", ...)
    )
  }
  grid::gList(
    shapes(grid::polylineGrob, "line", lwd = width, lty = style$linetype),
    shapes(
      grid::polygonGrob, "head",
      lwd = 0.7, fill = ifelse(style$head == "open", "white", style$colour)
    )
  )
}

# The line stops where the head begins, so that a thick line does not blunt it.
arc_parts <- function(route, head, size) {
  tip <- route[nrow(route), ]
  if (head == "none") {
    return(list(line = route, head = matrix(NA_real_, 1, 2)))
  }
  depth <- if (head == "bar") 0.5 * size else size
  distance <- sqrt((route[, 1] - tip[1])^2 + (route[, 2] - tip[2])^2)
  last <- max(1, which(distance > depth))
  back <- (route[last, ] - tip) / max(distance[last], 1e-9)
  outline <- if (head == "bar") {
    cbind(c(0.3, 0.3, 0.5, 0.5), c(-0.55, 0.55, 0.55, -0.55))
  } else {
    cbind(c(0.1, 1, 1), c(0, 0.38, -0.38))
  }
  list(
    line = rbind(route[seq_len(last), , drop = FALSE], tip + depth * back),
    head = size * outline %*% rbind(back, c(-back[2], back[1])) + rep(tip, each = nrow(outline))
  )
}
