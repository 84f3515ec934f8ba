# The chain a to b, and the unlinked c and d. `shifts` are added to each condition's markers.
tubes <- function(shifts) {
  withr::local_seed(1)
  do.call(rbind, Map(function(condition, shift) {
    a <- stats::rnorm(400) + shift[1]
    noise <- matrix(stats::rnorm(1200), 400) + rep(shift[-1], each = 400)
    data.frame(condition, a, b = a + noise[, 1], c = noise[, 2], d = noise[, 3])
  }, names(shifts), shifts))
}

none <- c(0, 0, 0, 0)
drugs <- data.frame(condition = c("iA", "iC"), target = c("a", "c"), effect = "inhibit")
drugged <- list(iA = c(-2, 0, 0, 0), iC = c(0, 0, -2, 0))
learn <- function(shifts, ...) pdabc(tubes(shifts), "condition", ..., seed = 1)

test_that("a control that the targets list is the reference, however it is written", {
  shifts <- c(drugged, list(other = none, tube1 = none))
  expected <- learn(shifts, drugs, reference = "tube1")
  rows <- c("condition,target,effect", "iA,a,inhibit", "iC,c,inhibit")
  for (row in c(",", "none,", "-,-", "n/a,n/a", "None,none", "NA,control", "\u2013,")) {
    expect_identical(learn(shifts, text_file(c(rows, paste0("tube1,", row)))), expected, info = row)
  }
  only <- learn(shifts, data.frame(condition = "tube1", target = NA))
  expect_identical(only$settings$reference, "tube1")
})

test_that("a word for no target, with an effect, is a target that was not measured", {
  for (word in c("none", "-", "n/a", "unknown")) {
    row <- data.frame(condition = "ly", target = word, effect = "inhibit")
    expect_identical(check_targets(row, "ly", "a"), replace(row, "target", NA_character_))
  }
  listed <- rbind(drugs, list("ly", NA, NA))
  fit <- learn(c(drugged, list(ly = c(0, 0, 0, 3), DMSO = none)), listed)
  expect_identical(fit$settings$reference, "DMSO")
})

test_that("doses match however their numbers are written", {
  targets <- data.frame(condition = c("0.50", "1.10"), target = "a", effect = "inhibit")
  expect_identical(check_targets(targets, c("0.5", "1.1", "1.10"), "a")$condition, c("0.5", "1.10"))
})

test_that("a guess from a name is said, and gives effects their true sign", {
  for (control in c("Ref", "unstim", "No stim", "day2_DMSO", "0 uM", "basal")) {
    fit <- learn(setNames(list(c(2, 0, 0, 0), none), c("BCRXL", control)))
    expect_match(fit$notes, paste("guessed by its name:", control), all = FALSE)
    expect_silent(effects <- condition_effects(fit))
    expect_identical(unique(effects$reference), control)
    expect_gt(effects$shift[effects$marker == "a"], 1)
  }
  expect_identical(named_as_control(c("pos control", "neg control", "pma")), "neg control")
  expect_identical(named_as_control(c("rest", "cd3", "cd3+cd28"), "cd3+cd28+ly"), "cd3+cd28")
})

test_that("a result that would rest on a doubtful guess asks for the control", {
  fit <- learn(list(A = c(2, 0, 0, 0), G = c(3, 0, 0, 0), U = none))
  expect_error(condition_effects(fit), "Name it in `reference`.*\"A\", \"G\", and \"U\"")
  expect_gt(min(subset(condition_effects(fit, "U"), marker == "a")$shift), 1)

  apart <- c(drugged, list(x = c(0, 0, 0, 1), y = c(0, 0, 0, -1)))
  expect_error(learn(apart, drugs), "Name it in `reference`.*\"x\" and \"y\"")
  expect_identical(learn(apart, cbind(drugs, reference = "y"))$settings$reference, "y")
  expect_s3_class(learn(apart, drugs, method = "pooled"), "pdabc_fit")
  alike <- learn(c(drugged, list(x = none, y = none)), drugs)
  expect_match(alike$notes, "guessed as the nearest.*: x", all = FALSE)
})

test_that("real stimulations are compared with their unstimulated tube, or not at all", {
  cells <- read.csv(public_data("bcrxl", "bcrxl.csv.gz"))
  fit <- pdabc(cells, "condition", markers = c("pS6", "pErk", "pAkt"), seed = 1)
  expect_identical(fit$settings$reference, "Ref")
  cells <- read.csv(public_data("hdstim", "chi11.csv.gz"))
  fit <- pdabc(cells, "stim", markers = c("pSTAT1", "pSTAT3", "pSTAT5"), seed = 1)
  expect_error(condition_effects(fit), "`reference`")
  effects <- condition_effects(fit, "U")
  expect_gt(subset(effects, condition == "G" & marker == "pSTAT1")$shift, 0)
})

guided_cells <- function() {
  withr::local_seed(1)
  gene <- rep(c("NT", "a", "b"), each = 300)
  a <- rnorm(900) - 2 * (gene == "a")
  data.frame(gene, guide = paste0(gene, "_g", 1:3), a, b = a + rnorm(900) - 2 * (gene == "b"))
}

test_that("a library's non-targeting guides are controls, whatever effect it gives them", {
  cells <- guided_cells()
  guides <- unique(cells[c("guide", "gene")])
  targets <- data.frame(condition = guides$guide, target = guides$gene, effect = "KO")
  fit <- pdabc(cells, "guide", targets, seed = 1)
  expect_match(fit$settings$reference, "^NT_g")
  expect_setequal(fit$targets$target, c("a", "b"))
  expect_match(notes_of(fit), "Pooled with the control: NT_g., NT_g.[.]")
  paired <- data.frame(condition = "a_g1", target = c("a", "NT"), effect = "KO")
  expect_identical(check_targets(paired, "a_g1", c("a", "b"))$target, "a")
  expect_true(all(is_non_targeting(c("non-targeting_00012", "sgNTC", "NT1", "Safe harbor"))))
  expect_false(any(is_non_targeting(c("NT5E", "NTRK1", "NT-3", "SCRIB", NA))))
})

test_that("a gene's guides are its replicates, and unassigned cells are not its control", {
  cells <- guided_cells()
  targets <- data.frame(condition = c("a", "b"), target = c("a", "b"), effect = "CRISPRi")
  fit <- pdabc(cells, "gene", targets, seed = 1)
  expect_identical(arcs_in(fit), arcs_in(pdabc(cells[-2], "gene", targets, seed = 1)))
  expect_match(notes_of(fit), "tested over replicates (guide)", fixed = TRUE)

  cells[seq(301, 900, 4), c("gene", "guide")] <- "unassigned"
  expect_identical(pdabc(cells, "gene", targets, seed = 1)$settings$reference, "NT")

  # These guides cut across the genes, so they are something else.
  cells$guide <- c("x", "y")
  refusal <- expect_error(pdabc(cells, "gene", targets), "needs a role")
  expect_no_match(conditionMessage(refusal), "Treatments")
})
