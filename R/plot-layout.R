# Where nodes lie and how arcs bend, for plots, files and the report alike. Lengths are in units of
# the labels' font size, and y points up.

max_drawn_nodes <- 2000

box_half_height <- 0.8
# The room between two boxes that an arc with its head needs.
box_gap <- 1.8

# An estimate, since no device need be open.
box_half_widths <- function(labels) {
  capitals <- nchar(gsub("[^A-Zmw]", "", labels, perl = TRUE))
  pmax(0.4 + (0.55 * nchar(labels, "width") + 0.15 * capitals) / 2, 0.9)
}

# `arcs` has `from` and `to`, which are among `labels`, `resolved` and, optionally, `feedback`.
# Returns `nodes` (name, x, y); and for each arc the positions `from` and `to` and its `bend`.
network_scene <- function(labels, arcs, layout = "auto") {
  from <- match(arcs$from, labels)
  to <- match(arcs$to, labels)
  if (length(labels) > max_drawn_nodes || length(from) > 20000) {
    abort(
      "A figure can hold up to {max_drawn_nodes} nodes and 20000 arcs.",
      "Choose a part of the network with {.arg nodes}, or write it to a CSV file."
    )
  }
  feedback <- arcs[["feedback"]] %||% logical(length(from))
  widths <- box_half_widths(labels)
  if (is.character(layout) && length(layout) == 1 && layout %in% c("auto", "layered", "force")) {
    is_small <- length(labels) <= 80 && sum(!duplicated(cbind(from, to))) <= 250
    downward <- arcs$resolved & !feedback & (layout == "layered" || layout == "auto" && is_small)
    downward[downward] <- !closes_loop(from[downward], to[downward])
    places <- with_seed(1, spring_places(widths, data.frame(from, to, downward)))
  } else {
    places <- given_places(labels, layout, widths)
  }
  opposite <- match(paste(to, from), replace(paste(from, to), !arcs$resolved, NA))
  opposite[!arcs$resolved] <- NA
  list(
    nodes = data.frame(name = labels, x = places[, 1], y = places[, 2]), from = from, to = to,
    bend = arc_bends(places, widths, from, to, feedback, opposite)
  )
}

index_graph <- function(count, from, to) {
  igraph::add_edges(igraph::make_empty_graph(count), c(rbind(from, to)))
}

# Which arcs to take out so that the rest, between node numbers, have no cycle: light ones first.
closes_loop <- function(from, to, weight = rep(1, length(from))) {
  count <- max(0, from, to)
  # igraph's heuristic may also take an arc that only joins two loops.
  part <- igraph::components(index_graph(count, from, to), "strong")$membership
  looped <- which(part[from] == part[to])
  graph <- index_graph(count, from[looped], to[looped])
  seq_along(from) %in% looped[as.integer(igraph::feedback_arc_set(graph, weights = weight[looped]))]
}

# The user's coordinates, on the smallest page at which the boxes are clear of each other.
given_places <- function(labels, layout, widths) {
  if (inherits(layout, "pdabc_network")) {
    nodes <- network_scene(list_graph_nodes(layout), figure_arcs(layout))$nodes
    layout <- cbind(stats::setNames(nodes$x, nodes$name), nodes$y)
  } else if (is.data.frame(layout)) {
    layout <- as.matrix(layout)
  }
  if (!is.matrix(layout) || !is.numeric(layout) || ncol(layout) != 2 || !all(is.finite(layout))) {
    abort(
      "{.arg layout} must be {.val auto}, {.val layered}, {.val force}, a network or a matrix of x
       and y."
    )
  }
  refuse_any(setdiff(labels, rownames(layout)), "{.arg layout} has no row named {.val {first}}.")
  unit <- function(x) (x - min(x)) / max(diff(range(x)), 1e-9)
  places <- unname(cbind(1.25 * unit(layout[labels, 1]), unit(layout[labels, 2])))
  clearance <- box_clearance(places, widths)
  places / max(min(clearance[lower.tri(clearance)], 0.1), 1 / 150)
}

# For each two boxes: 1 if they have just the gap that they need, less if not.
box_clearance <- function(places, widths) {
  apart <- function(x) abs(outer(x, x, "-"))
  pmax(
    apart(places[, 1]) / (outer(widths, widths, "+") + box_gap),
    apart(places[, 2]) / (2 * box_half_height + box_gap)
  )
}
