# The union of the DAGs with the same links and colliders that also satisfy `is_allowed`.
brute_force_class <- function(dag, is_allowed = function(other) TRUE) {
  apart <- dag + t(dag) + diag(nrow(dag)) == 0
  colliders <- function(g) lapply(seq_len(nrow(g)), function(k) tcrossprod(g[, k]) * apart)
  own <- colliders(dag)
  arcs <- which(dag == 1)
  union <- dag
  for (choice in seq_len(2^length(arcs) - 1)) {
    turned <- replace(dag * 0, arcs, as.integer(intToBits(choice))[seq_along(arcs)])
    other <- dag - turned + t(turned)
    if (is_allowed(other) && identical(colliders(other), own)) {
      union <- pmax(union, other * is_dag(other)) # nolint: object_usage_linter.
    }
  }
  union
}

test_that("the equivalence class equals that found by brute force", {
  set.seed(1)
  for (i in 1:60) {
    dag <- random_dag(sample(3:6, 1), parents = 1.3)
    arcs <- which(dag == 1, arr.ind = TRUE)
    expect_identical(
      cpp_are_compelled(arcs[, 1], arcs[, 2], nrow(dag)), t(brute_force_class(dag))[arcs] == 0
    )
  }
})

test_that("an arc is resolved just if all graphs that fit the targets and the prior have it", {
  set.seed(2)
  condition <- rep(c("rest", "drug", "other"), 100)
  n_open <- 0
  for (i in 1:60) {
    truth <- random_dag(5, parents = 1.3)
    nodes <- rownames(truth)
    sets <- list(drug = sample(nodes, i %% 3), other = sample(nodes, i %% 5 %/% 4))
    targets <- data.frame(condition = rep(names(sets), lengths(sets)), target = unlist(sets))
    targets$effect <- rep("perturb", nrow(targets))
    ends <- sample(nodes, 4)
    prior <- network_prior(
      required = if (i %% 2 == 0) rbind(ends[1:2]), forbidden = if (i %% 4 < 2) rbind(ends[3:4])
    )
    fit <- pdabc(linear_cells(truth, 300), condition, targets, "pooled", "gaussian",
      prior = prior, seed = i
    )
    dag <- as.matrix(fit) + 0
    # Hauser and Buhlmann: cutting the arcs into each set of targets must leave the same links.
    cut_links <- function(g) {
      lapply(sets, function(set) {
        g[, set] <- 0
        g + t(g)
      })
    }
    union <- brute_force_class(dag, function(other) {
      (is.null(prior$required) || other[ends[1], ends[2]] == 1) &&
        (is.null(prior$forbidden) || other[ends[3], ends[4]] == 0) &&
        identical(cut_links(other), cut_links(dag))
    })
    arcs <- as.data.frame(fit)
    expect_identical(arcs$resolved, union[cbind(arcs$to, arcs$from)] == 0)
    n_open <- n_open + sum(!arcs$resolved)
  }
  expect_gt(n_open, 10)
})

test_that("an observed chain stays unresolved, whatever the score prefers", {
  cells <- chain_cells(600)
  for_each_learner(function(method, score) {
    arcs <- as.data.frame(pdabc(cells, method = method, score = score, seed = 1))
    expect_identical(arcs$resolved, c(FALSE, FALSE), info = paste(method, score))
  })
})

test_that("the product of two parents is found as a collider", {
  set.seed(1)
  a <- sample(5, 3000, replace = TRUE)
  b <- sample(5, 3000, replace = TRUE)
  measured <- data.frame(child = a * b, b, a)
  levels <- list2DF(lapply(measured, factor))
  fits <- lapply(learning_methods, function(method) {
    pdabc(levels, method = method, score = "bdeu", seed = 1)
  })
  fits$auto <- pdabc(levels, seed = 1)
  expect_identical(arcs_in(pdabc(measured, seed = 1)), c("a>child", "b>child"))
  for (fit in fits) {
    expect_identical(arcs_in(fit), c("a>child", "b>child"))
    expect_true(all(as.data.frame(fit)$resolved))
  }
  # K2 charges so much for the child's 14 levels that it links the parents, but claims no direction.
  arcs <- as.data.frame(pdabc(levels, score = "k2", seed = 1))
  expect_gte(nrow(arcs), 2)
  expect_false(any(arcs$resolved & arcs$to != "child"))
})

test_that("one table gives each link's strength, direction and sign", {
  set.seed(1)
  cells <- data.frame(up = rnorm(3000), down = rnorm(3000), noise = rnorm(3000))
  cells$child <- cells$up - 0.4 * cells$down + rnorm(3000)
  for_each_learner(function(method, score) {
    pairs <- as.data.frame(pdabc(cells, method = method, score = score, seed = 1), all = TRUE)
    into_child <- pairs[match(paste(c("up", "down", "noise"), "-> child"), arc_labels(pairs)), ]
    expect_identical(into_child$sign[1:2], c(1, -1))
    expect_gt(min(into_child$strength[1:2]), 0.9)
    expect_lt(into_child$strength[3], 0.2)
  })
})

test_that("fusion leaves out the weakest arc of a cycle", {
  votes <- lapply(1:10, function(i) {
    held <- c(i <= 8, i >= 4, i <= 3 || i >= 9)
    as_adjacency(arc_frame("a>b", "b>c", "c>a")[held, ], c("a", "b", "c"))
  })
  expect_equal(cpp_fuse_votes(votes, 0.4), rbind(c(0, 1, 0), c(0, 0, 1), c(-1, 0, 0)))
  expect_equal(cpp_fuse_votes(votes, 0.5), rbind(c(0, 1, 0), c(0, 0, 1), 0))
})

test_that("fusing any votes gives a DAG, and accounts for every link with enough votes", {
  set.seed(1)
  for (i in 1:50) {
    votes <- replicate(5, random_dag(7, parents = 2), simplify = FALSE)
    fates <- cpp_fuse_votes(votes, 0.3)
    held <- unname(Reduce(`+`, votes))
    expect_true(is_dag(fates == 1))
    expect_identical(fates != 0 | t(fates) != 0, held + t(held) >= 2)
  }
})

test_that("the published method says when its arcs form a cycle", {
  learn <- function(...) notes_of(pdabc(..., method = "published", seed = 1))
  expect_match(learn(sachs, "condition"), "form a cycle")
  expect_false(grepl("form a cycle", learn(chain_cells(300))))
})
