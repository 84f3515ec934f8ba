# `cause` drives `effect`, and the condition "drug" cuts one of them loose and lowers it.
drugged_pair <- function(cause, effect, target) {
  set.seed(1)
  condition <- rep(c("rest", "drug"), each = 600)
  lower <- function(x, name) ifelse(condition == "drug" & name == target, rnorm(1200, -2.5), x)
  x <- lower(rnorm(1200), cause)
  y <- lower(x + rnorm(1200), effect)
  stats::setNames(data.frame(condition, x, y), c("condition", cause, effect))
}

drug_on <- function(target, effect = "inhibit") data.frame(condition = "drug", target, effect)

test_that("a target directs its link, whichever end it is and however the two are named", {
  for (ends in list(c("a", "b"), c("b", "a"))) {
    for (target in ends) {
      cells <- drugged_pair(ends[1], ends[2], target)[sample(1200), ]
      for_each_learner(methods = c("consensus", "pooled"), function(method, score) {
        fit <- pdabc(cells, "condition", drug_on(target), method, score, seed = 1)
        expect_identical(arcs_in(fit), paste(ends, collapse = ">"), info = paste(method, score))
        # Under the default, only a response resolves an arc.
        expect_identical(as.data.frame(fit)$resolved, method == "pooled" || target == ends[1])
      })
    }
  }
})

test_that("without its target the same link is unresolved", {
  fit <- pdabc(drugged_pair("a", "b", "a"), "condition", seed = 1)
  expect_false(as.data.frame(fit)$resolved)
})

test_that("an inhibitor that leaves its target's level high still directs the link", {
  cells <- drugged_pair("b", "a", "b")
  cells$b[cells$condition == "drug"] <- rnorm(600, 1)
  fit <- pdabc(cells, "condition", drug_on("b"), seed = 1)
  expect_identical(arcs_in(fit), "b>a")
  expect_identical(as.data.frame(fit)$sign, 1)
  expect_identical(as.data.frame(fit)$evidence, "intervention")
})

test_that("a marker that is targeted everywhere gets no parent", {
  targets <- data.frame(condition = c("1", "2"), target = "b", effect = "perturb")
  for_each_learner(function(method, score) {
    fit <- pdabc(chain_cells(600), gl(2, 300), targets, method, score, seed = 1)
    expect_identical(grep("b", arcs_in(fit), value = TRUE), c("b>a", "b>c"))
  })
})

test_that("the spelling of a target's levels does not decide which is lowest", {
  cells <- drugged_pair("a", "b", "a")
  score <- function(words) {
    cells[-1] <- lapply(cells[-1], function(x) words[findInterval(x, c(-1, 0.5)) + 1])
    score_network(arc_frame("a>b"), cells, "k2", "condition", drug_on("a"))
  }
  expect_equal(score(c("low", "mid", "high")), score(c("1", "2", "3")))
})

test_that("the reference is the nearest untreated condition, unless one is named", {
  cells <- drugged_pair("a", "b", "b")
  stimulated <- transform(cells[1:600, ], condition = "pma", a = a + 3, b = b + 4)
  reference <- function(...) {
    pdabc(rbind(stimulated, cells), "condition", drug_on("b"), ..., seed = 1)$settings$reference
  }
  expect_identical(reference(), "rest")
  expect_identical(reference(reference = "pma"), "pma")
})

test_that("a stimulus under a drug links nothing once the drug's own reference is named", {
  set.seed(1)
  condition <- rep(c("rest", "pma", "drug"), each = 500)
  cells <- as.data.frame(matrix(rnorm(6000), 1500) + 3 * (condition != "rest"))
  cells$V1 <- cells$V1 - 3 * (condition == "drug")
  links <- function(targets) {
    links_in(pdabc(cells, condition, targets, reference = "rest", seed = 1))
  }
  expect_gt(length(links(drug_on("V1"))), 0)
  expect_length(links(cbind(drug_on("V1"), reference = "pma")), 0)
  expect_length(links(drug_on(c("V1", NA))), 0)
})

test_that("each group of `by` uses the targets of the conditions that it has", {
  cells <- drugged_pair("b", "a", "b")
  cells <- rbind(cbind(cells, type = "T"), cbind(cells[1:600, ], type = "NK"))
  fits <- pdabc(cells, "condition", drug_on("b"), by = "type", seed = 1)
  expect_identical(arcs_in(fits$T), "b>a")
  expect_true(as.data.frame(fits$T)$resolved)
  expect_false(as.data.frame(fits$NK)$resolved)
})

test_that("effects are read as people write them, and faulty targets are named", {
  cells <- drugged_pair("mek", "erk", "mek")
  learn <- function(targets, ...) pdabc(cells, "condition", targets, "pooled", ..., seed = 1)
  expect_identical(learn(drug_on("mek", c("Inhibitor", "inhibition"))), learn(drug_on("mek")))
  expect_error(learn(drug_on("MEK")), "\"MEK\".*Did you mean \"mek\"")
  expect_error(learn(transform(drug_on("mek"), condition = "Drug")), "Did you mean \"drug\"")
  expect_error(learn(drug_on("mek", "up")), "Row 1 of `targets` needs an effect.*\"up\"")
  expect_error(learn(drug_on("mek", c("inhibit", "activate"))), "\"mek\" twice")
  expect_error(learn(NULL, reference = "ctrl"), "`reference` names \"ctrl\"")
  expect_error(pdabc(cells[-1], targets = drug_on("mek")), "`condition` is needed")
  cells$plate <- cells$condition
  expect_error(learn(drug_on("mek"), strata = "plate"), "`strata` coincide.*\"drug\"")
})

test_that("a subset of the cells is fitted and scored with the whole study's targets", {
  cells <- transform(drugged_pair("a", "b", "a"), condition = factor(condition))[1:600, ]
  fit <- pdabc(cells, "condition", drug_on("a"), "pooled", "k2", seed = 1)
  expect_equal(score_network(fit, cells, "k2", "condition", drug_on("a")), fit$score)
})
