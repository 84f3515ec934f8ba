events <- cbind(A = c(1, 250, 37), B = c(0, 17, 255), C = c(9, 8, 7))
values_of <- function(...) as.matrix(plain(read_quietly(...))[-1])

test_that("every stored type comes back, in both byte orders", {
  withr::local_seed(1)
  for (endian in c("little", "big")) {
    for (type in c("F", "D")) {
      expect_equal(values_of(write_fcs(events / 8, type = type, endian = endian)), events / 8)
    }
    for (trial in 1:10) {
      bits <- 8 * sample(6, 3, replace = TRUE)
      stored <- floor(matrix(runif(60), 20, dimnames = dimnames(events)) * rep(2^bits, each = 20))
      path <- write_fcs(stored, type = "I", bits = bits, endian = endian)
      expect_identical(values_of(path), stored)
    }
  }
})

test_that("a file of many blocks is the same on any number of threads", {
  stored <- matrix(seq_len(1.5e6) + 0, ncol = 3, dimnames = dimnames(events))
  path <- write_fcs(stored)
  expect_true(identical(values_of(path, threads = 1), stored))
  expect_true(identical(values_of(path, threads = many_threads(3)), stored))
})

test_that("values above the range and below zero are not clipped", {
  stored <- cbind(A = c(-512.5, 3, 1e6), B = c(1, 2, 4096))
  path <- write_fcs(stored)
  expect_identical(values_of(path), stored)
  expect_equal(values_of(path, cofactor = 150), asinh(stored / 150))
  expect_error(read_cells(path, transform = "log"), "\"A\" has 1 zero or negative value.*arcsinh")
})

test_that("integers are masked, made linear and divided by their gain", {
  stored <- cbind(A = c(0, 512, 1024 + 256), B = c(0, 512, 768), C = c(8, 16, 100), Time = 1:3)
  path <- write_fcs(stored, type = "I", bits = 16, keywords = c(
    "$P1R" = 1024, "$P1E" = "4,0", "$P1G" = 3, "$P2R" = 1024, "$P2E" = "4.0, 0.1", "$P3G" = 8,
    "$P4G" = 0.01
  ))
  expect_equal(
    values_of(path),
    cbind(A = c(1, 100, 10), B = c(0.1, 10, 100), C = c(1, 2, 12.5), Time = 1:3)
  )
  stored[3, 1] <- 256
  expect_equal(values_of(path, raw = TRUE), stored)
})

test_that("the stored spillover is undone, in the order that it names the channels", {
  spillover <- rbind(c(1, 0.25), c(0.125, 1))
  measured <- events
  measured[, c("C", "A")] <- events[, c("C", "A")] %*% spillover
  for (keyword in c("$SPILLOVER", "SPILL")) {
    path <- write_fcs(measured, keywords = setNames("2,C,A,1,0.25,0.125,1", keyword))
    expect_equal(values_of(path), events)
    expect_equal(values_of(path, compensate = FALSE), measured)
    expect_equal(values_of(path, raw = TRUE), measured)
  }
  spilling <- function(text) write_fcs(events, keywords = c(SPILL = text))
  expect_error(read_cells(spilling("2,A,Z,1,0.1,0,1")), "absent channel Z.*compensate = FALSE")
  expect_error(read_cells(spilling("2,A,B,1,1,1,1")), "no inverse")
  expect_error(read_cells(spilling("2,A,B,1,0")), "number of entries")
})

test_that("channels that were exported as compensated are not compensated again", {
  colnames(events) <- paste0("Comp-", colnames(events))
  for (text in c("2,A,B,1,0.2,0,1", "2,Comp-A,Comp-B,1,0.2,0,1", "2,1,2,1,0.2,0,1")) {
    path <- write_fcs(events, keywords = c(SPILL = text))
    expect_equal(values_of(path, compensate = TRUE), events)
  }
  colnames(events)[2] <- "B"
  path <- write_fcs(events, keywords = c(SPILL = "2,Comp-A,B,1,0.2,0,1"))
  expect_error(read_cells(path), "compensated channels beside others.*compensate = FALSE")
})

test_that("a file that may be compensated already is read only once the user has said", {
  measured <- events
  measured[, "B"] <- events[, "B"] + 0.25 * events[, "A"]
  marks <- list(
    c(transformation = "custom"), c("flowCore_$P1Rmax" = 1024), c("$ORIGINALITY" = "DataModified")
  )
  write <- function(mark = NULL, spill = "2,A,B,1,0.25,0,1", ...) {
    write_fcs(measured, keywords = c(mark, SPILL = spill), ...)
  }
  for (path in c(lapply(marks, write), write(version = "2.0"))) {
    expect_error(read_cells(path), "tube.*compensate = FALSE.*compensate = TRUE")
    expect_equal(values_of(path, compensate = FALSE), measured)
    expect_equal(values_of(path, compensate = TRUE), events)
  }
  expect_equal(values_of(write(marks[[1]], "2,A,B,1,0,0,1")), measured)
})

test_that("a spillover matrix is read as each instrument spells it", {
  measured <- events
  measured[, "C"] <- events[, "C"] + 0.25 * events[, "B"]
  colnames(measured)[2] <- "B 530/30"
  read <- function(text) {
    unname(values_of(write_fcs(measured, keywords = c("$SPILLOVER" = text, "$P3S" = "erk"))))
  }
  spellings <- c(
    "2,2,3,1.000,0.250,0.000,1.000", "2,2,3,1,000,0,250,0,000,1,000", "2,B 530_30,C,1,0.25,0,1",
    "3,1,2,3,1,0,0,0,1,0.25,0,0,1", "2, B 530/30, C, 1, 2.5E-1, 0, 1,"
  )
  for (text in spellings) {
    expect_equal(read(text), unname(events), info = text)
  }
  for (text in c("2,A,C", "0", "2,A,C,0,0,0,0")) {
    expect_equal(read(text), unname(measured), info = text)
  }
  expect_error(read("2,2,3,1,0,25,0,1"), "number of entries.*compensate = FALSE")
  expect_error(read("2,2,4,1,0.25,0,1"), "absent channel")
})

test_that("wrong offsets give the right values if one reading fits, and an error otherwise", {
  zero <- function(span) c(0, 0)
  readable <- list(
    list(header = zero), list(text = zero), list(header = function(span) c(span[1], 99999999)),
    list(header = function(span) span + 0:1, text = function(span) span + 0:1),
    list(header = function(span) span - c(100, 0)), list(text = function(span) span + c(8, 0)),
    list(version = "2.0", keywords = c("$TOT" = NA, "$BEGINDATA" = NA, "$ENDDATA" = NA))
  )
  for (quirk in readable) {
    expect_identical(values_of(do.call(write_fcs, c(list(events), quirk))), events)
  }
  early <- function(span) span - 4
  expect_error(read_cells(write_fcs(events, header = early)), "tube.*4092.*4096.*`offsets = ")
  expect_identical(values_of(write_fcs(events, header = early), offsets = "keywords"), events)
  expect_identical(values_of(write_fcs(events, text = early), offsets = "header"), events)
  expect_error(read_cells(write_fcs(events, header = zero, text = zero)), "tube.*offsets")
  expect_error(read_cells(write_fcs(events, keywords = c("$TOT" = 2))), "tube.*offsets")
})

test_that("keywords may hold the delimiter, be empty, and come in any case", {
  for (delimiter in c("/", "\\", "|", "\f")) {
    marker <- paste0("p44", delimiter, "42 \u03b1")
    keywords <- c("$P1S" = marker, "$P2S" = "", "$p3s" = paste0("x", delimiter, "y"))
    path <- write_fcs(events, keywords = keywords, delimiter = delimiter)
    expect_identical(colnames(values_of(path)), c(marker, "B", keywords[[3]]))
  }
  path <- write_fcs(events, keywords = c("$FIL" = "a_b", "$P1S" = "erk"))
  bytes <- readBin(path, "raw", 1e4)
  bytes[grepRaw("a_b", bytes) + 1] <- charToRaw("/")
  writeBin(bytes, path)
  expect_error(read_cells(path), "tube.*delimiter")
})

test_that("a file cut short or with absurd sizes is refused by name", {
  bytes <- readBin(write_fcs(events), "raw", 1e4)
  path <- tempfile("short", fileext = ".fcs")
  for (size in c(0, 20, 58, 100, 4096, length(bytes) - 1)) {
    writeBin(bytes[seq_len(size)], path)
    expect_error(read_cells(path), "short.*fcs", class = "pdabc_error")
  }
  absurd <- list(
    c("$TOT" = "1e15"), c("$TOT" = "-1"), c("$PAR" = "2000000000"), c("$P1B" = "4000000000"),
    c("$BEGINSTEXT" = "60", "$ENDSTEXT" = "9000000000"), c("$BYTEORD" = "3,4,1,2"),
    c("$TOT" = "2000000000", "$ENDDATA" = "24000004095"), c("$MODE" = "U"), c("$DATATYPE" = "A")
  )
  for (keywords in absurd) {
    expect_error(read_cells(write_fcs(events, keywords = keywords)), "tube", class = "pdabc_error")
  }
})

test_that("damaged headers give a table or an error that names the file", {
  withr::local_seed(2)
  keywords <- c(SPILL = "2,A,B,1,0.1,0,1", "$P1S" = "erk", "$P2E" = "4,1", "$P3G" = "2")
  keywords <- c(keywords, "$P2S" = "172Yb_pS6", "$P3TYPE" = "Time", "$P3S" = "Comp-PE-A")
  seeds <- lapply(c("I", "F"), function(type) {
    readBin(write_fcs(events, keywords = keywords, type = type), "raw", 1e4)
  })
  path <- tempfile("fuzz", fileext = ".fcs")
  outcomes <- replicate(as.integer(Sys.getenv("PDABC_FUZZ_RUNS", "300")), {
    bytes <- seeds[[sample(2, 1)]]
    at <- sample(440, sample(3, 1))
    pool <- if (runif(1) < 0.7) charToRaw("0123456789/,-.e $") else as.raw(0:255)
    bytes[at] <- sample(pool, length(at))
    writeBin(bytes, path)
    tryCatch(
      if (is.data.frame(read_quietly(path))) "read",
      pdabc_error = function(e) if (grepl("fuzz", e$message)) "refused" else e$message
    )
  })
  expect_setequal(unique(outcomes), c("read", "refused"))
})

test_that("instruments' files give the values that other readers give", {
  folder <- public_data("fcs")
  expected <- read.csv(file.path(folder, "expected_channels.csv"))
  for (file in split(expected, expected$file)) {
    path <- file.path(folder, file$file[1])
    found <- apply(values_of(path, raw = TRUE), 2, function(x) {
      c(x[1], x[length(x)], mean(x), range(x))
    })
    wanted <- as.matrix(file[c("first", "last", "mean", "min", "max")])
    expect_lt(max(abs(t(found) - wanted) / (1 + abs(wanted))), 1e-9)
    expect_true(all(is.finite(values_of(path))))
  }
})

test_that("keywords come back as they were joined, whatever the delimiter", {
  withr::local_seed(1)
  word <- function(pool) paste(sample(pool, sample(6, 1), replace = TRUE), collapse = "")
  for (trial in 1:100) {
    mark <- sample(c("/", "|", "\\", "\f"), 1)
    keys <- unique(replicate(5, word(c("$", "p", "N", "1"))))
    values <- paste0("v", replicate(length(keys), word(c("a", " ", "\u00b5", "/", "|", mark))), "z")
    doubled <- gsub(mark, strrep(mark, 2), values, fixed = TRUE)
    text <- paste0(mark, paste0(keys, mark, doubled, mark, collapse = ""))
    expect_identical(split_keywords(charToRaw(enc2utf8(text))), setNames(values, toupper(keys)))
  }
})

dye_events <- cbind("FITC-A" = c(100, 200, 400), "PE-A" = c(80, 40, 20))

test_that("a gain that flowCore has divided out is not applied again", {
  read_first <- \(...) read_quietly(write_fcs(dye_events, keywords = c("$P1G" = 8, ...)))[[2]]
  expect_equal(read_first(transformation = "applied"), dye_events[, 1] / 8)
  expect_equal(read_first(flowCore_fcsPnGtransform = "linearize-with-PnG-scaling"), dye_events[, 1])
  expect_equal(read_first(transformation = "custom"), dye_events[, 1])
})

test_that("an identity matrix with a negligible entry is no spillover", {
  for (channels in c("FITC-A,PE-A", "UV1-A,UV2-A")) {
    keywords <- c("$SPILLOVER" = paste0("2,", channels, ",1,0,0.000001,1"), transformation = "x")
    cells <- read_quietly(write_fcs(dye_events, keywords = keywords))
    expect_equal(as.matrix(plain(cells)[-1]), dye_events)
  }
})

test_that("a supplemental TEXT segment need not start with the delimiter", {
  for (start in c("", "/")) {
    supplement <- charToRaw(paste0(start, "$SPILLOVER/2,FITC-A,PE-A,1,0.25,0,1/"))
    first <- 4096 + 4 * length(dye_events)
    span <- c("$BEGINSTEXT" = first, "$ENDSTEXT" = first + length(supplement) - 1)
    mixed <- dye_events + cbind(0, dye_events[, 1] / 4)
    path <- write_fcs(mixed, keywords = span)
    writeBin(c(readBin(path, "raw", first), supplement), path)
    expect_equal(read_quietly(path)$`PE-A`, dye_events[, 2])
  }
})
