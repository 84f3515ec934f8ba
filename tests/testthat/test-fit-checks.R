# The chain a to d. The drug lowers b, and besides moves a and the unlinked e; f never moves.
side_effect_fit <- function() {
  set.seed(1)
  drug <- rep(0:1, each = 1000)
  a <- rnorm(2000) + drug
  b <- ifelse(drug == 1, rnorm(2000, -2), a + rnorm(2000))
  c <- b + rnorm(2000)
  cells <- data.frame(a, b, c, d = c + rnorm(2000), e = rnorm(2000) + drug, f = rnorm(2000))
  prior <- network_prior(
    required = cbind("a", "b"), forbidden = cbind(c("a", "b", "c", "d"), "e"),
    tiers = list("a", "b", "c", "d", "e")
  )
  targets <- data.frame(condition = "drug", target = "b", effect = "inhibit")
  pdabc(cells, c("rest", "drug")[drug + 1], targets, prior = prior, seed = 1)
}

test_that("condition_effects() tells targets, feedback, passed-on and direct shifts apart", {
  effects <- condition_effects(side_effect_fit())
  expect_identical(
    effects$kind, c("upstream", "target", "passed on", "passed on", "direct", "none")
  )
  expect_equal(effects$shift[5], 1, tolerance = 0.1)
  expect_identical(sign(effects$shift[1:4]), c(1, -1, -1, -1))
})

test_that("condition_effects() ignores transforms and strata, and has no shift without values", {
  type <- rep(c("B", "T", "B", "T"), c(400, 100, 100, 400))
  cells <- chain_cells(1000) + 5 * (type == "T")
  cells$d[501:1000] <- NA
  effects <- function(x) {
    fit <- pdabc(cbind(x, type), gl(2, 500), score = "k2", strata = "type", seed = 1)
    condition_effects(fit, reference = 1)
  }
  expect_identical(effects(cells)$kind, c("none", "none", "none", NA))
  expect_identical(effects(exp(cells)), effects(cells))
})

test_that("check_network() marks the links that rest on shifts alone", {
  drug <- rep(0:1, each = 600)
  cells <- chain_cells(1200)
  cells$d <- cells$d + 4 * drug
  cells$e <- rnorm(1200) + 4 * drug
  cells$donor <- rep(1:2, 600)
  cells$a[cells$donor == 2] <- rnorm(600)
  fit <- pdabc(cells, drug, method = "pooled", score = "gaussian", strata = "donor", seed = 1)
  checked <- check_network(fit)
  rownames(checked) <- with(checked, paste0(pmin(from, to), pmax(from, to)))
  checked <- checked[c("ab", "bc", "de"), ]
  expect_identical(checked$shifts_only, c(FALSE, FALSE, TRUE))
  expect_identical(checked$verdict, c("supported", "supported", "shifts only"))
  expect_identical(checked$shuffled > 0.9, c(FALSE, FALSE, TRUE))
})

test_that("the printed fit and check_network() name the same links as resting on shifts", {
  fit <- pdabc(sachs, "condition", sachs_targets, seed = 1)
  named <- with(subset(check_network(fit), shifts_only), toString(paste(from, "-", to)))
  listed <- sub(".*: (.*)[.]", "\\1", grep("rest on shifts", fit$notes, value = TRUE))
  expect_setequal(strsplit(listed, ", ")[[1]], strsplit(named, ", ")[[1]])
  expect_error(check_network(fit, sed = 1), "unused argument")
  expect_message(predict(fit, "raf"), "little better than")

  cells <- withr::with_seed(1, data.frame(a = rnorm(500), b = rnorm(500)))
  required <- pdabc(cells, prior = network_prior(required = arc_frame("a>b")), seed = 1)
  expect_identical(check_network(required)$verdict, "weak")
  expect_silent(predict(required, "a"))
  expect_error(predict(required, "a", doses = 2), "mean \"dose\"")
})

test_that("a discrete marker keeps the estimator, and a fit says when to give donors", {
  cells <- transform(chain_cells(600), gate = rep(c("low", "high"), 300))
  mixed <- pdabc(cells, markers = names(cells), seed = 1)
  expect_identical(mixed$settings$estimator, "sem")
  expect_identical(links_in(mixed), c("a-b", "b-c"))
  expect_no_match(notes_of(mixed), "`donor`")
  expect_match(notes_of(pdabc(cells, strata = "gate", seed = 1)), "give it as `donor`")
  by_donor <- notes_of(pdabc(cells, donor = "gate", seed = 1))
  expect_no_match(by_donor, "give it as `donor`")
})

test_that("an effect that rounds to zero is printed without a sign", {
  links <- data.frame(effect = c(-0.001, 0.001, -0.3), evidence = "none", feedback = FALSE)
  expect_identical(trimws(effect_columns(links)[-1]), c("0.00", "0.00", "-0.30"))
})

test_that("strata agree by the sign of their own slopes", {
  set.seed(1)
  patient <- gl(20, 150)
  a <- rnorm(3000)
  slopes <- rep(c(0.35, -0.35), c(17, 3))
  cells <- data.frame(patient, a, b = slopes[patient] * a + rnorm(3000))
  checked <- check_network(pdabc(cells, strata = "patient", seed = 1))
  expect_identical(c(checked$strata_agreeing, checked$strata), c(17L, 20L))
})

test_that("categories that share only their conditions' shifts are told from linked ones", {
  set.seed(1)
  condition <- rep(1:2, 600)
  draw <- function(code) letters[ifelse(runif(1200) < 0.8, code, sample(3, 1200, TRUE))]
  a <- draw(sample(3, 1200, TRUE))
  b <- draw(c(a = 1, b = 3, c = 2)[a])
  cells <- data.frame(a, b, c = draw(condition), d = draw(condition))
  checked <- check_network(pdabc(cells, condition, method = "pooled", seed = 1))
  expect_identical(checked$shifts_only, checked$from %in% c("c", "d"))
  expect_identical(nrow(checked), 2L)
  expect_identical(check_network(pdabc(cells, seed = 1))$shifts_only, c(FALSE, FALSE))
})

test_that("a fit holds no cell and no label of a stratum or donor, unless it is asked to", {
  patient <- c("ID-417", "ID-988")
  cells <- cbind(chain_cells(400), patient, plate = rep(c("P-01", "P-02"), each = 200))
  holds <- function(object) {
    bytes <- serialize(object, NULL)
    secrets <- list("ID-417", "P-02", writeBin(cells$a[7], raw(), endian = "big"))
    vapply(secrets, function(secret) length(grepRaw(secret, bytes, fixed = TRUE)) > 0, NA)
  }
  learn <- function(...) pdabc(cells, strata = "plate", donor = "patient", seed = 1, ...)
  for (method in learning_methods) {
    fit <- learn(method = method)
    expect_false(any(holds(list(fit, plot(fit), plot_strength(fit), plot_arc(fit)))), info = method)
  }
  expect_true(all(holds(learn(keep_cells = TRUE))))
  expect_identical(unique(link_effects(learn(), "donor")$donor), c("donor 1", "donor 2"))
  expect_identical(unique(link_effects(learn(keep_cells = TRUE), "donor")$donor), patient)
  expect_false(any(holds(pdabc(cells[-5], by = "plate", seed = 1))[-2]))
})

test_that("an arc is drawn from the fit's summary, or from the cells if it is given them", {
  fit <- pdabc(sachs, "condition", sachs_targets, seed = 1)
  rings <- plot_arc(fit, "raf", "mek")$data
  ring <- rings[startsWith(as.character(rings$condition), "b2camp") & endsWith(rings$ring, "0.5"), ]
  effects <- suppressMessages(condition_effects(fit))
  shift <- subset(effects, condition == "b2camp" & marker == "mek")$shift
  expect_equal(mean(range(ring$y)), shift, tolerance = 0.01)
  expect_identical(nrow(plot_arc(fit, "raf", "mek", cells = sachs)$data), nrow(sachs))
  expect_error(plot_arc(fit, "raf", "mek", cells = sachs[-2]), "raf")
})

test_that("a fit without links, cells or a second condition is answered plainly", {
  fit <- pdabc(chain_cells(200)[c("a", "d")], seed = 1)
  expect_identical(nrow(check_network(fit)), 0L)
  expect_error(condition_effects(fit), "one condition")
  fit$summary <- NULL
  expect_error(check_network(fit), "holds no summary")
})

test_that("odd condition labels and references are compared, or refused by name", {
  cells <- chain_cells(120)
  compared <- function(...) unique(condition_effects(pdabc(cells, ..., seed = 1))$condition)
  expect_identical(compared(addNA(rep(c("rest", NA), 60))), "NA")
  expect_identical(compared(rep(c(0, 0.3, 0.1 + 0.2), 40)), "0.3")
  targets <- data.frame(condition = 2, target = "a", effect = "perturb", reference = 2)
  expect_error(compared(gl(2, 60), targets), "its own reference")
})
