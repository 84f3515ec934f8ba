# Fewer than 50 genes form one stratum. At the level 1, every set with an excess is reported.
study <- small_study(genes = 45, cell_types = 1, effect = 1)
genes <- sort(unique(study$data$gene))
walk <- slow_walk(study$network, genes)
every_set <- function(...) {
  control <- shisma_control(refine = FALSE)
  quiet_shisma(
    study$data, study$network,
    alpha = 1, statistic = "words", permutations = 1, control = control, ...
  )
}
best_by_word <- function(fit, words) {
  best <- tapply(fit$subnetworks$score, factor(fit$subnetworks$pattern, words), max, default = 0)
  stats::setNames(c(best), words)
}

test_that("a word counts once per patient, and constant series do not count", {
  series <- pseudobulk_series(study$data)
  series$values[1, 1:3, , ] <- 7
  series$values[, 4, 3, ] <- NA
  counts <- quiet_shisma(series, study$network)$counts$type1
  for (gene in c(1, 17, 45)) {
    held <- table(unlist(apply(series$values[gene, , , 1], 1, function(x) unique(slow_words(x)))))
    expect_mapequal(counts$holders[gene, counts$holders[gene, ] > 0], c(held))
  }
  expect_equal(unname(counts$varying[1:2]), c(5, 8))
})

test_that("neighbourhoods equal those of the dense walk", {
  network <- suppressMessages(match_network(study$network, genes, 3))
  grown <- cpp_grow_neighbourhoods(network, 30, new_job("", 2))
  expect_equal(lapply(grown, `+`, 1), lapply(seq_along(genes), slow_neighbourhood, walk = walk, 30))
})

test_that("the scan finds each word's best neighbourhood", {
  fit <- every_set(min_size = 5, max_size = 12)
  scores <- lapply(seq_along(genes), function(seed) {
    set <- slow_neighbourhood(walk, seed, 12)
    lapply(c(5, 6, 8, 11, 12), function(size) slow_set_scores(fit$counts$type1, set[1:size]))
  })
  best <- do.call(pmax, unlist(scores, recursive = FALSE))
  expect_equal(best_by_word(fit, names(best)), best, tolerance = 1e-5)
})

test_that("the sweep finds each word's best component, with either gene score", {
  for (score in c("count", "shap")) {
    fit <- every_set(search = "sweep", score = score)
    counts <- fit$counts$type1
    best <- vapply(colnames(counts$holders), function(word) {
      own <- counts$holders[, word]
      heat <- drop(walk$p %*% if (score == "shap") cpp_shap_scores(own, rep(8, 45)) else own)
      edges <- heat[study$network$from] * heat[study$network$to]
      cuts <- quantile(edges[edges > 0], c(0.5, 0.7, 0.8, 0.9, 0.95, 0.99))
      sets <- unlist(lapply(cuts, function(cut) {
        graph <- igraph::graph_from_edgelist(as.matrix(study$network[edges >= cut * (1 - 1e-9), ]))
        igraph::groups(igraph::components(graph))
      }), recursive = FALSE)
      sets <- sets[lengths(sets) %in% 3:30]
      max(0, vapply(sets, function(set) slow_set_scores(counts, set)[word], 0))
    }, 0)
    expect_equal(best_by_word(fit, names(best)), best, tolerance = 1e-5)
  }
})

test_that("sets are connected and within bounds, and those of one word overlap by under half", {
  fit <- quiet_shisma(
    study$data, study$network,
    alpha = 1, statistic = "words", min_size = 4, max_size = 9
  )
  table <- as.data.frame(fit)
  expect_gt(nrow(table), 64)
  expect_true(all(c(table$size, lengths(table$tested_genes)) %in% 4:9))
  for (set in unique(table$genes)) {
    expect_true(igraph::is_connected(igraph::graph_from_adjacency_matrix(walk$adjacent[set, set])))
  }
  by_word <- split(table$genes, table$pattern)
  overlaps <- lapply(by_word[lengths(by_word) > 1], function(sets) {
    combn(sets, 2, function(two) sum(two[[1]] %in% two[[2]]) / min(lengths(two)))
  })
  expect_lt(max(unlist(overlaps)), 0.5)
})

test_that("a word that is common in one stratum alone is expected there", {
  series <- pseudobulk_series(small_study(genes = 100, cell_types = 1, modules = 0)$data)
  high <- 1:50
  series$values[high, , , ] <- series$values[high, , , ] + rep(100 * 1:6, each = 50 * 8)
  ring <- data.frame(from = rownames(series$values), to = rownames(series$values)[c(2:100, 1)])
  table <- quiet_shisma(series, ring, alpha = 1, statistic = "words")$subnetworks
  rising <- table[table$pattern == "LMH" & table$observed == 8 * lengths(table$tested_genes), ]
  expect_gt(min(rising$expected / rising$observed), 0.97)
  expect_gt(nrow(rising), 0)
})
