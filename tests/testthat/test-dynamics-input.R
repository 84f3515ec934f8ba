courses <- linear_courses(feedback_arcs(), series = 4)
scores_of <- function(...) score_matrix(quick_dynamics(...))
clean <- scores_of(courses)

test_that("times are read as people write them", {
  read <- function(...) parse_times(c(...), "time")
  expect_identical(
    read("0", "5min", "15 Min.", "1,5 h", "4hr", "1h30min", "day 1", "-10 minutes", "t=2h"),
    list(values = c(0, 5, 15, 90, 240, 90, 1440, -10, 120), unit = "min")
  )
  expect_identical(read("T0", "T2", "1e1")$values, c(0, 2, 10))
  expect_identical(read("00:00:30", "1:02:00")$values, c(30, 3720))
  expect_identical(read(as.Date("2020-02-28") + c(0, 2)), list(values = c(0, 2), unit = "d"))
  expect_identical(read("2020-02-28", "2020-03-01")$values, c(0, 2))
  expect_message(expect_identical(read("day-1", "day-2")$values, c(1, 2)), "hyphen")
  expect_identical(read("day-1", "day2")$values, c(-1, 2))
  expect_identical(read("day -2", "day -10"), list(values = c(-2, -10), unit = "d"))
  expect_identical(read("visit_-2", "visit_10")$values, c(-2, 10))
  expect_identical(read(make.names(c("day 2", "day 10")))$values, c(2, 10))
  expect_error(read(make.names(c("day -2", "day -10"))), "Cannot read")
  expect_error(read(make.names(c(-2, -10))), "Cannot read")
  expect_error(read("5", "10min"), "\"5\" .* has no unit")
  for (bad in c("soon", "5 parsecs", "1:30", "1,000", "5-10min", "1.2.3")) {
    expect_error(read("1", bad), "Cannot read")
  }
  expect_error(read(1, NA), "Row 2 has no time")
})

test_that("every form of the same courses gives the same scores", {
  expect_equal(scores_of(as.matrix(courses)), clean)
  expect_equal(scores_of(cbind(X = 1:48, line = "one", courses)), clean)
  expect_equal(scores_of(transform(courses, time = factor(paste0(60 * time, "min")))), clean)
  matrices <- lapply(split(courses, courses$series), function(x) {
    structure(t(x[-(1:2)]), dimnames = list(letters[1:5], x$time))
  })
  expect_equal(scores_of(matrices), clean)
  two <- cbind(dose = courses$series %% 2, drug = courses$series > 2, courses[-1])
  expect_equal(scores_of(two, series = c("dose", "drug")), clean)

  path <- withr::local_tempfile(fileext = ".csv")
  saved <- stats::setNames(courses, c("Series", "Time", letters[1:5]))
  lines <- utils::capture.output(utils::write.csv2(saved, row.names = FALSE))
  writeLines(c("Experiment 7", "", lines), path)
  expect_equal(scores_of(path), clean)
})

test_that("replicates are averaged, and a stray repeat is refused", {
  shifted <- function(by) cbind(courses[1:2], courses[-(1:2)] + by * sin(1:48))
  twice <- rbind(shifted(1), shifted(-1))
  expect_equal(scores_of(twice), clean)
  expect_equal(scores_of(cbind(twice, Replicate = rep(1:2, each = 48))), clean)
  expect_error(scores_of(cbind(twice, replicate = 1)), "Duplicate time")
  expect_error(scores_of(twice, replicates = FALSE), "Duplicate time")
  expect_error(scores_of(rbind(courses, courses)), "Duplicate time")
  expect_error(scores_of(courses[-1]), "name the columns that tell them apart")
  stray <- rbind(courses, courses[14, ])
  expect_error(scores_of(stray), "0.5 occurs twice in series\n\"2\", again in row 49")
  expect_equal(scores_of(stray, replicates = TRUE), clean)
})

test_that("a blank label at the start is a shared baseline", {
  labelled <- cbind(drug = courses$series > 2, stimulus = c("x", "y")[courses$series %% 2 + 1])
  labelled <- cbind(as.data.frame(labelled), courses[-1])
  labelled[c(13, 37), -(1:3)] <- labelled[c(1, 25), -(1:3)]
  shared <- labelled[-c(13, 37), ]
  shared$stimulus[shared$time == 0] <- ""
  expect_equal(scores_of(shared), scores_of(labelled))
  shared$stimulus[5] <- NA
  expect_error(scores_of(shared), "Row 5 has no \"stimulus\"")
})

test_that("missing frames and readings are handled, and steps never cross series", {
  blank <- courses
  blank[5, -(1:2)] <- NA
  expect_equal(scores_of(blank), scores_of(courses[-5, ]))
  blank$a[c(1, 8, 20)] <- NA
  blank$e[courses$series == 2] <- NA
  for (method in c("increment", "dbn", "cgp", "cenr")) {
    fit <- learn_dynamics(blank, method = method, permutations = 0, seed = 1)
    expect_gt(evaluate_ranking(fit, feedback_arcs())$auroc, 0.75)
    expect_true(all(is.finite(c(fit$validation$nrmse, predict(fit)$predicted))))
  }
  expect_match(quick_dynamics(courses)$notes[1], "44 steps in 4 series")
  expect_match(quick_dynamics(courses[1:37, ])$notes, "Too short to use: series 4", all = FALSE)
})

test_that("a node that moves in one series only, or copies another, does no harm", {
  odd <- transform(courses, d = ifelse(series == 1, d, 0), e = a)
  for (method in c("increment", "dbn", "cgp", "cenr")) {
    fit <- learn_dynamics(odd, method = method, permutations = 0, seed = 1)
    expect_true(all(is.finite(c(fit$pairs$score, fit$validation$nrmse, fit$coefficients))))
  }
})

test_that("bad input gets an error that names the cause", {
  refused <- function(x, pattern, ...) expect_error(learn_dynamics(x, ...), pattern)
  refused(transform(courses, c = 7), "\"c\" is constant")
  refused(transform(courses, c = NA), "\"c\" has no readings")
  refused(transform(courses, c = 1 / (time - 1)), "\"c\" must hold one finite number")
  refused(transform(courses, c = replace(c, 4, "failed")), "row 4 is no number")
  refused(courses[courses$time < 1, ], "Too few times: the longest series has 2")
  refused(courses[1:5, ], "needs a series of 4 times, and\n4 steps", method = "cgp")
  refused(courses[0, ], "no rows")
  refused(courses[1:3], "at least two numeric columns")
  refused(courses, "Did you mean \"series\"", series = "serie")
  refused(courses, "`time` names \"hour\"", time = "hour")
  refused(cbind(courses, well = 1:2), "\"well\" varies within a series", series = "series")
  refused(courses, "needs single cells", validation = "cells")
  refused(courses, "at least 19", permutations = 5)
  refused(courses, "no such penalty", penalties = list(lambda3 = 1))
  refused(courses, "needs `method`", preset = "paper")
  refused(cbind(time = 1:9, outer(1:9, c(n = 1:201))), "limit .* is 200 nodes", method = "cgp")
})

test_that("the public phosphoprotein and T-cell tables run as they are", {
  folder <- public_data()
  for (line in c("BT20", "MCF7")) {
    fit <- quick_dynamics(read.csv(file.path(folder, "hpn_dream", paste0(line, ".csv.gz"))))
    expect_identical(sort(unique(fit$courses$time)), c(0, 5, 15, 30, 60, 120, 240))
  }
  cells <- read.csv(file.path(folder, "time_courses", "rangel_tcell10.csv.gz"))
  expect_warning(expect_length(learn_dynamics(cells)$nodes, 58), "short series")
})

test_that("the order of rows and columns changes no q-value and no call", {
  evidence <- function(x, method) {
    pairs <- as.data.frame(learn_dynamics(x, method = method, seed = 1), all = TRUE)
    as.list(pairs[order(pairs$from, pairs$to), c("score", "q")])
  }
  shuffled <- withr::with_seed(1, courses[sample(nrow(courses)), rev(names(courses))])
  for (method in c("increment", "dbn")) {
    expect_equal(evidence(shuffled, method), evidence(courses, method), tolerance = 1e-4)
  }
})

test_that("tracks in long form are separate series, whatever their numbers are called", {
  for (seed in 1:5) {
    x <- linear_courses(feedback_arcs(), series = 24, seed = seed)
    withr::local_seed(seed)
    x <- x[x$time >= sample(0:3, 24, TRUE)[x$series], ]
    x <- x[sample(nrow(x), nrow(x) - 5), ]
    field <- rep(1:3, c(5, 8, 11))
    track <- ave(field, field, FUN = function(own) sample(12, length(own)))
    expected <- split(x$a[order(x$time)], x$series[order(x$time)])
    for (names in list(c("fov", "track_id"), c("scene", "unit"))) {
      ids <- setNames(data.frame(field[x$series], track[x$series]), names)
      found <- as_courses(cbind(ids, x[-1]))
      expect_identical(colnames(found$values), letters[1:5])
      expect_setequal(unname(split(found$values[, "a"], found$series)), unname(expected))
    }
  }
})

test_that("the frames and positions of tracks are no nodes, and counts are", {
  withr::local_seed(1)
  x <- data.frame(
    TRACK_ID = courses$series, FRAME = 2 * courses$time, POSITION_X = runif(48), y = runif(48),
    time = courses$time + runif(48, 0, 0.1), courses[c("a", "b")], spots = rpois(48, 3)
  )
  expect_identical(colnames(as_courses(x)$values), c("a", "b", "spots"))
  counts <- data.frame(time = rep(1:16, 3), matrix(rpois(48 * 5, 6), 48))
  expect_identical(ncol(as_courses(counts, replicates = TRUE)$values), 5L)
})

test_that("a series label in two spellings is refused", {
  x <- transform(courses, series = replace(paste("Ligand", series), 1:3, "ligand 1"))
  expect_error(quick_dynamics(x), "\"ligand 1\" and \"Ligand 1\"")
})

test_that("design columns among the nodes are causes only", {
  x <- transform(courses, level = series^2, infusion = sin(time + series))
  scores <- scores_of(x, nodes = c(letters[1:5], "level", "infusion"), dose = "infusion")
  expect_true(all(scores[, c("level", "infusion")] == 0))
  expect_gt(sum(scores["infusion", ]), 0)
})

test_that("a dose that follows its own course in each series is a cause, and splits no series", {
  withr::local_seed(1)
  x <- expand.grid(time = 1:12, series = 1:8)
  x$dose <- sample(c(0, 1), nrow(x), TRUE)
  x$erk <- c(0, head(x$dose, -1)) + rnorm(nrow(x), sd = 0.2)
  x$akt <- rnorm(nrow(x))
  fit <- learn_dynamics(x, validation = "none", permutations = 20, seed = 1)
  expect_length(fit$courses$names, 8)
  expect_identical(with(as.data.frame(fit), paste(from, to)), "dose erk")
  expect_identical(subset(as.data.frame(fit, all = TRUE), to == "dose")$score, c(0, 0))
})
