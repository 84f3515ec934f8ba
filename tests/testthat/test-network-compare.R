arc_table <- function(...) {
  ends <- matrix(c(character(), ...), 2)
  data.frame(from = ends[1, ], to = ends[2, ])
}

test_that("metrics equal bnlearn's on all three-node DAGs and larger ones, in any node order", {
  expected <- read.csv(
    test_path("fixtures", "metrics-bnlearn.csv"),
    colClasses = c(learned = "character", truth = "character")
  )
  shuffled_matrix <- function(digits) {
    nodes <- letters[seq_len(sqrt(nchar(digits)))]
    adjacency <- matrix(utf8ToInt(digits) - 48, length(nodes), dimnames = list(nodes, nodes))
    adjacency[sample(nodes), sample(nodes)]
  }
  withr::local_seed(1)
  found <- do.call(rbind, unname(Map(
    compare_networks, lapply(expected$learned, shuffled_matrix),
    lapply(expected$truth, shuffled_matrix)
  )))
  columns <- c("tp", "fp", "fn", "shd", "shd_cpdag", "hamming")
  expect_identical(found[columns], expected[columns])
  expect_identical(found$reversed, expected$shd - expected$hamming)
})

test_that("ratios match a hand calculation", {
  learned <- arc_table("a", "b", "c", "b", "a", "d")
  truth <- arc_table("a", "b", "b", "c", "c", "d", "d", "e")
  expect_equal(
    unlist(compare_networks(learned, truth)),
    c(
      tp = 1, fp = 2, fn = 3, reversed = 1, precision = 1 / 3, recall = 1 / 4, f1 = 2 / 7,
      skeleton_f1 = 4 / 7, accuracy = 20 / 25, shd = 4, shd_cpdag = 5, hamming = 3
    )
  )
})

test_that("graphs with cycles and two-way pairs match plain matrix arithmetic", {
  withr::local_seed(2)
  for (case in 1:30) {
    a <- as.matrix(random_network(5, sample(20, 1)))
    b <- as.matrix(random_network(5, sample(20, 1)))
    found <- compare_networks(a, b)
    reversed <- sum(a & !t(a) & t(b) & !b)
    cyclic <- function(m) any(Reduce(`%*%`, rep(list(m), 5)) != 0)
    expect_equal(
      c(found$recall, found$reversed, found$shd, found$accuracy, is.na(found$shd_cpdag)),
      c(sum(a & b) / sum(b), reversed, sum(a != b) - reversed, mean(a == b), cyclic(a) || cyclic(b))
    )
  }
})

test_that("empty networks give finite ratios", {
  ratios <- c("precision", "recall", "f1", "skeleton_f1")
  expect_true(all(compare_networks(arc_table(), arc_table("a", "b"))[ratios] == 0))
  expect_true(all(compare_networks(arcless_network(), arc_table())[ratios] == 1))
  expect_identical(compare_networks(arc_table(), arc_table())$shd_cpdag, 0L)
})

test_that("every form of one network gives the same metrics", {
  fit <- small_network()
  table <- as.data.frame(fit)[c("from", "to")]
  adjacency <- as.matrix(fit)
  forms <- list(
    adjacency, adjacency > 0, -0.5 * adjacency, as.data.frame(adjacency), table, table[2:1],
    as.matrix(table), unname(as.matrix(table)), as.data.frame(fit, all = TRUE),
    setNames(table[2:1], c("Target", " Source")), data.frame(lapply(table, factor)),
    rbind(table, table, c("", NA), c("raf", "raf")),
    igraph::as.igraph(fit), igraph::graph_from_data_frame(table)
  )
  if (requireNamespace("graph", quietly = TRUE)) {
    forms <- c(forms, igraph::as_graphnel(igraph::as.igraph(fit)))
  }
  if (requireNamespace("Matrix", quietly = TRUE)) {
    forms <- c(forms, Matrix::Matrix(adjacency, sparse = TRUE))
  }
  other <- network_from_arcs(c("mek", "mek", "jnk"), c("raf", "erk", "raf"), nodes = rev(fit$nodes))
  for (form in forms) {
    expect_identical(compare_networks(form, other), compare_networks(fit, other))
    expect_identical(compare_networks(other, form), compare_networks(other, fit))
  }
})

test_that("an undirected edge counts as two arcs", {
  found <- compare_networks(igraph::make_graph(c("a", "b"), directed = FALSE), arc_table("a", "b"))
  expect_equal(c(found$tp, found$fp, found$recall, found$hamming), c(1, 1, 1, 0))
})

test_that("nodes that do not match are named, and `nodes` settles it", {
  fit <- small_network()
  expect_error(compare_networks(fit, arc_table("Raf", "mek")), "no \"Raf\".*nearest.*\"raf\"")
  expect_error(compare_networks(arc_table("Raf", "mek"), arc_table("raf", "mek")), "only in case")
  expect_error(compare_networks(fit, as.matrix(fit)[1:3, 1:3]), "`truth` has no \"akt\"")
  expect_error(compare_networks(fit, fit, nodes = "rav"), "Did you mean \"raf\"")
  wider <- arc_table("raf", "mek", "ras", "raf")
  expect_identical(compare_networks(fit, wider, nodes = c("raf", "mek"))$shd, 0L)
  expect_equal(compare_networks(arc_table("a", "b"), arc_table(), letters[1:4])$accuracy, 15 / 16)
})

test_that("what is not a network is refused by name", {
  fit <- small_network()
  expect_error(compare_networks("sachs", sachs_network), "no file.*sachs")
  expect_error(compare_networks(sachs_network, 3), "`truth` must be one network")
  expect_error(compare_networks(matrix(0, 2, 3), fit), "`learned` must be a square")
  expect_error(compare_networks(matrix(NA, 2, 2), fit), "missing")
  expect_error(compare_networks(fit, data.frame(a = 1, b = 2, c = 3)), "needs the columns")
  expect_error(compare_networks(fit, arc_table("raf", "mek", "raf", NA)), "Row 2 of `truth`")
  expect_error(compare_networks(as.matrix(fit)[c(1, 1), c(1, 1)], fit), "two nodes called \"raf\"")
  expect_error(compare_networks(as_bn_strength(fit), fit), "holds strengths")
  expect_error(compare_networks(data.frame(from = 1:10001, to = 1), arc_table()), "10001 nodes")
})

test_that("as_adjacency() orders and pads to the given nodes, and refuses others", {
  nodes <- c("c", "b", "a")
  expected <- matrix(0L, 3, 3, dimnames = list(nodes, nodes))
  expected["a", "b"] <- 1L
  expect_identical(as_adjacency(arc_table("a", "b"), nodes), expected)
  expect_error(as_adjacency(arc_table("a", "B"), nodes), "`network` names \"B\"")
})
