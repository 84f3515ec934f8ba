# flowCore itself where it is installed, and otherwise the stand-in among the fixtures.
local_flow_core <- function(frame = parent.frame()) {
  if (requireNamespace("flowCore", quietly = TRUE)) {
    return(invisible())
  }
  skip_on_cran()
  library <- new_folder(frame)
  withr::local_envvar(R_TESTS = "")
  stand_in <- test_path("fixtures", "flowCore")
  utils::install.packages(stand_in, library, repos = NULL, type = "source", quiet = TRUE)
  loadNamespace("flowCore", library)
  withr::defer(unloadNamespace("flowCore"), frame)
}

test_that("flowFrames and flowSets give what their files give", {
  local_flow_core()
  withr::local_seed(1)
  names <- list(NULL, c("Time", "FITC-A", "FITC-H", "PE-A", "P5"))
  keywords <- c("$P2S" = "erk", "$P4S" = "mek", "$P5TYPE" = "Index")
  files <- file.path(new_folder(), c("rest.fcs", "pma.fcs"))
  frames <- lapply(c(rest = files[1], pma = files[2]), function(path) {
    write_fcs(matrix(runif(100), 20, dimnames = names), path, keywords)
    flowCore::read.FCS(path, transformation = FALSE, truncate_max_range = FALSE)
  })
  expected <- as_cell_table(read_quietly(files))
  expect_identical(expected$annotations, c("Time", "FITC-H", "P5"))
  set <- flowCore::flowSet(frames)
  expect_equal(as_cell_table(set), expected)
  expect_equal(as_cell_table(frames), expected)
  expect_identical(assign_roles(frames$pma)$markers, c("erk", "mek"))
  expect_error(pdabc(unname(frames)), "named after its condition")
  expect_error(pdabc(list(a = frames$pma, b = sachs)), "only flowFrames.*\"a\"")

  flowCore::pData(set) <- cbind(flowCore::pData(set), donor = c("x", "y"))
  expect_identical(assign_roles(set, strata = "donor")$strata[1], "donor")
})

test_that("a frame's spillover is undone exactly once", {
  local_flow_core()
  withr::local_seed(1)
  dyes <- c("FITC-A", "PE-A", "APC-A")
  spillover <- matrix(c(1, 0, 0, 0.4, 1, 0.1, 0, 0.2, 1), 3, dimnames = list(dyes, dyes))
  truth <- matrix(rlnorm(900, 6), 300, dimnames = list(NULL, dyes))
  keywords <- c(SPILL = paste(c(3, dyes, t(spillover)), collapse = ","))
  read_frame <- function(...) {
    path <- write_fcs(truth %*% spillover, keywords = c(keywords, ...))
    flowCore::read.FCS(path, truncate_max_range = FALSE)
  }
  get_values <- function(x) as.matrix(as_cell_table(x)$table[dyes])
  edit_values <- function(frame, edit) flowCore::`exprs<-`(frame, edit(flowCore::exprs(frame)))
  frame <- read_frame()
  compensated <- flowCore::compensate(frame, spillover)
  expect_equal(get_values(frame), truth, tolerance = 1e-6)
  expect_equal(get_values(compensated), truth, tolerance = 1e-6)
  expect_equal(get_values(edit_values(frame, \(x) x[50:1, ])), truth[50:1, ], tolerance = 1e-6)
  expect_equal(get_values(edit_values(compensated, asinh)), asinh(truth), tolerance = 1e-6)
  expect_error(pdabc(edit_values(frame, asinh)), "transformed, but its spillover")

  amplified <- read_frame("$P2G" = "4")
  from_file <- read_quietly(flowCore::keyword(amplified)$FILENAME)
  expect_equal(get_values(amplified), get_values(from_file))
  expect_error(pdabc(read_frame(transformation = "applied")), "compensate = FALSE")

  unlink(flowCore::keyword(frame)$FILENAME)
  expect_equal(get_values(compensated), truth, tolerance = 1e-6)
  expect_error(pdabc(frame), "compensate = TRUE")
  expect_equal(get_values(read_cells(frame, compensate = TRUE)), truth, tolerance = 1e-6)
  as_stored <- get_values(read_cells(frame, compensate = FALSE))
  expect_equal(as_stored, truth %*% spillover, tolerance = 1e-6)
})
