# Four patients, who differ in both of two independent markers.
cohort <- withr::with_seed(1, {
  patient <- rep(1:4, each = 200)
  data.frame(
    condition = rep(c("rest", "pma"), 400), patient, a = rnorm(800) + 2 * patient,
    b = rnorm(800) + 2 * patient, c = rnorm(800)
  )
})

tubes <- function(sheet, frame = parent.frame()) {
  folder <- new_folder(frame)
  names <- list(NULL, c("Time", "FSC-A", "FITC-A", "FITC-H", "PE-A", "APC-A", "P7"))
  labels <- c("$P3S" = "erk", "$P4S" = "erk", "$P5S" = "HLA-DR", "$P6S" = "CD3")
  labels["$P7TYPE"] <- "Index"
  for (file in sheet$file) {
    write_fcs(matrix(rnorm(140), 20, dimnames = names), file.path(folder, file), labels)
  }
  panel <- data.frame(marker = c("erk", "HLA-DR"))
  read_quietly(folder, sheet, panel)
}

sheet <- data.frame(
  file = paste0(1:4, ".fcs"), condition = c("rest", "pma"), donor = rep(c("x", "y"), each = 2)
)

test_that("listing the markers leaves no label ignored", {
  roles <- assign_roles(cohort, markers = c("a", "b"))
  expect_identical(c(roles$condition, roles$strata), c("condition", "patient"))
  fit <- pdabc(cohort, markers = c("a", "b"), seed = 1)
  expect_identical(nrow(as.data.frame(fit)), 0L)
  expect_match(fit$notes, "Adjusted for.*patient", all = FALSE)
  expect_identical(nrow(as.data.frame(pdabc(cohort[-2], markers = c("a", "b"), seed = 1))), 1L)

  odd <- cbind(cohort, id = paste0("c", 1:800), type = c("T", NA, "T", "T", "B"))
  roles <- assign_roles(odd, markers = c("a", "b"))
  expect_identical(roles$strata, c("patient", "type"))
  expect_identical(checked_cells(roles)$n, 800L)
  expect_error(
    assign_roles(cbind(cohort, type = gl(100, 8)), markers = c("a", "b")), "\"type\" holds labels"
  )
})

test_that("a label that the roles already tell needs none", {
  x <- transform(cohort, status = patient > 2, tube = paste(condition, patient))
  expect_identical(assign_roles(x, "condition", strata = "patient")$markers, c("a", "b", "c"))
  expect_error(assign_roles(x, "condition", strata = "status"), "\"patient\" holds labels")
  expect_error(assign_roles(x, x$condition), "\"patient\" holds labels")
})

test_that("a dose is no marker, and needs a role", {
  x <- cbind(cohort[3:5], dose = c(0, 0.5, 10, 10))
  expect_error(assign_roles(x), "\"dose\" holds labels")
  expect_identical(assign_roles(x, covariates = "dose")$markers, c("a", "b", "c"))
  expect_identical(assign_roles(x, markers = c("a", "b"))$strata, "dose")
})

test_that("a condition's files are adjusted for, and its effect is kept", {
  withr::local_seed(1)
  roles <- assign_roles(tubes(sheet[1:2]))
  expect_identical(roles$strata, "file")
  expect_identical(c(table(roles$table[c("condition", "file")])), rep(20L, 4))
  expect_identical(assign_roles(tubes(sheet), strata = "donor")$strata, "donor")
})

test_that("roles outlast what is done to tables", {
  withr::local_seed(1)
  cells <- tubes(sheet)
  clinic <- data.frame(donor = c("x", "y"), age = c(30.5, 61))
  changed <- list(
    transform(cells, erk = erk * 2), transform(cells, z = rnorm(80)), cbind(cells, z = rnorm(80)),
    merge(cells, clinic), merge(cells, cbind(clinic, Time = 1:2), by = "donor"),
    within(cells, erk <- erk + 1),
    rbind(cells[1:40, ], cells[41:80, ]), subset(cells, erk > -9), na.omit(cells),
    split(cells, cells$condition), do.call(rbind, split(cells, cells$donor))
  )
  if (requireNamespace("dplyr", quietly = TRUE)) {
    changed <- c(changed, list(
      dplyr::mutate(cells, z = erk), dplyr::filter(cells, erk > -9), dplyr::select(cells, -CD3),
      dplyr::left_join(cells, clinic, by = "donor"), dplyr::bind_rows(cells, cells)
    ))
  }
  for (x in changed) {
    roles <- assign_roles(x, strata = "donor")
    expect_identical(roles[c("condition", "markers")], list(
      condition = "condition", markers = c("erk", "HLA-DR")
    ))
    expect_error(assign_roles(x), "\"donor\" holds labels")
  }
  names(cells)[names(cells) == "erk"] <- "ERK"
  expect_identical(assign_roles(cells, strata = "donor")$markers, c("ERK", "HLA-DR"))

  attr(cells, "roles")$markers <- NULL
  roles <- assign_roles(transform(merge(cells, clinic), net = ERK - CD3), strata = "donor")
  expect_identical(roles$markers, c("ERK", "HLA-DR", "CD3", "net"))
})

test_that("what a sheet says of whole files is no marker, even if the sheet comes first", {
  withr::local_seed(1)
  cells <- with_roles(data.frame(file = gl(4, 50), erk = rnorm(200), mek = rnorm(200)), list())
  merged <- merge(data.frame(file = 1:4, age = c(31, 58, 44, 62)), cells)
  expect_identical(assign_roles(merged, strata = "file")$markers, c("erk", "mek"))
})

test_that("a table that has lost its roles asks for them, and still knows its channels", {
  withr::local_seed(1)
  cells <- plain(tubes(sheet))
  expect_error(assign_roles(cells, strata = "donor"), "condition = \"condition\"")
  roles <- assign_roles(cells[names(cells) != "P7"], "condition", strata = "donor")
  expect_identical(roles$markers, c("erk", "HLA-DR", "CD3"))
})

test_that("the learner is told of time, masses and the channels that it does not learn", {
  x <- data.frame(
    Time = 1:20, "FSC-A" = 0.5, "pS6(Yb172)Di" = 0.5, "150Nd_pSTAT5" = 0.5, CD3 = 0.5, DNA1 = 0.5,
    tSNE1 = 0.5, size = 0.5,
    check.names = FALSE
  )
  roles <- assign_roles(x, markers = names(x)[3:4], covariates = "size")
  expect_identical(roles$time, "Time")
  expect_identical(roles$unlearned, c("FSC-A", "CD3", "DNA1"))
  expect_identical(roles$channels$mass, c(NA, NA, 172, 150, NA, NA, NA, NA))
  expect_identical(assign_roles(x)$markers, c(names(x)[3:5], "size"))
  expect_null(assign_roles(x, markers = c("Time", "CD3"))$time)
})

test_that("labels that differ only as typing does are refused wherever they group cells", {
  twins <- list(
    c("iB", "IB"), c("iB", "iB "), c("PMA high", "PMA\u00a0high"), c("rest", "rest."),
    c("n\u00e9", "ne\u0301"), c("pma", "\uff50\uff4d\uff41")
  )
  for (pair in twins) {
    x <- cbind(cohort[3:5], label = pair)
    for (role in c("condition", "strata", "by")) {
      expect_error(do.call(pdabc, setNames(list(x, "label"), c("x", role))), "Spell them alike")
    }
  }
  expect_null(check_label_spelling(c("CD4+", "CD4-", "1.1", "11", "1.10", NA), "type"))
})

test_that("labels with accents work as read.csv() gives them", {
  skip_if_not(l10n_info()[["UTF-8"]])
  x <- cbind(cohort[3:5], label = c(rawToChar(as.raw(c(0xc2, 0xb5, 0x4d))), "nM"))
  expect_identical(levels(checked_cells(assign_roles(x, "label"))$condition), c("nM", "\u00b5M"))
  expect_named(group_rows(x, "label", "by"), c("nM", "\u00b5M"))
  names(x)[1] <- rawToChar(as.raw(c(0xb5, 0x6d)))
  expect_error(pdabc(x), "column 1 .* not valid text")
})
