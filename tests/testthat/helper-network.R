network_from_arcs <- function(from, to, strength = 1, direction = 1, resolved = TRUE, sign = 1,
                              selected = TRUE, nodes = union(from, to), ...) {
  columns <- list(
    from = from, to = to, strength = strength, direction = direction, resolved = resolved,
    sign = sign, selected = selected
  )
  pairs <- list2DF(lapply(columns, rep_len, length(from)))
  pdabc:::new_network(nodes, pairs, "planted", list(colonies = 4), 7L, ...)
}

# Activation, inhibition, an unresolved link, a pair that was not selected and an isolated node.
small_network <- function(nodes = c("raf", "mek", "erk", "akt", "jnk"), ...) {
  network_from_arcs(
    nodes[c(2, 1, 3, 4, 1)], nodes[c(3, 2, 4, 3, 4)],
    strength = c(0.8, 0.95, 0.6, 0.6, 0.2), direction = c(1, 1, 0.55, 0.45, 1),
    resolved = c(TRUE, TRUE, FALSE, FALSE, FALSE), sign = c(-1, 1, 1, 1, NA),
    selected = c(TRUE, TRUE, TRUE, FALSE, FALSE), nodes = nodes, ...
  )
}

arcless_network <- function() network_from_arcs(character(), character(), nodes = c("a", "b", "c"))

odd_node_names <- c(
  "p44/42", "HLA-DR", "141Pr_pPLCg2", "A & B", "I\u03baB", "say \"hi\"", "[|:]", "=x", "{raf}",
  "<b>&amp;", "back\\", "it's, 5%"
)

chain_network <- function(nodes, ...) network_from_arcs(nodes[-length(nodes)], nodes[-1], ...)

random_network <- function(node_count, arc_count, ...) {
  nodes <- paste0("marker", seq_len(node_count))
  ends <- which(diag(node_count) == 0, arr.ind = TRUE)
  ends <- ends[sample(nrow(ends), arc_count), , drop = FALSE]
  network_from_arcs(nodes[ends[, 1]], nodes[ends[, 2]], runif(arc_count), nodes = nodes, ...)
}

# Runs `code` in a fresh R session that has `fit`, and that has not attached the package yet.
in_fresh_session <- function(fit, code) {
  testthat::skip_if_not_installed("callr")
  run <- function(fit, code) eval(code, list(fit = fit), globalenv())
  callr::r(run, list(fit, substitute(code)))
}
