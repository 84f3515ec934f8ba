# Any accepted form of network as a named 0/1 integer matrix, rows = from. With `nodes`, the matrix
# has just those, in that order: nodes that `x` lacks are isolated, and unknown ones are an error.
as_adjacency <- function(x, nodes = NULL, name = "network") {
  arcs <- as_arc_list(x, name)
  nodes <- nodes %||% arcs$nodes
  check_known(arcs$nodes, nodes, name, "node")
  arcs <- arcs_among(arcs, nodes)
  adjacency <- node_matrix(0L, nodes)
  adjacency[cbind(arcs$from, arcs$to)] <- 1L
  adjacency
}

node_matrix <- function(value, nodes) {
  matrix(value, length(nodes), length(nodes), dimnames = list(nodes, nodes))
}

# A list of `nodes`, the positions `from` and `to` in it, and the `form` that the network came in:
# a "table" names no isolated node, an "igraph" may not, and a "complete" form names them all.
# A "database" is a table that has nodes besides those of interest.
# Of a fit's unmeasured targets, only those named in `unmeasured` are included.
as_arc_list <- function(x, name, unmeasured = NULL) {
  if (inherits(x, "pdabc_network")) {
    check_network_object(x, name)
    nodes <- c(x$nodes, intersect(list_unmeasured_targets(x), unmeasured))
    is_included <- x$pairs$selected & x$pairs$from %in% nodes
    named_arc_list(nodes, x$pairs$from[is_included], x$pairs$to[is_included])
  } else if (inherits(x, "igraph")) {
    igraph_arc_list(x, name)
  } else if (inherits(x, "bn")) {
    named_arc_list(names(x$nodes), x$arcs[, "from"], x$arcs[, "to"])
  } else if (inherits(x, "bn.fit")) {
    children_arc_list(lapply(unclass(x), `[[`, "children"))
  } else if (inherits(x, "bn.strength")) {
    abort("{.arg {name}} holds strengths: choose its arcs with {.fn bnlearn::averaged.network}.")
  } else if (inherits(x, "graph")) {
    children_arc_list(graph::edges(x))
  } else if (is_adjacency_shaped(x)) {
    matrix_arc_list(if (is_sparse_matrix(x)) as_compressed(x) else as.matrix(x), name)
  } else if (is_path(x) || is.data.frame(x) || is.matrix(x)) {
    table_arc_list(x, name)
  } else {
    abort(
      "{.arg {name}} must be one network, not an object of class {.cls {class(x)[1]}}.",
      "Give a fit, an adjacency matrix, a table of {.field from} and {.field to}, or a graph."
    )
  }
}

named_arc_list <- function(nodes, from, to, form = "complete") {
  list(nodes = nodes, from = match(from, nodes), to = match(to, nodes), form = form)
}

children_arc_list <- function(children) {
  nodes <- names(children)
  named_arc_list(nodes, rep(nodes, lengths(children)), unlist(children, use.names = FALSE))
}

igraph_arc_list <- function(x, name) {
  ends <- igraph::as_edgelist(x, names = FALSE)
  if (!igraph::is_directed(x)) {
    ends <- rbind(ends, ends[, 2:1, drop = FALSE])
  }
  nodes <- checked_node_names(igraph::vertex_attr(x, "name"), igraph::vcount(x), name)
  list(nodes = nodes, from = ends[, 1], to = ends[, 2], form = "igraph")
}

is_adjacency_shaped <- function(x) {
  if (is.data.frame(x)) {
    return(nrow(x) == ncol(x) && setequal(rownames(x), names(x)))
  }
  inherits(x, "Matrix") ||
    is.matrix(x) && !is.character(x) && !identical(tolower(colnames(x)), c("from", "to"))
}

matrix_arc_list <- function(x, name) {
  if (nrow(x) != ncol(x)) {
    abort("{.arg {name}} must be a square matrix, but it is {nrow(x)} by {ncol(x)}.")
  }
  entries <- if (is.matrix(x)) x else x@x
  if (anyNA(entries) || !(is.numeric(entries) || is.logical(entries))) {
    abort("{.arg {name}} must hold numbers, none of them missing: 1 for an arc and 0 for none.")
  }
  nodes <- checked_node_names(colnames(x) %||% rownames(x), ncol(x), name)
  rows <- rownames(x) %||% nodes
  if (!setequal(rows, nodes)) {
    abort("{.arg {name}} has a column {.val {setdiff(nodes, rows)[1]}}, but no row of that name.")
  }
  ends <- unname((if (is.matrix(x)) which else Matrix::which)(x != 0, arr.ind = TRUE))
  list(nodes = nodes, from = match(rows, nodes)[ends[, 1]], to = ends[, 2], form = "complete")
}

table_arc_list <- function(x, name) {
  found <- read_arcs(x, name)
  arcs <- found$edges
  nodes <- unique(c(arcs$from, arcs$to, found$nodes))
  if (is.logical(arcs[["selected"]])) {
    arcs <- arcs[arcs$selected %in% TRUE, , drop = FALSE]
  }
  arcs <- with_reversed(arcs, !arcs$is_directed)
  is_own <- found$source %in% c("own", "SIF")
  named_arc_list(nodes, arcs$from, arcs$to, if (is_own) "table" else "database")
}

checked_node_names <- function(nodes, count, name) {
  nodes <- as.character(nodes %||% seq_len(count))
  refuse_any(nodes[duplicated(nodes)], "{.arg {name}} has two nodes called {.val {first}}.")
  nodes
}

check_node_selection <- function(nodes) {
  if (!is.character(nodes) || length(nodes) == 0 || anyNA(nodes)) {
    abort("{.arg nodes} must be a character vector of node names.")
  }
  unique(nodes)
}

# The arcs with both ends among `nodes`, as positions in it.
arcs_among <- function(arcs, nodes) {
  position <- match(arcs$nodes, nodes)
  from <- position[arcs$from]
  to <- position[arcs$to]
  kept <- !is.na(from) & !is.na(to)
  list(from = from[kept], to = to[kept])
}

# One number for each ordered pair: its place in the adjacency matrix.
arc_keys <- function(from, to, node_count) from + (to - 1) * node_count

# One number for each pair of nodes, in either order.
link_keys <- function(pairs, nodes) {
  from <- match(pairs$from, nodes)
  to <- match(pairs$to, nodes)
  arc_keys(pmin(from, to), pmax(from, to), length(nodes))
}
