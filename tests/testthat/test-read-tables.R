clean <- c("condition,erk,mek", "rest,1234.5,-0.25", "rest,7,2", "PMA high,0.125,3")
expected <- data.frame(
  condition = factor(c("rest", "rest", "PMA high"), c("rest", "PMA high")),
  erk = c(1234.5, 7, 0.125), mek = c(-0.25, 2, 3)
)
read_lines <- function(...) plain(read_quietly(text_file(...)))

test_that("a table gives the same cells however it was saved", {
  saved <- list(
    clean, chartr(",", "\t", clean), chartr(",", "|", clean), chartr(",.", ";,", clean),
    chartr(",.", "\t,", clean), c("sep=;", chartr(",", ";", clean)), gsub(",", " , ", clean),
    c("Export of 3 May", "", clean), c("Export,,", ",,", clean), c("Run:,12", clean),
    c("# a, b, c", clean), paste0(clean, ","), c(clean[1], paste0(clean[-1], ",")),
    paste0(",", clean), c(clean[1:2], "", ",,", "  ", clean[3:4], ",,"),
    c(paste0("\ufeff", clean[1]), clean[-1]), paste0("\"", gsub(",", "\",\"", clean), "\""),
    sub("1234.5", "\"1,234.5\"", clean), sub("1234,5", "1.234,5", chartr(",.", ";,", clean)),
    sub("-0.25", "(0.25)", clean), sub("-", "\u2212", clean), sub("condition", "Condition", clean),
    c(clean, "Mean,413.875,1.58", "SD,710,1.6")
  )
  for (lines in saved) {
    expect_equal(read_lines(lines), expected, info = paste(lines, collapse = "\n"))
  }
  expect_equal(read_lines(clean, eol = "\r\n"), expected)
  expect_equal(read_lines(clean, eol = "\r"), expected)
  expect_equal(read_lines(c("erk mek", "1.5 2", "3 4"), ".txt")$mek, c(2, 4))
})

test_that("words for a missing number are missing, and codes stay text", {
  cells <- read_lines(c("id,erk", "007,N/A", "010,2.5", "011,#DIV/0!"))
  expect_identical(cells$erk, c(NA, 2.5, NA))
  expect_identical(read_lines(c(",type,erk", "1,T,NA", "2,B,3"))$erk, c(NA, 3L))
  expect_identical(cells$id, c("007", "010", "011"))
})

test_that("labels keep their spelling, in tables and in sample sheets", {
  cells <- read_lines(c("donor,well,plate,erk", "1.1,1E2,1,0.5", "1.10,10E1,2,1.5"))
  expect_identical(cells[2:4], data.frame(
    donor = c("1.1", "1.10"), well = c("1E2", "10E1"), plate = 1:2
  ))
  named <- read_lines(c("\"donor\" \"erk\"", "\"r1\" 1.1 0.5", "\"r2\" 1.10 1.5"))
  expect_identical(named$donor, c("1.1", "1.10"))
  tubes <- c(text_file(c("donor,erk", "1.1,0.5")), text_file(c("donor,erk", "1.10,0.5")))
  expect_identical(read_quietly(tubes)$donor, c("1.1", "1.10"))

  tubes <- replicate(2, text_file(c("erk", "0.5")))
  sheet <- function(...) text_file(c("file,condition,clone", paste0(tubes, ",", c(...))))
  cells <- read_quietly(tubes, sheet("none,1.1", "10,1.10"))
  expect_identical(levels(cells$condition), c("none", "10"))
  expect_identical(levels(cells$clone), c("1.1", "1.10"))
  expect_error(read_cells(tubes, text_file("file,condition")), "sample sheet.*no rows")
})

test_that("a dose of none is a dose, and None among measurements is missing", {
  doses <- rep(c("none", "10", "100"), each = 10)
  path <- text_file(c("amount,erk", paste(doses, c("None", 2:30), sep = ",")))
  expect_identical(read_quietly(path)$amount, doses)
  expect_equal(read_quietly(path)$erk, c(NA, 2:30))
  path <- text_file(c("amount,erk", "DMSO,1", "none,1", paste0(1:9, ",2")))
  cells <- read_quietly(path, condition = "amount")
  expect_identical(levels(cells$condition), c("DMSO", "none", 1:9))
})

test_that("a table that cannot be read in one way is refused with the cause", {
  long <- c("erk,mek", paste0(1:500, ".5,", 1:500))
  expect_error(read_lines(replace(long, 300, "oops,1")), "\"erk\".*row 299.*\"oops\"")
  expect_error(read_lines(replace(long, 3, "1")), "Line 3 .* 1 field, not 2")
  expect_error(read_lines(replace(long, 300, "1,2,3")), "Cannot read.*line 300")
  expect_error(read_lines(c(long, "7")), "Cannot read")
  expect_error(read_lines(c("erk\tmek", "1,234\t1", "2,500\t2")), "\"1,234\".*or thousands")
  expect_error(read_lines(long[-1]), "must name the columns")
  expect_error(read_lines(c("erk,erk", "1,2")), "duplicate columns named \"erk\"")
  expect_error(read_lines(""), "is empty")
})

test_that("Excel's other encodings are refused with the remedy", {
  path <- tempfile(fileext = ".csv")
  for (encoding in c("latin1", "UTF-16LE")) {
    text <- paste0(if (encoding != "latin1") "\ufeff", "a,b\r\n1,\u00e9\r\n")
    writeBin(iconv(text, "UTF-8", encoding, toRaw = TRUE)[[1]], path)
    expect_error(read_cells(path), "not UTF-8.*Save it as \"CSV UTF-8\"")
  }
})

test_that("infinity written as text does not turn a marker into labels", {
  expect_error(check_no_stray_text(data.frame(erk = c(1:9, "inf")), "a.xlsx"), "erk.*row 10")
})

test_that("a file past the limit on size is refused unread", {
  # Elsewhere a file with a hole in it may fill the disk.
  skip_on_os(c("windows", "mac", "solaris"))
  skip_on_cran()
  for (extension in c(".csv", ".fcs")) {
    path <- withr::local_tempfile(pattern = "vast", fileext = extension)
    withr::with_connection(list(out = file(path, "wb")), {
      seek(out, max_file_bytes, rw = "write")
      writeBin(raw(1), out)
    })
    expect_error(read_cells(path), "vast.*more than 16 GB")
  }
})

test_that("a gzipped table that is cut short is refused", {
  path <- tempfile("cut", fileext = ".csv.gz")
  write.csv(data.frame(erk = sqrt(1:5000), mek = log(1:5000)), gzfile(path), row.names = FALSE)
  bytes <- readBin(path, "raw", 1e6)
  for (share in c(0.5, 0.7, 0.9)) {
    writeBin(bytes[seq_len(share * length(bytes))], path)
    expect_error(read_cells(path), "cut.*csv.gz", class = "pdabc_error")
  }
})

test_that("row numbers, event numbers and time do not become markers", {
  table <- data.frame(
    "Event #" = 1:12, Time = 1:12 / 2, "SSC-A" = 3, erk = sqrt(1:12),
    check.names = FALSE
  )
  path <- tempfile(fileext = ".csv")
  write.csv(table, path)
  for (x in list(read_quietly(path), read.csv(path))) {
    input <- as_cell_table(x)
    expect_identical(setdiff(names(input$table), c(input$annotations, "condition")), "erk")
    expect_identical(input$channels$kind, c("number", "number", "time", "scatter", "stain"))
  }
})

test_that("small tables are found under a title, whatever their spelling", {
  wanted <- data.frame(condition = c("u0126", "ly, 10 uM"), target = c("mek", NA))
  read <- function(x) as_table(x, "targets", c("condition", "target"), "effect")
  typed <- c(
    "Targets;June;2024", "Note; CONDITION ;Target ", "\"two", "lines\";u0126; mek", ";;",
    "x;ly, 10 uM"
  )
  expect_identical(read(text_file(typed)), wanted)
  expect_identical(
    read(data.frame(Target = c("mek\u00a0", "", NA), Condition = c("u0126", "ly, 10 uM", " "))),
    wanted
  )
  expect_identical(nrow(read(text_file("condition,target"))), 0L)
  expect_error(read(wanted[1]), "`targets` needs the column \"target\"")
  expect_error(read(cbind(wanted, Target = 1)), "more than one column")
  expect_error(read(3), "`targets` must be a data frame")
})

test_that("workbooks are read under a title, and no sheet is passed over", {
  skip_if_not_installed("readxl")
  for (name in c("datasets.xls", "datasets.xlsx")) {
    path <- readxl::readxl_example(name)
    expect_error(read_cells(path), "sheets.*\"mtcars\"")
    expect_equal(plain(read_quietly(path, sheet = "mtcars"))[-1], mtcars, ignore_attr = TRUE)
    expect_equal(as_table(path, "x", c("MPG", "cyl"))$MPG, mtcars$mpg)
  }
  titled <- read_table_file(readxl::readxl_example("deaths.xlsx"), c("name", "age"), sheet = 1)
  expect_identical(names(titled)[1:3], c("Name", "Profession", "Age"))
  expect_error(read_cells(text_file("a,b", ".xlsx")), "Cannot read", class = "pdabc_error")
})

test_that("what lies below a table's first rows counts as much as they do", {
  rows <- paste(1:40, 2, 3, sep = ",")
  clean <- read_quietly(text_file(c("a,b,c", rows)))
  for (empty in c(",", "  ", ",,")) {
    gapped <- read_quietly(text_file(append(c("a,b,c", rows), empty, 30)))
    expect_identical(plain(gapped)[-1], plain(clean)[-1])
  }
  odd <- text_file(append(c("a,b,c", rows), "1,2", 30))
  expect_error(read_quietly(odd), "Line 31 .* has 2 fields, not 3")
  titled <- text_file(c(sprintf("key%d: text", 1:12), "a, b", paste0(1:80, ", 0.5")))
  expect_equal(read_quietly(titled)$a, 1:80)
  # Only the 25th row shows that the points are between thousands.
  late <- text_file(c("a;b", rep("1.200;7", 24), "3,5;8"))
  expect_equal(read_quietly(late)$a, c(rep(1200, 24), 3.5))
})
