skip_if_not_installed("Matrix")

screen <- simulate_screen(200, 1500, knockouts = 4, cells_per_knockout = c(150, 200), seed = 1)
counts <- as.matrix(screen$data)
markers <- setdiff(colnames(counts), screen$targets$target)[1:3]

fit_screen <- function(x, ..., condition = screen$condition) {
  pdabc(x, condition, screen$targets, markers = markers, seed = 1, ...)
}

make_experiment <- function(values, ...) {
  labels <- data.frame(condition = screen$condition, ...)
  SummarizedExperiment::SummarizedExperiment(list(counts = values), colData = labels)
}

test_that("every gene has a response, and a knocked-out one is the target", {
  fit <- fit_screen(screen$data)
  effects <- condition_effects(fit)
  expect_identical(effects$marker, rep(union(markers, colnames(counts)), 4))
  own <- effects[effects$marker == effects$condition, ]
  expect_identical(own$kind, rep("target", 4))
  expect_true(all(own$upper < 0))
  expect_identical(condition_effects(fit, markers = rev(markers))$marker, rep(rev(markers), 4))
  expect_error(condition_effects(fit, markers = "G0"), "no such marker")

  controls <- rev(screen$targets$condition[1:2])
  rebased <- condition_effects(fit, controls[1])
  get_shifts <- function(table, condition) table$shift[table$condition == condition]
  expect_equal(
    get_shifts(rebased, controls[2]),
    get_shifts(effects, controls[2]) - get_shifts(effects, controls[1])
  )
})

test_that("a gene's shift is that of a regression of its log on the condition and covariates", {
  withr::local_seed(1)
  # A score and its square span all functions of a covariate with three values, if the samples have
  # the same shares of them.
  table <- data.frame(condition = gl(2, 300, labels = c("control", "KO")), size = 1:3, phase = 0)
  table$phase <- rep(1:3, each = 3, length.out = 600)
  table <- table[c(1:297, 301:597), ]
  means <- exp(0.3 * table$size - 0.2 * (table$phase == 2) + 0.2 * (table$condition == "KO"))
  values <- matrix(stats::rpois(200 * nrow(table), means), ncol = 200)
  colnames(values) <- paste0("G", 1:200)
  values[1, "G3"] <- NA
  values[, "G4"] <- 0
  fit <- pdabc(
    cbind(table, log1p(values)), "condition",
    markers = c("G1", "G2"), covariates = c("size", "phase"), reference = "control", seed = 1
  )
  effects <- condition_effects(fit)
  expected <- vapply(5:20, function(gene) {
    model <- stats::lm(log1p(values[, gene]) ~ condition + factor(size) + factor(phase), table)
    stats::coef(model)[[2]] / stats::sigma(model)
  }, 0)
  expect_equal(effects$shift[5:20], expected)
  expect_identical(effects$shift[3:4], c(NA_real_, NA_real_))
})

test_that("shifts agree with those that the genes have as markers", {
  targets <- screen$targets$target
  bright <- union(targets, names(sort(-colMeans(counts)))[1:10])
  as_markers <- pdabc(counts, screen$condition, screen$targets, markers = bright, seed = 1)
  get_shifts <- function(fit) condition_effects(fit, markers = bright)$shift
  expect_lt(max(abs(get_shifts(fit_screen(counts)) - get_shifts(as_markers))), 0.25)
})

test_that("shuffled labels give few calls, with or without guides", {
  withr::local_seed(1)
  has_calls <- vapply(1:20, function(trial) {
    table <- data.frame(condition = sample(screen$condition), counts)
    if (trial %% 2 == 0) table$guide <- paste(table$condition, sample(3, nrow(table), TRUE))
    any(fit_screen(table, condition = "condition")$responses$other_genes$is_significant)
  }, NA)
  expect_lte(sum(has_calls), 4)
})

test_that("every form of the counts gives the same responses, at any thread count", {
  skip_if_not_installed("SummarizedExperiment")
  withr::local_options(pdabc.block_size = 2e4)
  # A cell without a condition is left out.
  labels <- replace(screen$condition, c(2, 700), NA)
  get_effects <- function(x, ...) condition_effects(fit_screen(x, condition = labels, ...))
  expected <- get_effects(screen$data, threads = 1)
  expect_identical(get_effects(screen$data, threads = 2), expected)
  forms <- list(
    counts, t(counts), `storage.mode<-`(counts, "integer"), Matrix::t(screen$data),
    as.data.frame(counts), DelayedArray::DelayedArray(counts),
    DelayedArray::DelayedArray(Matrix::t(screen$data))
  )
  for (x in forms) expect_equal(get_effects(x), expected, info = class(x)[1])

  parts <- lapply(split(seq_along(labels), labels), function(rows) screen$data[rows, ])
  expect_equal(condition_effects(fit_screen(parts, condition = NULL)), expected)
})

test_that("a gene with a role has no response, and a matrix of text has no genes", {
  fit <- fit_screen(counts, covariates = "G200")
  expect_setequal(condition_effects(fit)$marker, setdiff(colnames(counts), "G200"))
  text <- ifelse(counts > 0, "on", "off")
  expect_setequal(condition_effects(fit_screen(text))$marker, markers)
})

test_that("each group of `by` has the responses of its own cells", {
  skip_if_not_installed("SummarizedExperiment")
  x <- make_experiment(Matrix::t(screen$data), type = c("a", "b"))
  fits <- fit_screen(x, condition = "condition", by = "type")
  alone <- fit_screen(x[, x$type == "b"], condition = "condition")
  expect_equal(fits$b$responses$other_genes, alone$responses$other_genes)
})

test_that("markers that are too many to load have the responses of all cells", {
  skip_if_not_installed("DelayedArray")
  withr::local_options(pdabc.block_size = 5e4, pdabc.max_loaded_values = 2.9e5)
  labels <- replace(screen$condition, 2, NA)
  delayed <- DelayedArray::DelayedArray(counts)
  fit <- pdabc(delayed, labels, screen$targets, seed = 1, keep_cells = TRUE)
  expect_match(fit$notes, "all 1,499 cells, and covariances from a sample of 290", all = FALSE)
  expect_no_match(fit$notes, "never vary.*G1, G2")
  get_row_keys <- function(values) do.call(paste, as.data.frame(as.matrix(values)))
  rows <- match(get_row_keys(fit$cells$values), get_row_keys(counts))
  expect_identical(as.character(labels[rows]), as.character(fit$cells$condition))
  genes <- setdiff(colnames(counts), markers)
  expected <- condition_effects(fit_screen(counts, condition = labels), markers = genes)
  expect_equal(condition_effects(fit, markers = genes)$shift, expected$shift)
})

test_that("an HDF5 assay and validation folds give one answer on every back end", {
  skip_on_cran()
  for (package in c("HDF5Array", "BiocParallel", "batchtools")) skip_if_not_installed(package)
  withr::local_options(pdabc.block_size = 2e4, batchtools.verbose = FALSE)
  directory <- withr::local_tempdir()
  stored <- HDF5Array::writeHDF5Array(
    t(counts), file.path(directory, "counts.h5"), "counts",
    chunkdim = c(64, 250), with.dimnames = TRUE
  )
  blocks <- list_blocks(new_assay(list(stored), 1))
  sizes <- vapply(blocks, function(block) length(block$genes) * length(block$cells), 0)
  expect_lte(max(sizes), 2e4)
  expect_equal(sum(sizes), length(counts))
  expected <- condition_effects(fit_screen(stored))
  expect_equal(expected, condition_effects(fit_screen(counts)))

  registry <- BiocParallel::batchtoolsRegistryargs(file.dir = file.path(directory, "registry"))
  backend <- BiocParallel::BatchtoolsParam(2, "interactive", registryargs = registry)
  actual <- suppressMessages(fit_screen(stored, BPPARAM = backend))
  expect_identical(condition_effects(actual), expected)

  study <- simulate_signalling(markers = 5, cells = 100, inhibitors = 3, seed = 1)
  validate <- function(...) validate_network(study$data, "condition", study$targets, seed = 1, ...)
  expect_identical(suppressMessages(validate(BPPARAM = backend)), validate())
  expect_identical(validate(BPPARAM = BiocParallel::SnowParam(1)), validate())
})
