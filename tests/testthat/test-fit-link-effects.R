donor_cells <- function(slopes, n = 200) {
  donor <- gl(length(slopes), n)
  a <- rnorm(length(donor))
  data.frame(donor, a, b = slopes[donor] * a + rnorm(length(donor)), c = rnorm(length(donor)))
}

test_that("effects and intervals equal those of lm() on normal scores", {
  set.seed(1)
  cells <- planted_cells(c("a>c" = 0.6, "b>c" = -0.5, "c>d" = 0.7), 500)[-1]
  arcs <- as.data.frame(pdabc(exp(cells), seed = 1))
  scores <- as.data.frame(scale(vapply(cells, function(x) qnorm((rank(x) - 0.5) / 500), cells$a)))
  expect_identical(sort(arc_labels(arcs)), c("a -> c", "b -> c", "c -> d"))
  for (i in 1:3) {
    model <- lm(reformulate(arcs$from[arcs$to == arcs$to[i]], arcs$to[i]), scores)
    expected <- c(coef(model)[arcs$from[i]], confint(model)[arcs$from[i], ])
    found <- unlist(arcs[i, c("effect", "lower", "upper")])
    expect_equal(found, expected, tolerance = 1e-3, ignore_attr = TRUE)
  }
})

test_that("an effect is net of the cells' size", {
  set.seed(1)
  cells <- planted_cells(c("a>b" = 0.5), 4000, markers = letters[1:10])[-1] + rnorm(4000)
  arcs <- as.data.frame(pdabc(cells, seed = 1))
  slope <- c(a = 0.5 * sqrt(2 / 2.25), b = 0.4 * sqrt(2.25 / 2))
  expect_equal(arcs$effect, slope[[arcs$from]], tolerance = 0.12)
})

test_that("with donors, the interval is the t interval of their own slopes", {
  set.seed(1)
  fit <- pdabc(donor_cells(rnorm(6, 0.8, 0.2)), donor = "donor", seed = 1)
  own <- link_effects(fit, by = "donor")
  expect_identical(own$donor, paste("donor", 1:6))
  arcs <- as.data.frame(fit)
  expect_equal(c(arcs$lower, arcs$upper), c(t.test(own$effect)$conf.int))
  expect_match(notes_of(fit), "hold over donors")
})

test_that("a link whose sign is random over donors is seldom sure, and a steady one is", {
  sure <- function(draw) {
    mean(vapply(1:30, function(seed) {
      set.seed(seed)
      any(pdabc(donor_cells(draw(), 100), donor = "donor", seed = 1)$pairs$strength >= 0.9)
    }, NA))
  }
  expect_lte(sure(function() sample(c(-1, 1), 8, TRUE)), 0.1)
  expect_gte(sure(function() rnorm(8, 1, 0.2)), 0.9)
})

test_that("a link of one condition is found and put there, and a constant link is not", {
  for (seed in 1:3) {
    condition <- gl(5, 500, labels = LETTERS[1:5])
    cells <- chain_cells(2500, seed)
    cells$e <- rnorm(2500) + 0.5 * cells$d * (condition == "C")
    effects <- link_effects(pdabc(cells, condition, seed = 1), by = "condition")
    switched <- effects$from %in% c("d", "e")
    expect_identical(effects$differs[switched], LETTERS[1:5] == "C")
    expect_true(effects$active[switched][3])
    expect_true(all(effects$active[!switched] & !effects$differs[!switched]))
  }
})

test_that("a stimulus's own links stand in the pooled network of real cells", {
  cells <- read.csv(public_data("hdstim", "chi11.csv.gz"))[1:12]
  fit <- pdabc(cells, "stim", strata = "population", reference = "U", seed = 1)
  expect_true(all(c("pSTAT1-pSTAT3", "pSTAT1-pSTAT5") %in% links_in(fit)))
})

test_that("sites of one protein become one marker and one target", {
  set.seed(1)
  cells <- planted_cells(c("rsk>erk" = -0.7), pushes = c(drug = "rsk"))
  cells[c("s380", "t359")] <- exp(cells$rsk + rnorm(4000, sd = 0.3))
  cells$rsk <- NULL
  learn <- function(sites) {
    pdabc(cells, "condition", inhibitors(c(drug = "RSK")), sites = sites, seed = 1)
  }
  fit <- learn(list(RSK = c("s380", "t359")))
  expect_identical(arcs_in(fit), "RSK>erk")
  expect_identical(nrow(plot_arc(fit, cells = cells)$data), 2000L)
  expect_error(learn(list(RSK = c("s380", "t360"))), "no such marker")
  expect_error(learn(list(erk = c("s380", "t359"))), "\"erk\", which is taken")
  expect_error(learn(c("s380", "t359")), "named list")
})

test_that("one donor, no donor and categories get an error that says what to do", {
  set.seed(1)
  expect_error(pdabc(donor_cells(1), donor = "donor"), "holds one donor.*`strata`")
  expect_error(link_effects(pdabc(chain_cells(100), seed = 1), "donor"), "`donor =`")
  expect_error(link_effects(pdabc(level_cells(random_dag(3), 100), seed = 1)), "no slopes")
})

test_that("a slope differs from the median of its link's others, as a plain loop finds", {
  withr::local_seed(1)
  link <- sample(60, 300, replace = TRUE)
  slopes <- data.frame(effect = rnorm(300, sd = 0.3), error = runif(300, 0.02, 0.1), freedom = 50)
  slopes[sample(300, 40), 1:2] <- NA
  expected <- vapply(1:300, function(i) {
    others <- na.omit(slopes[-i, ][link[-i] == link[i], ])
    gap <- abs(slopes$effect[i] - median(others$effect))
    error <- sqrt(slopes$error[i]^2 + mean(others$error^2) * min(1, pi / 2 / nrow(others)))
    gap >= 0.1 && 2 * pt(-gap / error, 50) * (nrow(others) + 1) < 0.01
  }, NA)
  expect_identical(slopes_differ(slopes, link), expected)
})

test_that("donors are scored under their own labels, each from its own cells", {
  withr::local_seed(2)
  slopes <- c(zoe = 0.3, adam = 1.5, mia = 0.8, new = 0.1)
  cells <- donor_cells(slopes, 500)
  cells$donor <- names(slopes)[cells$donor]
  fit <- pdabc(cells[cells$donor != "new", ], donor = "donor", seed = 1)
  expect_false(grepl("adam", rawToChar(serialize(fit, NULL, ascii = TRUE))))
  numbered <- link_effects(fit, "donor")
  expect_error(as.matrix(numbered), "only numbered")
  expect_error(as.matrix(subset(numbered, active)), "only numbered")

  effects <- as.matrix(link_effects(fit, cells = cells))
  expect_identical(colnames(effects), arc_labels(as.data.frame(fit)))
  expected <- vapply(split(cells, cells$donor), function(x) cor(x$a, x$b), 0)
  expect_equal(effects[names(expected), 1], expected, tolerance = 0.02)
  expect_equal(as.matrix(link_effects(fit, cells = cells[sample(2000), 4:1])), effects)
  alone <- setNames(cells[cells$donor == "new", ], c("patient", "a", "b", "c"))
  expect_equal(
    as.matrix(link_effects(fit, cells = alone, donor = "patient")), effects["new", , drop = FALSE]
  )
  expect_identical(as.matrix(link_effects(fit, cells = cells[1:505, ]))["adam", 1], NA_real_)
  expect_error(link_effects(fit, cells = cells[-2]), "\"a\"")
  expect_error(link_effects(fit, "condition", cells = cells), "needs `by")
})

test_that("new donors are adjusted for what the fit was", {
  withr::local_seed(3)
  cells <- donor_cells(c(1, 1, 0), 500)
  cells$size <- rnorm(1500)
  cells$gate <- rbinom(1500, 1, 0.5)
  cells[c("a", "b")] <- cells[c("a", "b")] + cells$size + 2 * cells$gate
  fit <- pdabc(cells[1:1000, ], donor = "donor", covariates = "size", strata = "gate", seed = 1)
  expect_lt(abs(as.matrix(link_effects(fit, cells = cells))["3", 1]), 0.15)
  expect_warning(link_effects(fit, cells = cells[1:5]), "lacks columns.*gate")
})
