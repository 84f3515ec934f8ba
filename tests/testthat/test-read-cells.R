tube <- cbind(Time = 1:4, "FSC-A" = 5:8, "FITC-A" = 11:14, "PE-A" = 21:24, "APC-A" = 31:34)

tube_folder <- function(names = c("a1", "a2", "b1", "b2"), frame = parent.frame()) {
  folder <- new_folder(frame)
  for (i in seq_along(names)) {
    path <- file.path(folder, paste0(names[i], ".fcs"))
    write_fcs(tube + 100 * i, path, keywords = c("$P3S" = "pErk", "$P4S" = "pMek"))
  }
  folder
}

set_aside <- function(cells) setdiff(as_cell_table(cells)$annotations, "condition")

sheet <- data.frame(
  file = c("b2.fcs", "a1.fcs", "a2.fcs", "b1.fcs"), condition = c("pma", "rest", "pma", "rest"),
  donor = c(2, 1, 1, 2)
)

test_that("channels are matched by name, and all that is set aside is listed", {
  first <- write_fcs(tube, keywords = c("$P3S" = "pErk", "$P4S" = "pMek"))
  second <- write_fcs(
    cbind(tube[, 5:1], "BV421-A" = 1:4),
    keywords = c("$P2S" = " ", "$P3S" = "PERK ", "$P6S" = "CD3")
  )
  expect_message(cells <- read_cells(c(first, second)), "Not learned.*: Time, FSC-A.*Absent.*CD3")
  expect_named(cells, c("condition", "Time", "FSC-A", "pErk", "pMek", "APC-A", "CD3"))
  expect_equal(cells$pErk, rep(11:14, 2))
  expect_equal(cells$pMek, rep(21:24, 2))
  expect_equal(cells$CD3, c(rep(NA, 4), 1:4))
  expect_identical(as_cell_table(cells)$annotations, c("Time", "FSC-A"))
})

test_that("one pulse makes one marker, and a marker on two detectors makes two", {
  events <- tube
  colnames(events) <- c("FITC-H", "FITC-A", "FITC-W", "PE-A", "APC-A")
  described <- setNames(c("erk", "erk", "erk", "dump", "dump"), paste0("$P", 1:5, "S"))
  cells <- read_quietly(write_fcs(events, keywords = described))
  expect_identical(set_aside(cells), c("erk (FITC-H)", "erk (FITC-W)"))
  expect_identical(cells$erk, events[, "FITC-A"] + 0)
  expect_true(all(c("dump (PE-A)", "dump (APC-A)") %in% names(cells)))

  colnames(events) <- c("FSC-H", "FL1-H", "FL2-H", "FL2-A", "FL3-H")
  expect_identical(set_aside(read_quietly(write_fcs(events))), c("FSC-H", "FL2-A"))
})

test_that("file names are the conditions, in natural order", {
  folder <- tube_folder(c("10. pma", "2. cd3+ly", "1. rest"))
  writeLines("file,donor", file.path(folder, "notes.csv"))
  expect_message(cells <- read_cells(folder), "Files not read: notes.csv")
  expect_identical(levels(cells$condition), c("rest", "cd3+ly", "pma"))
  expect_equal(cells$pErk, rep(11:14, 3) + rep(c(300, 200, 100), each = 4))
})

test_that("a sample sheet labels the cells, and its donors are never ignored", {
  folder <- tube_folder(c("a1", "a2", "b1", "b2", "unstained"))
  sheet$sample_id <- paste0("s", 1:4)
  path <- file.path(folder, "samples.csv")
  write.csv(sheet, path, row.names = FALSE)
  expect_message(cells <- read_cells(folder, path), "Files not read: unstained.fcs")
  expect_equal(cells$pErk[cells$donor == "2" & cells$condition == "rest"], 311:314)
  input <- as_cell_table(cells)
  expect_setequal(input$annotations, c("file", "sample_id", "Time", "FSC-A"))
  expect_identical(input$condition, "condition")
  expect_true("donor" %in% as_cell_table(subset(cells, donor == "1"))$annotations)

  typed <- setNames(sheet, c("Tube", "Stimulus", "donor", "sample_id"))
  typed$Tube <- c("B2", "C:\\data\\a1.fcs", " a2.FCS", "b1")
  expect_identical(read_quietly(folder, typed, condition = "stimulus")$pErk, cells$pErk)
  expect_identical(levels(read_quietly(folder, typed)$condition), c("pma", "rest"))
  expect_identical(levels(read_quietly(folder, typed[-2])$condition), "all")
})

test_that("a faulty sample sheet gets an error that names the entry", {
  folder <- tube_folder()
  changed <- function(column, value) replace(sheet, column, replace(sheet[[column]], 1, value))
  expect_error(read_cells(folder, changed("file", "b22.fcs")), "b22.fcs.*mean \"b2.fcs\"")
  expect_error(read_cells(folder, changed("file", "a1.fcs")), "two rows for \"a1.fcs\"")
  expect_error(read_cells(folder, changed("condition", "PMA")), "\"PMA\" and \"pma\"")
  expect_error(read_cells(folder, changed("condition", "")), "no condition for \"b2\"")
  expect_error(read_cells(folder, sheet[-1]), "needs a column \"file\"")
  expect_error(read_cells(dir(folder, full.names = TRUE), sheet[-1, ]), "no row for .*b2.fcs")
  expect_error(read_cells(folder, sheet, condition = "donr"), "mean \"donor\"")
  expect_error(read_cells(file.path(folder, "c1.fcs")), "no file .*c1.fcs")
  expect_error(read_cells(new_folder()), "has no FCS")
})

test_that("a panel renames channels and picks markers, also after gating", {
  folder <- tube_folder()
  panel <- data.frame(
    fcs_colname = c("FITC-A", "pmek ", "APC-A"), antigen = c("erk", "mek", "CD3"),
    marker_class = c("state", "State", "type")
  )
  cells <- read_quietly(folder, panel = panel, cofactor = c(erk = 1, mek = 2, CD3 = 4))
  expect_equal(cells$CD3[1], asinh(131 / 4))
  expect_equal(cells$`FSC-A`[1], 105)
  expect_identical(as_cell_table(subset(cells, CD3 > 5))$markers, c("erk", "mek"))
  picked <- function(panel) as_cell_table(read_quietly(folder, panel = panel))$markers
  expect_identical(picked(data.frame(marker = c("pErk", "FSC-A"))), c("pErk", "FSC-A"))
  expect_identical(picked(cbind(panel, use = c("no", "Yes", "x"))), c("mek", "CD3"))
  expect_error(picked(data.frame(channel = "FITC-B", marker = "x")), "FITC-B.*mean \"FITC-A\"")
  expect_error(picked(cbind(panel, use = "perhaps")), "perhaps")
  expect_error(read_cells(folder, cofactor = c(pErk = 5)), "lacks \"pMek\"")
})

test_that("tables and FCS files mix, and a column may give the condition", {
  zipped <- tempfile(fileext = ".tsv.gz")
  write.table(tube[, 5:1], gzfile(zipped), sep = "\t")
  cells <- read_quietly(c(write_fcs(tube), zipped))
  expect_equal(cells$`PE-A`, rep(21:24, 2))

  donors <- replicate(2, text_file(c("Stim,erk", "rest,1.5", "pma,2.5")))
  input <- as_cell_table(read_quietly(donors, condition = "stim"))
  expect_identical(as.character(input$table$condition), rep(c("rest", "pma"), 2))
  expect_identical(setdiff(names(input$table), input$annotations), c("condition", "file", "erk"))
})

test_that("a fit names no file unless files are its conditions, and then says so", {
  withr::local_seed(1)
  folder <- withr::local_tempdir()
  files <- paste0("smith", 1:4, ".csv")
  for (i in 1:4) {
    n <- if (i == 3) 0 else 50
    table <- data.frame(erk = rnorm(n), mek = rnorm(n))
    write.csv(table, file.path(folder, files[i]), row.names = FALSE)
  }
  learn <- function(...) pdabc(suppressMessages(read_cells(folder, ...)), seed = 1)
  fit <- learn(samples = data.frame(file = files[1:3], condition = c("rest", "pma", "pma")))
  expect_length(grepRaw("smith", serialize(fit, NULL)), 0)
  expect_match(fit$notes, "Left out 1 file with no cells", all = FALSE)
  expect_match(learn()$notes, "named after the files", all = FALSE)
})

test_that("an empty tube is reported and loses no other", {
  expect_message(cells <- read_cells(c(write_fcs(tube), write_fcs(tube[0, ]))), "No cells in: tube")
  expect_identical(nrow(cells), 4L)
  expect_error(read_cells(text_file("erk,mek")), "no cells")
})

test_that("the original Sachs workbooks are read as they are", {
  skip_if_not_installed("readxl")
  folder <- public_data("sachs", "original")
  cells <- read_quietly(folder)
  expect_identical(dim(cells), c(11672L, 12L))
  expect_equal(plain(cells)[seq_len(nrow(sachs)), -1], sachs[-1], ignore_attr = TRUE)
  expect_identical(levels(cells$condition)[1:9], unique(as.character(sachs$condition)))
})

test_that("a folder and a sheet go straight into pdabc()", {
  withr::local_seed(1)
  folder <- new_folder()
  for (file in sheet$file) {
    mek <- rnorm(200)
    events <- cbind(mek, erk = mek + rnorm(200), akt = rnorm(200))
    write_fcs(cbind(Time = 1:200, "FSC-A" = runif(200), events), file.path(folder, file))
  }
  cells <- read_quietly(folder, sheet)
  expect_error(pdabc(cells), "\"donor\".*strata")
  fit <- pdabc(cells, strata = "donor", covariates = "FSC-A", seed = 1)
  expect_identical(fit$nodes, c("mek", "erk", "akt"))
  expect_setequal(unlist(as.data.frame(fit)[c("from", "to")]), c("mek", "erk"))
  expect_match(fit$notes, "Not learned.*Time", all = FALSE)

  expect_error(pdabc(cells, markers = c("mek", "erk ")), "\"erk \".*mean \"erk\"")
  targets <- data.frame(condition = "pma", target = "MEK", effect = "activate")
  expect_error(pdabc(cells, strata = "donor", targets = targets), "\"MEK\".*mean \"mek\"")
})

test_that("a sample sheet's units and total are no samples", {
  folder <- withr::local_tempdir()
  for (name in c("a.csv", "b.csv")) {
    writeLines(c("raf,mek", "1.5,2.5", "3.5,4.5"), file.path(folder, name))
  }
  read <- function(...) {
    sheet <- withr::local_tempfile(lines = c("file,condition,dose", ...), fileext = ".csv")
    suppressMessages(read_cells(folder, sheet))
  }
  rows <- c("a.csv,total,0.50", "b.csv,drug,10")
  expect_identical(read(",,uM", rows, "Total,,10.5"), read(rows))
  expect_identical(read("(name),,[uM]", rows), read(rows))
  expect_identical(read("a.csv,total,\"0,5\"", "b.csv,drug,1E1"), read(rows))
  expect_identical(levels(read("a.csv,total,none", rows[2])$dose), c("none", "10"))
  expect_error(read(",drug,5", rows), "Row 1 .* must name one file")
  expect_error(read(",,uM", rows, "c.csv,total,1"), "Row 4 .* must name one file")
})
