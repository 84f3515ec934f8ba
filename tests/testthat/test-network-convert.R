test_that("an igraph keeps isolated nodes, the arcs' columns and the targets", {
  fit <- small_network(targets = data.frame(
    condition = c("a", "b", "c", "d", "e"), target = c("mek", "erk", "erk", "akt", NA),
    effect = c("inhibit", "inhibit", "activate", "activate", "inhibit")
  ))
  graph <- igraph::as.igraph(fit)
  expect_identical(igraph::as_data_frame(graph), as.data.frame(fit))
  expect_identical(igraph::V(graph)$name, fit$nodes)
  expect_identical(
    igraph::V(graph)$perturbation, c("none", "inhibited", "perturbed", "activated", "none")
  )
  expect_equal(igraph::vcount(igraph::as.igraph(arcless_network())), 3)
  expect_identical(igraph::V(igraph::as.igraph(chain_network(odd_node_names)))$name, odd_node_names)
})

test_that("a graphNEL has the arcs and their strengths, or names the node that it cannot hold", {
  skip_if_not_installed("graph")
  graph <- as.graphNEL.pdabc_network(small_network())
  expect_identical(as_adjacency(graph), as.matrix(small_network()))
  expect_equal(graph::edgeData(graph, "mek", "erk", "strength")[[1]], 0.8)
  expect_identical(graph::nodes(as.graphNEL.pdabc_network(arcless_network())), c("a", "b", "c"))
  allowed <- setdiff(odd_node_names, "[|:]")
  expect_identical(graph::nodes(as.graphNEL.pdabc_network(chain_network(allowed))), allowed)
  expect_error(as.graphNEL.pdabc_network(chain_network(odd_node_names)), "[|:]", fixed = TRUE)
})

test_that("bn.strength has one strength per link, and directions that sum to one", {
  found <- as_bn_strength(network_from_arcs(c("a", "b"), c("b", "a"), strength = c(0.9, 0.3)))
  expect_equal(found$strength, c(0.9, 0.9))
  expect_equal(found$direction, c(0.75, 0.25))
  expect_identical(attr(as_bn_strength(small_network()), "threshold"), 0.2)
})

test_that("bnlearn accepts the conversions, and its objects come back unchanged", {
  skip_if_not_installed("bnlearn")
  fit <- small_network(nodes = LETTERS[1:5])
  network <- bnlearn::as.bn(fit)
  expect_true(all.equal(network, bnlearn::model2network("[A][B|A][C|B][D|C][E]")))
  expect_true(all.equal(bnlearn::averaged.network(as_bn_strength(fit)), network))
  expect_identical(as_adjacency(network), as.matrix(fit))
  fitted <- bnlearn::bn.fit(network, bnlearn::learning.test[1:5])
  expect_identical(as_adjacency(fitted), as.matrix(fit))
  expect_identical(bnlearn::nodes(bnlearn::as.bn(chain_network(odd_node_names))), odd_node_names)
  expect_equal(bnlearn::narcs(bnlearn::as.bn(arcless_network())), 0)

  loop <- chain_network(c("a", "b", "c", "a"))
  expect_error(bnlearn::as.bn(loop), "cycles")
  expect_equal(bnlearn::narcs(bnlearn::as.bn(loop, check.cycles = FALSE)), 3)
  expect_identical(
    getS3method("as.graphNEL", "pdabc_network", envir = asNamespace("bnlearn")),
    as.graphNEL.pdabc_network
  )
})

test_that("the generics dispatch in either order of attaching", {
  skip_if_not_installed("bnlearn")
  packages <- c("pdabc", "igraph", "bnlearn")
  for (order in list(packages, rev(packages))) {
    found <- in_fresh_session(list(network = small_network(), order = order), {
      for (package in fit$order) library(package, character.only = TRUE)
      c(ecount(as.igraph(fit$network)), narcs(as.bn(fit$network)))
    })
    expect_equal(found, c(3, 3))
  }
})
