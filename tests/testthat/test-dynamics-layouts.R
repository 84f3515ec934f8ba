courses <- linear_courses(feedback_arcs(), series = 6)
read <- function(...) as_courses(...)[c("values", "series", "time")]
clean <- read(courses)

test_that("numeric columns of the design are no nodes", {
  dosed <- cbind(drug = courses$series > 3, nM = c(1, 10, 100)[(courses$series - 1) %% 3 + 1])
  dosed <- data.frame(drug = c("A", "B")[dosed[, 1] + 1], nM = dosed[, 2], courses[-1])
  expect_identical(read(dosed), clean)
  expect_error(read(dosed, series = "drug"), "\"nM\" varies within a series")
  extra <- transform(courses, weight = sqrt(series), seconds = 60 * time)
  expect_identical(read(extra), clean)
  expect_match(as_courses(extra)$notes, "design.*weight, seconds")
  expect_identical(colnames(read(extra, nodes = c("a", "weight"))$values), c("a", "weight"))
})

test_that("counts and switches in replicates stay nodes", {
  withr::local_seed(1)
  for (replicates in c(2, 3, 10)) {
    x <- courses[rep(1:72, replicates), ]
    x <- transform(x, a = rnorm(nrow(x)), d = rpois(nrow(x), 2), e = rbinom(nrow(x), 1, 0.5))
    expect_identical(colnames(read(x)$values), letters[1:5])
  }
})

test_that("a MIDAS table gives its readouts, each at its own times", {
  midas <- data.frame(
    1, 1 * (courses$series > 3), (courses$series - 1) %% 3, courses[rep("time", 5)], courses[-(1:2)]
  )
  names(midas) <- c(
    "TR:x:CellLine", "TR:bi", "TR:egf", paste0(rep(c("DA:", "DV:"), each = 5), letters[1:5])
  )
  by_series <- function(x) unname(split(c(x$time, x$values), x$series))
  same <- function(x, ...) expect_setequal(by_series(read(x, ...)), by_series(clean))
  same(midas)
  same(midas, time = "DA:a", series = c("TR:bi", "TR:egf"))
  same(data.frame(midas))
  same(cbind(midas[-(4:8)], `DA:ALL` = courses$time))
  drug <- data.frame(condition = "bi", target = "b", effect = "inhibit")
  fit <- quick_dynamics(midas, targets = drug)
  expect_identical(colSums(!is.na(fit$acting)), c(0, 3, 0, 0, 0))

  midas$`DA:e` <- midas$`DA:e` + 0.25
  late <- read(midas)
  expect_identical(is.na(late$values[, "e"]), late$time %% 0.5 == 0)
  expect_identical(is.na(late$values[, "a"]), late$time %% 0.5 != 0)
  expect_error(read(midas[-4]), "\"a\" has no DA: column")
})

test_that("dynGENIE3's layouts give the same courses", {
  tables <- split(data.frame(time_points = courses$time, courses[-(1:2)]), courses$series)
  expect_identical(read(tables), clean)
  expect_identical(read(lapply(tables, t)), clean)
  expect_identical(read(lapply(tables, t), time = "time_points"), clean)
  expect_identical(read(lapply(tables, as.matrix)), clean)
  paths <- file.path(withr::local_tempdir(), paste0("time_series_", 1:6, ".txt"))
  Map(write.table, tables, paths, sep = "\t", row.names = FALSE)
  expect_equal(read(paths), clean)
})

test_that("the public MIDAS file equals its plain table", {
  midas <- read(public_data("courses", "toy_pathway_midas.csv"))
  plain <- read(read.csv(public_data("courses", "toy_pathway.csv.gz")))
  expect_identical(tabulate(midas$series), rep(16L, 10))
  expect_equal(apply(midas$values, 2, sort), apply(plain$values, 2, sort), tolerance = 1e-5)
})
