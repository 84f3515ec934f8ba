test_that("required and forbidden arcs hold in every colony of every method", {
  cells <- chain_cells(500)
  prior <- network_prior(required = arc_frame("d>a"), forbidden = arc_frame("b>c", "c>b"))
  for_each_learner(function(method, score) {
    fit <- pdabc(cells, gl(2, 250), method = method, score = score, prior = prior, seed = 1)
    pairs <- as.data.frame(fit, all = TRUE)
    rownames(pairs) <- arc_labels(pairs)
    expect_equal(
      unlist(pairs["d -> a", c("strength", "direction", "resolved", "selected")]), rep(1, 4),
      ignore_attr = TRUE
    )
    expect_identical(pairs["b -> c", "strength"], 0)
    # Denied its link, the model may give the whole chain one hidden cause.
    expect_true(any(with(check_network(fit), paste(from, to)) %in% c("a b", "b a")))
  })
})

test_that("random priors and parent limits are honoured, without a cycle", {
  for (seed in 1:4) {
    set.seed(seed)
    cells <- linear_cells(random_dag(7, parents = 2), 200)
    order <- sample(names(cells))
    pairs <- t(combn(order, 2))
    chosen <- sample(nrow(pairs), 8)
    prior <- network_prior(
      required = pairs[chosen[1:2], ], forbidden = pairs[chosen[3:8], ],
      tiers = list(order[1:2], order[3:4], order[6:7])
    )
    barred <- rbind(pairs[chosen[3:8], ], as.matrix(rbind(
      expand.grid(order[c(3:4, 6:7)], order[1:2]), expand.grid(order[6:7], order[3:4])
    )))
    for_each_learner(function(method, score) {
      dag <- as.matrix(pdabc(cells,
        method = method, score = score, prior = prior, seed = seed,
        control = colony_control(max_parents = 2)
      ))
      expect_true(all(dag[pairs[chosen[1:2], ]] == 1) && all(dag[barred] == 0))
      expect_true(is_dag(dag) && max(colSums(dag)) <= 2)
    })
  }
})

test_that("tiers direct a chain, and requiring an arc that is found anyway changes nothing", {
  cells <- chain_cells(600)
  tiers <- list("c", "b", "a")
  for_each_learner(function(method, score) {
    learn <- function(...) {
      pdabc(cells, method = method, score = score, prior = network_prior(...), seed = 1)
    }
    fit <- learn(tiers = tiers)
    expect_identical(arcs_in(fit), c("b>a", "c>b"))
    expect_true(all(as.data.frame(fit)$resolved))
    expect_identical(arcs_in(learn(arc_frame("c>b"), tiers = tiers)), arcs_in(fit))
  })
})

test_that("a weight tips a doubtful link, and the cells overrule any weight", {
  cells <- chain_cells(600)
  noise <- rnorm(600)
  for_each_learner(function(method, score) {
    cells$c <- noise + cells$d * if (score == "bdeu" && method != "consensus") 0.18 else 0.12
    links <- function(weight) {
      weights <- cbind(arc_frame("c>d", "d>c", "a>b", "b>a", "x>a"), weight)
      prior <- network_prior(weights = weights)
      links_in(pdabc(cells, method = method, score = score, prior = prior, seed = 1))
    }
    expect_identical(links(0), "a-b", info = paste(method, score))
    expect_identical(links(1), c("a-b", "c-d"), info = paste(method, score))
  })
})

test_that("contradictory and malformed priors are refused by name", {
  loop <- arc_frame("d>a", "a>b", "b>c", "c>a")
  expect_error(network_prior(loop), "arcs \"a -> b\", \"b -> c\", and \"c -> a\" form a cycle")
  expect_error(network_prior(arc_frame("a>a")), "form a cycle")
  expect_error(network_prior(arc_frame("a>b"), arc_frame("a>b")), "both required and forbidden")
  expect_error(network_prior(arc_frame("b>a"), tiers = list("a", "b")), "b -> a.*against")
  expect_error(network_prior(tiers = list("a", c("b", "a"))), "\"a\" is in more than one")
  expect_error(network_prior(tiers = c("a", "b")), "list of character vectors")
  expect_error(network_prior(data.frame(from = "a", to = NA)), "Row 1 of `required`")
  expect_error(network_prior(weights = cbind(arc_frame("a>b"), weight = 900)), "from 0 to 1")

  learn <- function(prior, ...) pdabc(chain_cells(20), prior = prior, ...)
  expect_error(learn(loop), "network_prior")
  expect_error(learn(network_prior(loop, feedback = TRUE)), "form a cycle")
  expect_error(learn(network_prior(arc_frame("A>b"))), "\"A\".*Did you mean \"a\"")
  expect_error(learn(network_prior(weights = cbind(arc_frame("A>B"), weight = 1))), "no such")
  expect_error(
    learn(network_prior(arc_frame("a>c", "b>c")), control = colony_control(max_parents = 1)),
    "\"c\" has more required parents"
  )
})

test_that("a fit keeps only the weights among its markers", {
  weights <- cbind(arc_frame("a>b", "a>far", "far>away"), weight = 0.9)
  fit <- pdabc(chain_cells(50), prior = network_prior(weights = weights), seed = 1)
  expect_identical(arc_labels(fit$prior$weights), "a -> b")
})

test_that("the rules of a prior are its arcs, however many markers there are", {
  nodes <- paste0("g", 1:10000)
  prior <- network_prior(
    arc_frame("g1>g10000"), arc_frame("g3>g4"), list("g5", c("g6", "g7")),
    cbind(arc_frame("g3>g4", "g8>g9", "g8>g9"), weight = c(0.9, 0.2, 0.5))
  )
  rules <- arc_rules(prior, nodes, Inf)
  expect_equal(rules$required, list(from = 1, to = 10000))
  expect_equal(
    rules$priced, list(from = c(3, 6, 7, 8), to = c(4, 5, 5, 9), cost = c(Inf, Inf, Inf, -log(9)))
  )
  expect_error(arc_rules(network_prior(tiers = split(nodes, 1:2)), nodes, Inf), "five million")
})
