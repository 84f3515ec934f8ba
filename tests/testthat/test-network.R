test_that("the table lists the network's arcs, strongest first, and the matrix agrees", {
  fit <- small_network()
  expect_identical(as.data.frame(fit), data.frame(
    from = c("raf", "mek", "erk"), to = c("mek", "erk", "akt"), strength = c(0.95, 0.8, 0.6),
    direction = c(1, 1, 0.55), resolved = c(TRUE, TRUE, FALSE), sign = c(1, -1, 1)
  ))
  expected <- matrix(0L, 5, 5, dimnames = list(fit$nodes, fit$nodes))
  expected[cbind(1:3, 2:4)] <- 1L
  expect_identical(as.matrix(fit), expected)
})

test_that("all = TRUE gives each ordered pair once, and keeps a learner's own columns", {
  fit <- small_network()
  fit$pairs$lag <- 1:5
  table <- as.data.frame(fit, all = TRUE)
  rownames(table) <- paste(table$from, table$to)
  expect_identical(nrow(table), 20L)
  expect_false(any(table$from == table$to) || is.unsorted(-table$strength))
  expect_identical(table$strength, table[paste(table$to, table$from), "strength"])
  some <- table[c("raf mek", "mek raf", "akt erk", "jnk raf"), ]
  expect_identical(some$direction, c(1, 0, 0.45, 0))
  expect_identical(some$selected, c(TRUE, FALSE, FALSE, FALSE))
  expect_identical(some$lag, c(1L, NA, 4L, NA))
  expect_identical(as.data.frame(arcless_network(), all = TRUE)$strength, rep(0, 6))
})

test_that("printing tells the kinds of arc apart and shows every note", {
  fit <- small_network(notes = c("First {note}.", "Second note."))
  expect_output(print(fit), "5 nodes and 3 arcs \\(1 unresolved\\), method \"planted\"")
  expect_output(print(fit), "raf --> mek.*mek --\\| erk.*erk --- akt")
  expect_output(print(fit), "First \\{note\\}.*Second note")
  expect_output(print(fit, n = 1), "and 2 more")
  expect_output(print(arcless_network()), "3 nodes and 0 arcs")
  both_orders <- network_from_arcs(c("a", "b"), c("b", "a"), resolved = FALSE)
  expect_output(print(both_orders), "and 1 arc ")
})

test_that("the summary counts each node's arcs and shows the settings", {
  found <- summary(small_network())
  expect_equal(found$nodes$incoming, c(0, 1, 1, 0, 0))
  expect_equal(found$nodes$outgoing, c(1, 1, 0, 0, 0))
  expect_equal(found$nodes$unresolved, c(0, 0, 1, 1, 0))
  expect_output(print(found), "colonies = 4; seed = 7")
})

test_that("a saved network works in a new session, without loading ggplot2 or igraph", {
  fit <- small_network()
  path <- withr::local_tempfile()
  saveRDS(fit, path)
  found <- in_fresh_session(path, {
    library(pdabc)
    fit <- readRDS(fit)
    print(fit)
    list(fit, as.matrix(fit), compare_networks(fit, fit)$f1, loadedNamespaces())
  })
  expect_identical(found[1:3], list(fit, as.matrix(fit), 1))
  expect_false(any(c("ggplot2", "igraph") %in% found[[4]]))
})

test_that("a network in a later format is refused by everything that reads one", {
  fit <- small_network()
  fit$format <- fit$format + 1L
  readers <- list(
    print, summary, as.data.frame, as.matrix, plot, plot_strength, plot_convergence, plot_arc,
    igraph::as.igraph, as_bn_strength, function(x) compare_networks(x, x),
    function(x) write_network(x, tempfile(fileext = ".csv"))
  )
  for (reader in readers) {
    expect_error(reader(fit), "later version.*update the package", class = "pdabc_error")
  }
})
