cascade <- c("a>b" = 0.8, "b>c" = 0.8, "c>d" = 0.7, "a>e" = -0.7, "e>f" = 0.8)
cascade_links <- c("a-b", "a-e", "b-c", "c-d", "e-f")
drugs <- c(ib = "b", ie = "e")
cascade_cells <- function(..., seed = 1) {
  set.seed(seed)
  cells <- planted_cells(cascade, ..., pushes = drugs, markers = letters[1:8])
  with_markers(cells, function(x) 100 * exp(x / 2))
}
learn_cascade <- function(cells, targets = inhibitors(drugs)) {
  pdabc(cells, "condition", targets, reference = "rest", seed = 1)
}
# Every resolved arc is true, and `required` are among them.
expect_resolved_arcs <- function(fit, required) {
  expect_identical(setdiff(resolved_in(fit), names(cascade)), character())
  expect_identical(setdiff(required, resolved_in(fit)), character())
}

test_that("raw, log and arcsinh values give one network", {
  study <- simulate_signalling(8, cells = 400, size = 0.3, counts = 20, seed = 1)
  learn <- function(change) {
    pdabc(with_markers(study$data[-2], change), "condition", study$targets, seed = 1)$pairs
  }
  raw <- learn(identity)
  expect_true(any(raw$selected))
  expect_identical(learn(log1p), raw)
  expect_identical(learn(function(x) asinh(x / 5)), raw)
})

test_that("a dim go-between neither links its neighbours nor turns arcs round", {
  for (seed in 1:3) {
    cells <- cascade_cells(hides = TRUE, seed = seed)
    cells$c <- rpois(nrow(cells), cells$c / 25)
    fit <- learn_cascade(cells)
    expect_identical(links_in(fit), cascade_links)
    expect_resolved_arcs(fit, c("b>c", "e>f"))
  }
})

test_that("a loop is found and marked, and stays out of the matrix", {
  for (seed in 1:3) {
    set.seed(seed)
    slopes <- c("a>b" = 0.9, "b>c" = 0.9, "c>d" = 0.9, "d>b" = -0.7, "b>e" = 0.8)
    pushes <- c(ia = "a", ib = "b", ic = "c", id = "d")
    cells <- planted_cells(slopes, pushes = pushes, hides = TRUE)
    fit <- pdabc(cells, "condition", inhibitors(pushes), seed = 1)
    expect_identical(arcs_in(fit), sort(names(slopes)))
    expect_identical(arc_labels(subset(as.data.frame(fit), feedback)), "d -> b")
    expect_true(is_dag(as.matrix(fit)))
    expect_identical(sum(as.matrix(fit, feedback = TRUE)), 5L)
    expect_lt(subset(as.data.frame(fit), feedback)$upper, 0)
  }
})

test_that("a pair that neither drug moves is set aside as having a shared cause", {
  for (seed in 1:3) {
    set.seed(seed)
    pushes <- c(ia = "a", ib = "b")
    slopes <- c("h>a" = 0.8, "h>b" = 0.8, "a>c" = 0.8, "b>d" = 0.8)
    cells <- planted_cells(slopes, pushes = pushes)
    fit <- pdabc(cells[names(cells) != "h"], "condition", inhibitors(pushes), seed = 1)
    expect_identical(arcs_in(fit), c("a>c", "b>d"))
    aside <- subset(check_network(fit), !selected)
    expect_identical(sort(c(aside$from, aside$to)), c("a", "b"))
    # The cause reaches all four markers, so it can pass for their size.
    expect_true(aside$verdict %in% c("shared cause", "size"))
  }
})

test_that("spillover into a neighbouring mass is set aside, on counts and on arcsinh values", {
  for (seed in 1:3) {
    set.seed(seed)
    level <- rlnorm(3000, 5)
    means <- list(level, 1 + 0.02 * level, level * rlnorm(3000))
    cells <- list2DF(lapply(means, rpois, n = 3000))
    learn <- function(x, masses) {
      names(x) <- sprintf("%s(Yb%d)Di", c("pS6", "pERK", "pCREB"), masses)
      check_network(pdabc(x, seed = 1))
    }
    for (values in list(cells, asinh(cells / 5))) {
      checked <- learn(values, c(172, 173, 171))
      expect_match(with(checked, paste(from, to)[verdict == "spillover"]), "^pS6.* pERK")
      expect_true(any(checked$selected & grepl("pCREB", paste(checked$from, checked$to))))
    }
    distant <- learn(cells, c(172, 176, 170))
    expect_gte(sum(distant$selected), 2)
    expect_false("spillover" %in% distant$verdict)
  }
})

test_that("doublets, empty events, clumps, drift and clogs lose no link and rarely add one", {
  false_links <- character()
  for (seed in 1:3) {
    cells <- cascade_cells(seed = seed)
    time <- rep(seq(0, 1, length.out = 1000), 3)
    partner <- ave(seq_along(time), cells$condition, FUN = sample)
    luck <- runif(length(time))
    faults <- list(
      doublets = function(x) x + (luck < 0.03) * x[partner],
      empty = function(x) x * (luck > 0.003),
      clumps = function(x) x * ifelse(luck < 0.03, 8, 1), drift = function(x) x * (1 - 0.6 * time),
      clog = function(x) x * ifelse(abs(time - 0.5) < 0.04, runif(1, 0.05, 0.5), 1)
    )
    for (name in names(faults)) {
      spoiled <- cbind(with_markers(cells, function(x) asinh(faults[[name]](x) / 5)), Time = time)
      links <- links_in(learn_cascade(spoiled))
      expect_identical(setdiff(cascade_links, links), character(), info = name)
      false_links <- c(false_links, setdiff(links, cascade_links))
    }
  }
  # 1% of the 23 absent pairs in each of 15 fits.
  expect_lte(length(false_links), 0.01 * 23 * 15)
})

test_that("copies of cells are no evidence, but cells that agree by chance are kept", {
  true_link_counts <- vapply(1:4, function(seed) {
    cells <- cascade_cells(n = 150, seed = seed)
    copied <- learn_cascade(cells[rep(seq_len(450), 8), ])
    expect_identical(links_in(copied), links_in(learn_cascade(cells)))
    expect_match(notes_of(copied), "without 3,150 cells that repeat others")
    counts <- as.data.frame(matrix(rpois(6000, 5), 2000))
    expect_false(grepl("repeat others", notes_of(pdabc(counts, seed = 1))))
    sum(cascade_links %in% links_in(copied))
  }, 0L)
  expect_gt(mean(true_link_counts), 0.9 * length(cascade_links))
})

test_that("a dead drug or a mistyped effect turns no resolved arc, and is named", {
  expect_sound <- function(fit, note) {
    expect_identical(links_in(fit), cascade_links)
    expect_resolved_arcs(fit, "e>f")
    expect_match(notes_of(fit), note)
  }
  for (seed in 1:4) {
    cells <- cascade_cells(seed = seed)
    dead <- cells
    dead[dead$condition == "ib", -1] <- cascade_cells(seed = seed + 10)[1:1000, -1]
    expect_sound(learn_cascade(dead), "No marker responded.*: ib\\.")
    mistyped <- transform(inhibitors(drugs), effect = c("activate", "inhibit"))
    expect_sound(learn_cascade(cells, mistyped), "against the declared effect in: ib\\.")
  }
})

test_that("a control of five cells, a marker that a tube lacks or half panels mislead nothing", {
  is_resolved <- logical()
  for (seed in 1:4) {
    cells <- cascade_cells(seed = seed)
    lacking <- function(...) {
      gaps <- list(...)
      for (tube in names(gaps)) cells[cells$condition == tube, gaps[[tube]]] <- NA
      cells
    }
    cases <- list(
      cells[-(6:1000), ], lacking(ib = "g"), lacking(rest = "c"),
      lacking(rest = c("d", "g"), ib = c("f", "h"), ie = c("d", "g"))
    )
    for (case in cases) {
      fit <- learn_cascade(case)
      expect_true(all(links_in(fit) %in% cascade_links) && length(links_in(fit)) >= 4)
      is_resolved <- c(is_resolved, "e>f" %in% resolved_in(fit))
      expect_identical(setdiff(resolved_in(fit), names(cascade)), character())
    }
  }
  expect_gt(mean(is_resolved), 0.8)
})

test_that("declaring true targets adds no false link where samples drift", {
  for (seed in 1:4) {
    cells <- cascade_cells(seed = seed)
    tube <- factor(cells$condition)
    cells <- with_markers(cells, function(x) x * exp(rnorm(3, sd = 0.25))[tube])
    expect_identical(links_in(learn_cascade(cells)), cascade_links)
  }
})

test_that("a drug that moves the whole panel far is not taken for drift", {
  tube <- function(name, push, own = 0) {
    hub <- rnorm(400) + push
    x <- cbind(hub, 0.6 * hub + matrix(rnorm(3200, sd = 0.8), 400))
    colnames(x) <- letters[1:9]
    data.frame(condition = name, x + rep(own + rnorm(9, sd = 0.3), each = 400))
  }
  targets <- data.frame(condition = paste0("d", 1:5), target = letters[1:5], effect = "activate")
  for (seed in 1:8) {
    set.seed(seed)
    cells <- rbind(tube("rest", 0), tube("d1", 4))
    for (i in 2:5) cells <- rbind(cells, tube(paste0("d", i), 0, 2 * (1:9 == i)))
    fit <- learn_cascade(cells, targets)
    expect_identical(arcs_in(fit), paste0("a>", letters[2:9]))
    responders <- subset(condition_effects(fit), condition == "d1" & kind != "none")$marker
    expect_gte(length(responders), 7)
    expect_identical(setdiff(paste0("a>", responders), resolved_in(fit)), "a>a")
  }
})

test_that("a hard clamp keeps the arc into its target under the pooled method", {
  for (seed in 1:3) {
    set.seed(seed)
    tube <- rep(c("rest", "ib"), each = 500)
    a <- rnorm(1000)
    b <- ifelse(tube == "ib", rnorm(1000, -3, 0.2), a + rnorm(1000, sd = 0.5))
    fit <- pdabc(data.frame(a, b), tube, inhibitors(drugs[1]), "pooled", seed = 1)
    expect_identical(arcs_in(fit), "a>b")
  }
})

test_that("a link that is a curve and no line is kept, without a sign", {
  for (seed in 1:3) {
    cells <- chain_cells(2000, seed)
    cells$d <- cells$d + cells$c^2 / 2
    arcs <- as.data.frame(pdabc(cells, seed = 1))
    expect_identical(arcs$sign[arcs$from == "d" | arcs$to == "d"], 0)
  }
})

test_that("few cells rarely give a false link, and the fit says what they could have shown", {
  false_link_counts <- vapply(1:20, function(seed) {
    set.seed(seed)
    cells <- as.data.frame(matrix(rlnorm(1000), 100))
    fit <- pdabc(cells, seed = 1)
    expect_match(notes_of(fit), "a link shows from a partial correlation of about 0.3")
    expect_true("V1-V2" %in% links_in(pdabc(transform(cells, V2 = V1 * V2), seed = 1)))
    length(links_in(fit))
  }, 0L)
  expect_lte(mean(false_link_counts), 0.25)
})

test_that("a wide panel is searched in blocks, as well and on any number of threads alike", {
  skeleton_f1 <- vapply(1:3, function(seed) {
    study <- simulate_signalling(30, cells = 200, size = 0.3, counts = 30, seed = seed)
    learn <- function(threads) {
      pdabc(study$data[-2], "condition", study$targets, threads = threads, seed = 1)
    }
    fit <- learn(2)
    expect_identical(learn(1), fit)
    compare_networks(fit, study$network)$skeleton_f1
  }, 0)
  expect_gt(mean(skeleton_f1), 0.8)
})

test_that("on real mass cytometry, resolved arcs end in responses, however dim an antibody", {
  cells <- read.csv(public_data("lun", "cells.csv.gz"))
  set.seed(1)
  thinned <- transform(cells, EBP1 = rpois(length(EBP1), 4 * EBP1 / median(EBP1)))
  for (values in list(cells, thinned)) {
    fit <- pdabc(values, "condition", public_data("lun", "targets.csv"), seed = 1)
    arcs <- subset(as.data.frame(fit), resolved)
    responses <- subset(condition_effects(fit), kind != "none")
    expect_true(all(paste(arcs$agent, arcs$to) %in% paste(responses$agent, responses$marker)))
    # S6K is a known substrate of PDPK1.
    graph <- igraph::graph_from_data_frame(arcs, vertices = fit$nodes)
    expect_lt(igraph::distances(graph, "PDPK1", "S6K", mode = "out")[1], Inf)
  }
})

test_that("an empty, nearly empty or constant marker changes nothing else", {
  for (seed in 1:4) {
    cells <- cascade_cells(n = 300, seed = seed)
    for (extra in list(NA_real_, 1, replace(rnorm(900), runif(900) < 0.9, NA))) {
      fit <- learn_cascade(cbind(cells, extra))
      expect_identical(links_in(fit), cascade_links)
      expect_resolved_arcs(fit, c("b>c", "e>f"))
      expect_false(grepl("size", notes_of(fit)))
    }
  }
})

test_that("a little measurement noise on few cells is not taken for a clean linear network", {
  wrong <- unlist(lapply(1:10, function(seed) {
    cells <- with_markers(cascade_cells(n = 300, seed = seed), function(x) x * rlnorm(900, 0, 0.25))
    !resolved_in(learn_cascade(cells)) %in% names(cascade)
  }))
  expect_gt(length(wrong), 10)
  expect_lt(mean(wrong), 0.1)
})

test_that("independent measured regulators are not taken for latent factors", {
  for (seed in 1:4) {
    set.seed(seed)
    regulators <- matrix(rnorm(6000), 2000, dimnames = list(NULL, paste0("r", 1:3)))
    outputs <- regulators %*% matrix(runif(21, 0.5, 1.5), 3) + rnorm(14000, sd = 0.7)
    colnames(outputs) <- paste0("y", 1:7)
    fit <- pdabc(cbind(regulators, outputs), seed = 1)
    expect_false(grepl("size", notes_of(fit)))
    expect_gte(sum(colnames(regulators) %in% as.data.frame(fit)$from), 2)
  }
})

test_that("diffuse weak dependence lowers the effective sample size, and hides no strong link", {
  get_sample_size <- function(fit) {
    as.numeric(gsub(",", "", sub(".*count as ([0-9,]+).*", "\\1", notes_of(fit))))
  }
  for (seed in 1:3) {
    set.seed(seed)
    learn <- function(sd) {
      mixing <- diag(16) + matrix(rnorm(256, sd = sd), 16)
      cells <- as.data.frame(matrix(rnorm(16 * 5000), 5000) %*% mixing)
      pdabc(transform(cells, V2 = V1 + V2), seed = 1)
    }
    diffuse <- learn(0.03)
    expect_lt(get_sample_size(diffuse), 0.8 * get_sample_size(learn(0)))
    expect_true("V1-V2" %in% links_in(diffuse))
  }
})
