#' Convert a network for igraph, graph and bnlearn
#'
#' `as.igraph()`, `as.bn()` and `as.graphNEL()` are methods for the generics of igraph and bnlearn,
#' so attach either package, in any order. Each result holds the arcs of `as.data.frame(x)`, and an
#' unresolved arc keeps the direction that it has there. A `bn` lacks a fit's feedback arcs, so that
#' `bnlearn::bn.fit()` can fit it.
#' Without bnlearn, `igraph::as_graphnel(igraph::as.igraph(x))` gives a graphNEL.
#'
#' @param x A network, such as [pdabc()] returns.
#' @param check.cycles `FALSE` keeps feedback loops in the `bn`, although most of bnlearn assumes
#'   that there are none.
#' @param ... Not used.
#' @return
#' * `as.igraph()`: a directed igraph whose edge attributes are the columns of `as.data.frame(x)`.
#'   If targets were declared, the vertex attribute `perturbation` says what was done to each node.
#'   If an unmeasured target has an arc, the vertex attribute `measured` is `FALSE` for it.
#' * `as.graphNEL()`: the same as a graphNEL. That class allows no `|` in a node's name.
#' * `as.bn()`: a `bn` of the measured markers.
#' * `as_bn_strength()`: a `bn.strength` of their ordered pairs, for `bnlearn::averaged.network()`
#'   and `bnlearn::strength.plot()`. Its threshold lies just below the network's weakest arc.
#' @seealso [write_network()]
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' igraph::as.igraph(fit)
#' head(as_bn_strength(fit))
#' @name convert_network
NULL

# nolint start: object_name_linter. These generics belong to packages that are loaded only on use.

#' @rdname convert_network
#' @method as.igraph pdabc_network
#' @rawNamespace S3method(igraph::as.igraph, pdabc_network)
#' @rawNamespace S3method(bnlearn::as.igraph, pdabc_network)
as.igraph.pdabc_network <- function(x, ...) {
  network_igraph(list(x), as.data.frame(x))
}

#' @rdname convert_network
#' @method as.graphNEL pdabc_network
#' @rawNamespace S3method(bnlearn::as.graphNEL, pdabc_network)
as.graphNEL.pdabc_network <- function(x) {
  check_installed("graph", "make a graphNEL")
  barred <- grep("|", list_graph_nodes(x), fixed = TRUE, value = TRUE)
  if (length(barred) > 0) {
    abort("A graphNEL allows no {.val |} in a name. Rename {.val {barred}}, or use an igraph.")
  }
  igraph::as_graphnel(as.igraph.pdabc_network(x))
}

#' @rdname convert_network
#' @method as.bn pdabc_network
#' @rawNamespace S3method(bnlearn::as.bn, pdabc_network)
as.bn.pdabc_network <- function(x, ..., check.cycles = TRUE) {
  adjacency <- as.matrix(x, feedback = !check.cycles)
  network <- bnlearn::empty.graph(x$nodes)
  bnlearn::`amat<-`(network, check.cycles = check.cycles, value = adjacency)
}

# nolint end

#' @rdname convert_network
#' @export
as_bn_strength <- function(x) {
  check_network_object(x, "x")
  pairs <- every_ordered_pair(x)
  pairs <- pairs[pairs$from %in% x$nodes, ]
  opposite <- match_arcs(list(from = pairs$to, to = pairs$from), pairs)
  # bnlearn wants one strength per link, whereas a time course may support each way separately.
  strength <- pmax(pairs$strength, pairs$strength[opposite])
  support <- pairs$strength * pairs$direction
  direction <- ifelse(support > 0, support / (support + support[opposite]), 0)
  table <- data.frame(from = pairs$from, to = pairs$to, strength, direction)
  structure(
    table_rows(table, order(match(pairs$from, x$nodes), match(pairs$to, x$nodes))),
    class = c("bn.strength", "data.frame"), nodes = x$nodes, method = "bootstrap",
    threshold = max(0, strength[strength < min(Inf, strength[pairs$selected])])
  )
}

network_igraph <- function(fits, arcs) {
  nodes <- tabulate_nodes(fits)
  nodes$name <- enc2utf8(nodes$name)
  has_targets <- any(vapply(fits, function(fit) NROW(fit[["targets"]]) > 0, NA))
  attributes <- c(if (has_targets) "perturbation", if (!all(nodes$measured)) "measured")
  vertices <- nodes[c("name", attributes)]
  igraph::graph_from_data_frame(plain_columns(arcs), vertices = vertices)
}

# Graph formats hold numbers, text, and flags that cannot be missing.
plain_columns <- function(table) {
  table[] <- lapply(table, function(column) {
    if (is.list(column)) {
      column <- vapply(column, toString, "")
    }
    if (is.numeric(column) || is.logical(column) && anyNA(column)) {
      as.numeric(column)
    } else if (is.logical(column)) {
      column
    } else {
      enc2utf8(as.character(column))
    }
  })
  table
}
