# The automatic layout.

# Each connected part is laid out alone. The parts are then set in rows, the largest first.
spring_places <- function(widths, arcs) {
  if (length(widths) == 0) {
    return(matrix(0, 0, 2))
  }
  part <- igraph::components(index_graph(length(widths), arcs$from, arcs$to))$membership
  members <- split(seq_along(widths), part)
  members <- members[order(-lengths(members))]
  parts <- lapply(members, function(nodes) {
    own <- unique(arcs[arcs$from %in% nodes, ])
    own[c("from", "to")] <- lapply(own[c("from", "to")], match, nodes)
    places <- if (length(nodes) == 1) cbind(0, 0) else connected_places(widths[nodes], own)
    cbind(places[, 1] - min(places[, 1] - widths[nodes]), places[, 2] - max(places[, 2]))
  })
  across <- unlist(Map(function(part, nodes) max(part[, 1] + widths[nodes]), parts, members))
  across <- across + box_gap
  down <- vapply(parts, function(part) -min(part[, 2]), 0) + 2 * box_half_height + box_gap
  packings <- lapply(seq(max(across), sum(across), length.out = 30), pack_rows, across, down)
  corners <- packings[[which.min(vapply(packings, `[[`, 0, "page"))]]
  owner <- rep(seq_along(members), lengths(members))
  places <- unname(do.call(rbind, parts) + cbind(corners$x[owner], corners$y[owner]))
  places[order(unlist(members)), , drop = FALSE]
}

# The upper left corners of rectangles set in centred rows, and the height of a `page` that holds
# them.
pack_rows <- function(width, across, down) {
  row <- rep(1, length(across))
  x <- numeric(length(across))
  for (i in seq_along(across)[-1]) {
    fits <- x[i - 1] + across[i - 1] + across[i] <= width + 1e-9
    row[i] <- row[i - 1] + !fits
    x[i] <- if (fits) x[i - 1] + across[i - 1] else 0
  }
  heights <- c(tapply(down, row, max))
  filled <- c(rowsum(across, row))
  list(
    x = x - filled[row] / 2, y = (heights - cumsum(heights))[row],
    page = max(sum(heights), max(filled) / 1.25)
  )
}

# Kamada and Kawai's springs from several starts, of which the most legible is kept.
connected_places <- function(widths, arcs) {
  count <- length(widths)
  graph <- igraph::simplify(igraph::graph_from_edgelist(cbind(arcs$from, arcs$to), FALSE))
  links <- igraph::as_edgelist(graph)
  # The usual link, which is longer in a dense network, and the page that the nodes should fill.
  link <- c(2 * mean(widths) + 3.5, 5.5) * max(1, sqrt(nrow(links) / count))
  page <- sqrt(count * prod(link) * c(1.25, 1 / 1.25))
  free <- !seq_len(count) %in% unlist(arcs[arcs$downward, c("from", "to")])
  starts <- max(1, min(2 * count - 3, 40, 2500 %/% (count + nrow(links))))
  tries <- replicate(starts, simplify = FALSE, {
    places <- relax_springs(graph, links, arcs[arcs$downward, ])
    extent <- apply(places, 2, function(x) diff(range(x)))
    stretch <- pmin(pmax(page / extent, c(0.6, 0.8) * link), 1.2 * link)
    separate_boxes(places * rep(stretch, each = count), widths, free)
  })
  if (starts == 1) {
    return(tries[[1]])
  }
  # A large page makes the labels small.
  pages <- vapply(tries, function(xy) max(diff(range(xy[, 1])) / 1.25, diff(range(xy[, 2]))), 0)
  occlusions <- vapply(tries, function(xy) {
    sum(boxes_passed(xy, widths, links[, 1], links[, 2], bend = 0))
  }, 0)
  total_lengths <- vapply(tries, function(xy) sum(link_lengths(xy, links)), 0)
  tries[[which.min((3 + occlusions) * pages * total_lengths)]]
}

# Places in units of a typical link. Only the ends of the `downward` arcs are held in layers.
relax_springs <- function(graph, links, downward) {
  places <- igraph::layout_with_kk(graph, coords = igraph::layout_with_fr(graph, niter = 100))
  span <- stats::median(link_lengths(places, links))
  if (nrow(downward) == 0) {
    return(unname(stats::prcomp(places)$x) / span)
  }
  places <- turn_downward(places, downward)
  gap <- 0.8 * span
  heights <- gap * node_layers(places[, 2] / gap, downward)
  free <- is.na(heights)
  places[!free, 2] <- heights[!free]
  places <- igraph::layout_with_kk(
    graph,
    coords = places, miny = replace(heights, free, -Inf), maxy = replace(heights, free, Inf)
  )
  places / span
}

link_lengths <- function(places, links) {
  sqrt(rowSums((places[links[, 1], , drop = FALSE] - places[links[, 2], , drop = FALSE])^2))
}

# Turns the whole so that the arcs point down on average.
turn_downward <- function(places, arcs) {
  heading <- colSums(places[arcs$to, , drop = FALSE] - places[arcs$from, , drop = FALSE])
  angle <- atan2(heading[1], -heading[2])
  places %*% cbind(c(cos(angle), sin(angle)), c(-sin(angle), cos(angle)))
}

# Whole numbers near `wanted` that put each cause above its effects; NA for a node without arcs.
node_layers <- function(wanted, arcs) {
  lowered <- raised <- round(wanted)
  sorted <- as.integer(igraph::topo_sort(index_graph(length(wanted), arcs$from, arcs$to)))
  for (node in sorted) {
    lowered[node] <- min(lowered[node], lowered[arcs$from[arcs$to == node]] - 1)
  }
  for (node in rev(sorted)) {
    raised[node] <- max(raised[node], raised[arcs$to[arcs$from == node]] + 1)
  }
  replace(floor((lowered + raised) / 2), -c(arcs$from, arcs$to), NA)
}

# Pushes crowded boxes apart. Those that are not `free` keep their height.
separate_boxes <- function(places, widths, free) {
  places[, 1] <- places[, 1] + stats::runif(nrow(places), -0.01, 0.01)
  for (step in seq_len(if (nrow(places) > 300) 15 else 100)) {
    clearance <- box_clearance(places, widths)
    diag(clearance) <- 1
    if (min(clearance) > 0.98) break
    push <- 0.4 * pmax(1 - clearance, 0) / pmax(clearance, 1e-3)
    away <- function(x) rowSums(outer(x, x, "-") * push)
    places <- places + cbind(away(places[, 1]), free * away(places[, 2]))
  }
  places
}
