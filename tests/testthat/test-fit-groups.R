table <- data.frame(type = rep(c("T", "B", "NK"), 4), donor = rep(c(10, 9), each = 6), x = 1:12)

test_that("groups are named and ordered by their labels, and keep their seeds", {
  describe <- function(cells, seed) list(x = cells$x, seed = seed)
  fits <- fit_groups(table, c("donor", "type"), describe, 1)
  expect_named(fits, c("9.B", "9.NK", "9.T", "10.B", "10.NK", "10.T"))
  expect_identical(fits$`10.T`$x, c(1L, 4L))
  expect_identical(anyDuplicated(vapply(fits, `[[`, 0L, "seed")), 0L)
  expect_identical(fit_groups(table[1:6, ], c("donor", "type"), describe, 1), fits[4:6])
  expect_false(identical(fit_groups(table, c("donor", "type"), describe, 2), fits))
})

test_that("bad groups are refused by name", {
  expect_error(fit_groups(table, "Type", c, 1), "mean \"type\"")
  expect_error(fit_groups(replace(table, "type", NA), "type", c, 1), "\"type\" has missing labels")
  expect_error(fit_groups(table, "type", function(...) stop("no luck"), 1), "No group.*no luck")
  skip_if_not_installed("BiocParallel")
  expect_error(fit_groups(table, "type", c, 1, BPPARAM = 2), "BPPARAM")
})

test_that("a worker's function leaves the cells behind", {
  make <- function(cells, weight) {
    force(cells)
    function(part, seed) weight * nrow(part)
  }
  light <- without_frame(make(runif(1e5), 2))
  expect_identical(ls(environment(light)), "weight")
  expect_identical(light(table), 24)
})

# The last donor has too few cells for a network.
cohort <- withr::with_seed(1, simulate_cohort(c(2, 2)))[1:185, -2]

fit_donors <- function(param) {
  testthat::expect_warning(
    fits <- pdabc(cohort, by = "donor", seed = 7, BPPARAM = param),
    "left out:\nD4: .*5 cells"
  )
  fits
}

test_that("a failed group loses no other, and each fit is that of its own cells", {
  fits <- fit_donors(NULL)
  expect_named(fits, c("D1", "D2", "D3"))
  expect_named(attr(fits, "failed"), "D4")
  alone <- pdabc(cohort[cohort$donor == "D2", -1], seed = fits$D2$seed)
  expect_identical(fits$D2, alone)
})

test_that("serial, forked and socket back ends give identical fits", {
  skip_if_not_installed("BiocParallel")
  expected <- fit_donors(NULL)
  expect_identical(fit_donors(BiocParallel::SerialParam()), expected)
  expect_identical(fit_donors(BiocParallel::SnowParam(2)), expected)
  skip_on_os("windows")
  expect_identical(fit_donors(BiocParallel::MulticoreParam(2)), expected)
})

test_that("batchtools gives identical fits", {
  skip_if_not_installed("BiocParallel")
  skip_if_not_installed("batchtools")
  skip_on_os("windows")
  withr::local_options(batchtools.verbose = FALSE, batchtools.progress = FALSE)
  registry <- BiocParallel::batchtoolsRegistryargs(file.dir = file.path(new_folder(), "jobs"))
  param <- BiocParallel::BatchtoolsParam(2, cluster = "multicore", registryargs = registry)
  expect_identical(suppressMessages(fit_donors(param)), fit_donors(NULL))
})

test_that("a worker that dies stops the call, with the likely cause", {
  skip_if_not_installed("BiocParallel")
  skip_on_os("windows")
  skip_on_cran()
  fatal <- function(cells, seed) {
    if (cells$type[1] == "NK") tools::pskill(Sys.getpid(), tools::SIGKILL)
    cells$x
  }
  expect_error(
    suppressWarnings(fit_groups(table, "type", fatal, 1, BiocParallel::MulticoreParam(2))),
    "BPPARAM.*worker died"
  )
})

test_that("a list of fits is subset and printed as a list", {
  fits <- fit_donors(NULL)
  expect_named(fits[2:3], c("D2", "D3"))
  expect_identical(capture.output(fits[1:2]), capture.output(list(D1 = fits$D1, D2 = fits$D2)))
})
