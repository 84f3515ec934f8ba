test_that("the report states the design, the responses and whether each agent worked", {
  fit <- fit_donor_study()
  view <- read_report_data(fit)$views[[1]]
  design <- setNames(get_field(view$design, "text"), get_field(view$design, "name"))
  expect_identical(
    design[c("Agents", "Doses", "Replicates")],
    c(Agents = "1 agent", Doses = "0.01, 0.1, 1, 10, 100", Replicates = "4 donors")
  )
  effects <- condition_effects(fit)
  tiles <- view$heatmap$tiles
  rows <- match(
    paste(effects$condition, "at", effects$dose, effects$marker),
    paste(
      view$heatmap$treatments[1 + get_field(tiles, "row")],
      view$heatmap$markers[1 + get_field(tiles, "column")]
    )
  )
  expect_equal(get_field(tiles, "shift")[rows], round(effects$shift, 2))
  expect_identical(get_field(tiles, "isCalled")[rows], effects$kind != "none")
  agents <- get_table_cells(view$agents)
  expect_identical(unname(agents[1, 1:3]), c("MEKi", "inhibits mek", "Yes"))
})

test_that("the report of a screen shows the network's genes, and counts the others", {
  screen <- simulate_screen(genes = 200, cells = 900, knockouts = 3, seed = 1)
  markers <- union(screen$targets$target, paste0("G", 1:8))
  fit <- pdabc(
    screen$data, screen$condition, screen$targets,
    markers = markers, seed = 1, threads = 1
  )
  view <- read_report_data(fit)$views[[1]]
  expect_setequal(view$heatmap$markers, markers)
  expect_true(paste(200 - length(markers), "other genes") %in% get_field(view$design, "text"))
})

test_that("an arc that rests on a response names its agent and shift, not a slope of zero", {
  cells <- withr::with_seed(1, data.frame(
    condition = rep(c("control", "drug"), each = 600), well = gl(6, 200),
    pka = rnorm(1200), mek = rnorm(1200), raf = rnorm(1200), jnk = rnorm(1200)
  ))
  cells[cells$condition == "drug", c("pka", "mek")] <-
    cells[cells$condition == "drug", c("pka", "mek")] + rep(c(2, -2), each = 600)
  targets <- data.frame(condition = "drug", target = "pka", effect = "activate")
  fit <- pdabc(cells, "condition", targets, sample = "well", seed = 1, threads = 1)
  links <- read_report_data(fit)$views[[1]]$links
  link <- links[[match("pka inhibits mek", get_field(links, "title"))]]
  shift <- subset(condition_effects(fit), marker == "mek")$shift
  expect_identical(link$summary, sprintf(
    "With drug, which activates pka, mek fell by %.2f SD compared with control.", -shift
  ))
  expect_identical(link$facts$`Slope within samples (95% interval)`, "none detected")
})

test_that("the prediction beside a measurement omits that response", {
  fit <- fit_donor_study()
  get_erk_record <- function(fit, target) {
    shifts <- read_report_data(fit)$views[[1]]$inhibition$shifts
    shifts[[which(get_field(shifts, "target") == target & get_field(shifts, "marker") == "erk")]]
  }
  record <- get_erk_record(fit, "mek")
  measured <- subset(condition_effects(fit), marker == "erk" & dose >= 10)$shift
  expect_true(record$measured$shift %in% round(measured, 2))
  expect_lt(record$predicted$shift, 0)

  predict_erk <- function(fit) {
    predictor <- new_predictor(fit, "fit")
    predictor$calibration <- calibration
    effects <- select_inhibitor_effects(fit, annotate_effects(fit))
    predicted <- predict_report_inhibitors(fit, predictor, effects[1, ])
    predicted$shift[predicted$target == "mek" & predicted$marker == "erk"]
  }
  calibration <- calibrate_predictor(new_predictor(fit, "fit"))
  altered <- fit
  altered$responses$shift[, "erk"] <- -fit$responses$shift[, "erk"]
  expect_equal(predict_erk(altered), predict_erk(fit))

  expected <- subset(suppressMessages(predict(fit, "akt")), marker == "s6")
  shifts <- read_report_data(fit)$views[[1]]$inhibition$shifts
  record <- Filter(function(record) record$target == "akt" && record$marker == "s6", shifts)[[1]]
  expect_equal(unlist(record$predicted[1:3]), round(unlist(expected[3:5]), 2))
})

test_that("only a validation that learned the network again is reported as one", {
  sim <- simulate_signalling(markers = 6, cells = 200, inhibitors = 3, combinations = 2, seed = 1)
  fit <- pdabc(sim$data, "condition", sim$targets, seed = 1, threads = 1)
  validate <- function(...) {
    validate_network(sim$data, "condition", sim$targets, seed = 1, threads = 1, ...)
  }
  get_texts <- function(...) {
    get_field(lapply(read_report_data(...)$views, `[[`, "inhibition"), "validation")
  }
  expect_identical(get_texts(fit)[["verdict"]], "These predictions have not been validated.")

  validation <- validate()
  expect_match(get_texts(fit, validation = validation)[["details"]], with(validation, sprintf(
    "by %.2f SD, and .* by %.2f SD", sqrt(mean((measured - predicted)^2)), sqrt(mean(measured^2))
  )))
  accurate <- replace(validation, "predicted", list(0.75 * validation$measured))
  inaccurate <- replace(validation, "predicted", list(-validation$measured))
  fits <- new_network_list(list(B = fit, T = fit))
  texts <- get_texts(fits, validation = list(T = accurate, B = inaccurate))
  expect_match(texts[[1]], "little or no better")
  expect_match(texts[[3]], "75% less error")

  expect_error(get_texts(fits, validation = validation), "named by the groups")
  expect_error(get_texts(fit, validation = summary(validation)), "must be a result")
  expect_error(get_texts(fit, validation = validate(holdout = "combination")), "new targets")
  expect_error(get_texts(fit_donor_study(), validation = validation), "M1")
})

test_that("chance differences between many small groups are seldom listed", {
  row_counts <- vapply(1:3, function(seed) {
    sim <- simulate_signalling(12, cells = 400, inhibitors = 2, activators = 0, seed = 100 + seed)
    sim$data$group <- letters[1:8]
    fits <- pdabc(sim$data, "condition", sim$targets, by = "group", seed = 1, threads = 1)
    nrow(tabulate_group_differences(fits, lapply(fits, annotate_effects))$rows)
  }, 0L)
  expect_lte(sum(row_counts), 2)
})

test_that("groups are listed as different only where they were made so", {
  for (seed in 1:3) {
    cells <- withr::with_seed(seed, {
      cells <- data.frame(type = gl(3, 700, labels = c("B", "T", "NK")), a = rnorm(2100))
      cells$b <- cells$a + rnorm(2100)
      cells$c <- rnorm(2100)
      cells$d <- cells$c * (cells$type == "B") + rnorm(2100)
      cells
    })
    fits <- pdabc(cells, by = "type", seed = 1, threads = 1)
    differences <- get_table_cells(read_report_data(fits)$differences)
    expect_match(differences[, "Link"], "^[cd] and [cd]$")
    expect_identical(unname(differences[, "Details"]), "Found in B. Not found in T, NK.")
    expect_length(read_report_data(fits[2:3])$differences$rows, 0)
  }
})

test_that("opposite directions and different slopes are listed, and a missing marker is not", {
  make_group <- function(from, to, effect) {
    fit <- network_from_arcs(from, to)
    fit$pairs[c("effect", "lower", "upper")] <- list(effect, effect - 0.1, effect + 0.1)
    fit
  }
  fits <- new_network_list(list(
    B = make_group(c("a", "b", "c", "d"), c("b", "c", "d", "e"), c(0.5, 0.2, 0.4, 0.5)),
    T = make_group(c("b", "b", "c"), c("a", "c", "d"), c(0.5, 0.8, 0.5))
  ))
  expect_identical(get_table_cells(read_report_data(fits)$differences)[, "Details"], c(
    "a acts on b in B. b acts on a in T.",
    "0.20 (0.10 to 0.30) in B, against 0.80 (0.70 to 0.90) in T."
  ))
})

test_that("notes lose their advice on R, and keep the rest", {
  notes <- c(
    "Set aside 2 pairs (size 2); check_network() lists them.",
    "Not learned unless named in `markers`: Time, DNA. cell_channels() lists them.",
    "If a stratum is a donor, give it as `donor` to get strength over those.",
    "The nearest has q = 0.3. as.data.frame(fit, all = TRUE) ranks all pairs.",
    "Adjusted for pS6(Yb172)Di, size (0.30 SD).",
    "No series is the control of the `targets`. Name one in `reference`."
  )
  expect_identical(remove_code_advice(notes), c(
    "Set aside 2 pairs (size 2).", "Not learned: Time, DNA.", "The nearest has q = 0.3.", notes[5],
    "No series is the control of the targets."
  ))
})

test_that("equal data are not listed as different, even if their networks are", {
  fit <- fit_donor_study()
  pruned <- fit
  pruned$pairs <- fit$pairs[fit$pairs$from != "erk" & fit$pairs$to != "erk", ]
  count_differences <- function(fits) {
    nrow(tabulate_group_differences(fits, lapply(fits, annotate_effects))$rows)
  }
  expect_identical(count_differences(list(B = fit, T = pruned)), 0L)
  pruned$responses$shift[, "erk"] <- 0
  expect_identical(count_differences(list(B = fit, T = pruned)), 1L)
})

test_that("every network that a release stored has a report", {
  for (path in Sys.glob(test_path("fixtures", "results-*.rds"))) {
    for (x in Filter(function(x) inherits(x, "pdabc_network"), readRDS(path)$results)) {
      expect_identical(get_field(read_report_data(x)$views[[1]]$nodes, "name"), x$nodes)
    }
  }
})

test_that("the report holds no cell and no donor's label, though the fit does", {
  write_lines <- function(fit) {
    readLines(write_network(fit, withr::local_tempfile(fileext = ".html")))
  }
  kept <- fit_donor_study(keep_cells = TRUE)
  expect_true("Patient1" %in% link_effects(kept, "donor")$donor)
  withr::local_seed(1)
  before <- .Random.seed
  lines <- write_lines(kept)
  expect_identical(.Random.seed, before)
  expect_false(any(grepl("Patient[0-9]", lines)))
  expect_identical(lines, write_lines(fit_donor_study()))
})
