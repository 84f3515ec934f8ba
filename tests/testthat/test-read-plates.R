# The events of well number `index` have that number in the channel PE-A.
make_events <- function(index) cbind("FSC-A" = 1:4, "FITC-A" = 5:8, "PE-A" = index)

write_wells <- function(stems, keywords = list(NULL), frame = parent.frame()) {
  directory <- new_folder(frame)
  paths <- file.path(directory, paste0(stems, ".fcs"))
  lapply(unique(dirname(paths)), dir.create, showWarnings = FALSE)
  Map(write_fcs, lapply(seq_along(stems), make_events), paths, keywords)
  unique(dirname(paths))
}

# One FCS file with a data set for each of `wells`.
write_plate_file <- function(wells, versions = "3.0") {
  size <- 4096 + 4 * length(make_events(1))
  bytes <- Map(function(index, version) {
    keywords <- c("GTI$WELL" = wells[index], "$NEXTDATA" = size * (index < length(wells)))
    readBin(write_fcs(make_events(index), keywords = keywords, version = version), "raw", size)
  }, seq_along(wells), versions)
  path <- tempfile("plate", fileext = ".fcs")
  writeBin(unlist(bytes), path)
  path
}

# The label of each well, in the order of their numbers.
get_labels <- function(cells, column = "condition") {
  as.character(cells[[column]][match(sort(unique(cells$`PE-A`)), cells$`PE-A`)])
}

wells <- c("A1", "A2", "B1", "B10")
drugs <- c("DMSO", "MEKi", "AKTi", "RAFi")
by_well <- data.frame(well = wells, condition = drugs)

test_that("every data set of a file is a sample, named after its well", {
  path <- write_plate_file(c("A01", "A02", "B01", "B10"))
  expect_message(cells <- read_cells(path), "16 cells in 4 conditions from 1 file with 4 samples")
  expect_identical(get_labels(cells), c("A01", "A02", "B01", "B10"))
  expect_identical(get_labels(read_quietly(path, by_well[4:1, ])), drugs)
  expect_message(read_cells(path, by_well[1:3, ]), "Wells not read: B10")
  by_file <- data.frame(file = basename(path), condition = "rest")
  expect_identical(nlevels(read_quietly(path, by_file)$file), 4L)
  expect_identical(get_labels(read_quietly(path, cbind(by_file[1], by_well))), drugs)
  expect_identical(get_labels(read_quietly(write_plate_file(c(NA, NA)))), c("1", "2"))
})

test_that("an LMD file's second copy is no sample, and a plate that is cut short is refused", {
  expect_identical(nrow(read_quietly(write_plate_file(wells[1:2], c("2.0", "3.0")))), 4L)
  path <- write_plate_file(wells)
  bytes <- readBin(path, "raw", file.size(path))
  for (size in c(length(bytes) - 8, length(bytes) / 2, length(bytes) / 2 + 70)) {
    writeBin(bytes[seq_len(size)], path)
    expect_error(read_cells(path), "cut short")
  }
  stale <- write_fcs(make_events(1), keywords = c("$NEXTDATA" = "1e9"))
  expect_message(read_cells(stale), "announces a further data set")
})

test_that("wells are found in each instrument's file names, or in the keywords", {
  padded <- c("A01", "A02", "B01", "B10")
  layouts <- list(
    wells, paste0("01-Well-", wells), paste0("Specimen_001_", wells, "_", padded, "_00", 1:4),
    paste0("P1_", tolower(padded), "_CD4"), paste0("Well", padded), paste(wells, "B6 mice")
  )
  for (stems in layouts) {
    expect_identical(get_labels(read_quietly(write_wells(stems), by_well)), drugs, info = stems[1])
  }
  directory <- write_wells(paste0("tube", 4:1), lapply(padded, setNames, "$WELLID"))
  expect_identical(get_labels(read_quietly(directory, by_well)), drugs)
  expect_error(read_cells(write_wells(paste0("tube", 1:4)), by_well), "Add a column \"file\"")
  by_position <- data.frame(Row = c("a", "a", "b", "b"), Column = c(1, 2, 1, 10), condition = drugs)
  expect_identical(get_labels(read_quietly(directory, by_position)), drugs)
  expect_error(read_cells(directory, rbind(by_well, c("C3", "x"))), "\"C3\", which has no data")
  expect_error(read_cells(directory, rbind(by_well, c("A01", "x"))), "two rows for \"A01\"")
})

test_that("several plates need a column that tells them apart", {
  sheet <- data.frame(plate = c(1, 1, 2, 2), well = wells[c(1, 2, 1, 2)], condition = drugs)
  for (pattern in c("Plate0%d_%s", "plate %d/%s")) {
    directories <- write_wells(sprintf(pattern, sheet$plate, sheet$well))
    expect_identical(get_labels(read_quietly(directories, sheet[4:1, ])), drugs)
    expect_error(read_cells(directories, sheet[1:2, -1]), "several samples.*plate")
  }
})

test_that("a plate-shaped map gives the conditions, however it is saved", {
  directory <- write_wells(c("A1", "A2", "B1"))
  maps <- list(
    text_file(c(",1,2", "A,DMSO,MEKi", "B,AKTi,")),
    text_file(c("\ufeffLayout;;;", "<>;01;02;03", "a; DMSO ;MEKi;", "b;AKTi;;"), eol = "\r\n"),
    text_file(c("\tRow\t1\t2", "\tA\tDMSO\tMEKi", "\tB\tAKTi"), ".txt"),
    text_file(c(",,1,2", "", "A,,DMSO,MEKi", ",,,", "B,,AKTi,")),
    matrix(c("DMSO", "AKTi", "MEKi", NA), 2, dimnames = list(c("A", "B"), 1:2)),
    data.frame(X = c("A", "B"), X1 = c("DMSO", "AKTi"), X2 = c("MEKi", ""))
  )
  for (map in maps) {
    expect_identical(get_labels(read_quietly(directory, map)), drugs[1:3])
  }
  unnamed <- text_file(rep(c(",1,2", "A,DMSO,MEKi", ""), 2))
  expect_error(read_cells(directory, unnamed), "map 1 .* needs a name")
})

test_that("labels that resemble rows and columns make no plate map", {
  sheet <- data.frame(condition = c("ctrl", "A", "B", "C"), donor = 1, dose = 2, well = wells)
  expect_identical(get_labels(read_quietly(write_wells(wells), sheet)), sheet$condition)
})

test_that("random plate maps equal their sheets by well", {
  withr::local_seed(1)
  for (trial in 1:20) {
    rows <- LETTERS[sample(4, 1) + seq_len(sample(12, 1)) - 1]
    columns <- sample(4, 1) + 0:sample(11, 1)
    map <- matrix(sample(c(drugs, 10, NA), length(rows) * length(columns), TRUE), length(rows))
    map[1] <- "DMSO"
    path <- withr::local_tempfile(fileext = ".csv")
    write.csv(`dimnames<-`(map, list(rows, columns)), path, na = "")
    all_wells <- c(outer(rows, columns, sprintf, fmt = "%s%02d"))
    expected <- data.frame(well = all_wells, condition = c(map))
    expected <- na.omit(expected[order(expected$well), ])
    expect_equal(read_plate_map(path, NULL), expected, ignore_attr = TRUE)
  }
})

test_that("the maps of one file give the design, which survives subsetting", {
  directory <- write_wells(paste0(rep(c("A", "B"), each = 4), 1:4))
  map <- text_file(c(
    "stimulus,1,2,3,4", "A,EGF,EGF,,EGF", "B,EGF,EGF,,EGF", "",
    "drug,1,2,3,4", "A,,MEKi,,MEKi", "B,,MEKi,,MEKi", "",
    "dose", ",1,2,3,4", "A,0,\"0,5\",0,5", "B,0,\"0,5\",0,5", "",
    "minutes,1,2,3,4", "A,5,5,5,5", "B,30,30,30,30"
  ))
  expect_message(cells <- read_cells(directory, map), "condition = stimulus, drug; dose = dose")
  expect_identical(get_labels(cells)[1:3], c("EGF+none", "EGF+MEKi", "none+none"))
  expected <- list(
    condition = c("stimulus", "drug"), sample = "file", dose = "dose", context = "minutes"
  )
  for (x in list(cells, cells[-1, ], rbind(cells, cells), transform(cells, `FSC-A` = 1))) {
    expect_identical(attr(x, "roles")[names(expected)], expected)
  }
  roles <- assign_roles(cells)
  expect_identical(roles[c("condition", "dose", "context")], expected[-2])
  expect_identical(unique(roles$table$dose), c(0, 0.5, 5))
  expect_identical(assign_roles(cells[c("condition", "FITC-A", "PE-A")])$condition, "condition")
  names(cells)[names(cells) == "minutes"] <- "time_after"
  expect_identical(attr(cells, "roles")$context, "time_after")
})

test_that("`condition` may name several columns of the sheet", {
  sheet <- data.frame(well = wells, Growth = c("EGF", "EGF", NA, NA), Block = c("MEKi", NA))
  cells <- read_quietly(write_wells(wells), sheet, condition = c("growth", "block"))
  expect_identical(get_labels(cells), c("EGF+MEKi", "EGF+none", "none+MEKi", "none+none"))
  expect_identical(attr(cells, "roles")$condition, c("Growth", "Block"))
})

test_that("identifiers are matched within file names, unless that is ambiguous", {
  directory <- write_wells(c("PT01_basal_v2", "PT02_basal", "pt10_basal", "PT11_basal"))
  sheet <- data.frame(id = c("PT 11", "PT10", "PT2", "PT1"), Status = c(1, 0, 0, 1), Age = 4:1)
  expect_identical(get_labels(read_quietly(directory, sheet), "Age"), as.character(1:4))
  expect_error(read_cells(directory, rbind(sheet, list("PT3", 0, 5))), "Row 5 .*PT3")

  directory <- write_wells(c("D1_rest", "D1_pma", "D2_rest", "D2_pma"))
  sheet <- data.frame(donor = c("D2", "D1"), condition = rep(c("pma", "rest"), each = 2))
  expect_identical(get_labels(read_quietly(directory, sheet), "donor"), c("D1", "D1", "D2", "D2"))
  expect_error(read_cells(directory, sheet[1:2, 1, drop = FALSE]), "\"D2\" .* several samples")
  directory <- write_wells(c("D1_rest", "D2_pma"))
  swapped <- data.frame(donor = c("D1", "D2"), condition = c("pma", "rest"))
  expect_error(read_cells(directory, swapped), "different files")
})

test_that("a sheet's Time is not the cytometer's", {
  path <- write_fcs(cbind(Time = 1:4, make_events(1)))
  cells <- read_quietly(path, data.frame(file = basename(path), Time = 1043))
  expect_equal(cells$Time, 1:4)
  expect_identical(levels(cells$sample_Time), "1043")
})

test_that("a real clinical sheet is read as it is", {
  sheet <- dir(public_data("ddpr"), "csv$", full.names = TRUE)
  cells <- read_quietly(public_data("ddpr"), sheet)
  expect_identical(substr(as.character(cells$file), 1, 5), as.character(cells$`Pt ID`))
  expect_identical(nlevels(cells$`Pt ID`), 54L)
  expect_length(assign_roles(cells, strata = "Pt ID")$markers, 38)
})

test_that("a sheet is not applied to another plate", {
  sheet <- data.frame(plate = 1, by_well[1:2, ])
  read_plate <- function(stems, plate) {
    get_labels(read_quietly(write_wells(stems), replace(sheet, "plate", plate)))
  }
  conflicts <- list(
    list("Plate2_", 1), list("P2_", "Plate 1"), list("plate 2/", "P1"), list("PlateB_", "A"),
    list("BR0012_", "BR0011"), list(c("Plate1_", "Plate2_"), 1)
  )
  for (conflict in conflicts) {
    stems <- paste0(conflict[[1]], c("A01", "A02"))
    expect_error(read_plate(stems, conflict[[2]]), "has plate .* which is on")
  }
  for (prefix in c("", "Plate01_", "plate1_P3_", "run2_")) {
    expect_identical(read_plate(paste0(prefix, c("A01", "A02")), 1), drugs[1:2])
  }
  directory <- write_wells(c("Plate2_A01", "Plate2_A02"))
  expect_error(read_cells(directory, text_file(c("Plate 1,1,2", "A,DMSO,MEKi"))), "plate2")
  cells <- read_quietly(directory, text_file(c("Plate 2,1,2", "A,DMSO,MEKi")))
  expect_identical(assign_roles(cells)$markers, c("FITC-A", "PE-A"))
  sheet$well <- c("P03", "P04")
  expect_identical(read_plate(sheet$well, 1), drugs[1:2])
})

test_that("a plate's number is not taken for the well", {
  sheet <- data.frame(plate = c(1, 2, 3, 1), well = c("A1", "A1", "A1", "A2"), condition = drugs)
  directory <- write_wells(sprintf("P%d_%s", sheet$plate, sheet$well))
  expect_identical(get_labels(read_quietly(directory, sheet)), drugs)
  expect_error(read_cells(directory, by_well[1:2, ]), "several samples.*plate")
})

test_that("a drug and its dose identify a file", {
  directory <- write_wells(c("DMSO", "MEKi_0.1", "MEKi_1uM", "MEKi_10"))
  sheet <- data.frame(drug = c("MEKi", "MEKi", "MEKi", "DMSO"), dose = c(10, 1, 0.1, 0))
  expect_identical(get_labels(read_quietly(directory, sheet), "dose"), c("0", "0.1", "1", "10"))
  sheet$dose[2] <- 5
  expect_error(read_cells(directory, sheet), "Row 2 .* one file, not \"MEKi 5\"")
  directory <- write_wells(c("MEKi_rep1", "MEKi_rep2"))
  expect_error(read_cells(directory, data.frame(drug = "MEKi", dose = 1:2)), "several samples")
})

test_that("a plate map may be transposed or out of order, but loses no well", {
  directory <- write_wells(c("A1", "A2", "B1", "B2"))
  read_map <- function(...) get_labels(read_quietly(directory, text_file(c(...))))
  transposed <- c(",A,B", "1,DMSO,AKTi", "2,MEKi,RAFi")
  expect_identical(read_map(transposed), drugs)
  expect_identical(get_labels(read_quietly(directory, read.csv(text = transposed))), drugs)
  expect_identical(read_map(",2,1", "B,RAFi,AKTi", "A,MEKi,DMSO"), drugs)
  expect_error(read_map(",1,2", "A,DMSO,MEKi", "a,AKTi,RAFi"), "well \"A01\" twice")
  expect_error(read_map(",1,2,2", "A,DMSO,MEKi,AKTi"), "well \"A02\" twice")
  expect_error(read_map(",1,2", "A,DMSO,MEKi", ",x,y", "B,AKTi,RAFi"), "before \"B\"")
  expect_error(read_map(",1,2,III,4", "A,DMSO,MEKi,AKTi,RAFi"), "before \"4\"")
  expect_error(
    read_map("drug,1,2", "A,DMSO,MEKi", "B,,", "dose,1,2", "A,0,1", "B,0,0.5"),
    "dose 0.5 for \"B2\", but no \"drug\""
  )
})

test_that("a NUL byte truncates no line of a plate map", {
  directory <- write_wells(c("A1", "A2"))
  path <- text_file(c(",1,2", "A,DMSO,MEKi"))
  bytes <- readBin(path, "raw", 100)
  writeBin(append(bytes, as.raw(0), 11), path)
  expect_error(read_cells(directory, path), "Line 2 .* NUL byte")
  writeBin(c(bytes, raw(4)), path)
  expect_identical(get_labels(read_quietly(directory, path)), drugs[1:2])
})
