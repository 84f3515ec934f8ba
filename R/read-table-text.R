# Delimited text, perhaps gzipped. fread() parses it, once told where the header is.

# How many fields show whether decimals have a point or a comma.
decimal_fields <- 300

read_delimited <- function(path, expected, typed_by_hand, is_label, threads) {
  source <- local_unzipped(path)
  top <- preview_text(path)
  top$filled <- count_filled(top$rows)
  header <- find_header(top$rows, expected, path, top$filled)
  if (has_two_header_rows(top$rows, header)) {
    header <- header + 1
    top$rows[[header]] <- paste(top$rows[[header - 1]], top$rows[[header]], sep = "_")
  }
  below <- seq_along(top$rows) > header
  body <- below & top$filled > 0
  # fread() would skip an odd row near the top without a word.
  widths <- lengths(top$rows)
  usual <- which.max(tabulate(widths[body]))
  odd <- which(body & widths != usual & !typed_by_hand)[1]
  if (!is.na(odd)) {
    abort("Line {top$line[odd]} of {.file {path}} has {widths[odd]} field{?s}, not {usual}.")
  }
  # Between commas, only quoted numbers can have a decimal comma, so most files skip this.
  delayedAssign("decimal", decimal_below(source, top$sep, top$line[header + 1] - 1))
  names <- top$rows[[header]]
  # write.table() leaves the header one field short, above its row names.
  shifted <- usual > length(names) && all(vapply(top$rows[body], function(x) nzchar(x[usual]), NA))
  labels <- which(is_label(names)) + shifted
  labels <- labels[labels <= max(widths[body], 0)]
  table <- reading(path, data.table::fread(
    file = source, sep = top$sep, dec = if (top$sep == ",") "." else c(decimal, ".")[1],
    skip = c(top$line[body], top$line[header])[1] - 1, header = !any(body),
    fill = typed_by_hand || any(below & !body & top$written), na.strings = c("", "NA"),
    blank.lines.skip = TRUE, keepLeadingZeros = TRUE, integer64 = "double", encoding = "UTF-8",
    colClasses = list(character = labels), data.table = FALSE, nThread = threads,
    showProgress = FALSE
  ))
  has_text <- !all(which(vapply(table, is.character, NA)) %in% labels)
  structure(name_fields(table, names, path), decimal = if (has_text) decimal, doubles_quotes = TRUE)
}

# CellProfiler writes each column's object above its measurement.
has_two_header_rows <- function(rows, header) {
  upper <- rows[[header]]
  lower <- if (header < length(rows)) rows[[header + 1]]
  anyDuplicated(upper) > 0 && length(lower) == length(upper) && all(
    nzchar(c(upper, lower)), !looks_numeric(lower), !duplicated(paste(upper, lower)),
    any(looks_numeric(unlist(rows[header + 2])))
  )
}

decimal_below <- function(source, sep, skip) {
  fields <- scan_fields(source, sep = if (sep == " ") "" else sep, skip = skip, n = decimal_fields)
  decimal_mark(fields[validUTF8(fields)])
}

scan_fields <- function(...) {
  suppressWarnings(scan(
    ...,
    what = "", quote = "\"", na.strings = NULL, strip.white = TRUE, blank.lines.skip = FALSE,
    quiet = TRUE, encoding = "UTF-8"
  ))
}

# The path of a file's text, which lasts as long as the caller. R's gzip reader ends quietly where a
# file was cut. The last four bytes of a whole file state a size that its text must reach.
local_unzipped <- function(path, frame = parent.frame()) {
  if (!matches_name(path, "[.]gz$")) {
    return(path)
  }
  target <- withr::local_tempfile(.local_envir = frame)
  zipped <- withr::local_connection(reading(path, gzfile(path, "rb")))
  text <- withr::local_connection(file(target, "wb"))
  size <- 0
  while (length(chunk <- reading(path, readBin(zipped, "raw", 2^22))) > 0) {
    reading(path, writeBin(chunk, text))
    size <- size + length(chunk)
    check_file_size(size, max_file_bytes, path)
    if (size > max(2^28, 500 * file.size(path))) {
      abort("{.file {path}} unzips to over 500 times its size, which no table of cells does.")
    }
  }
  stored <- withr::local_connection(file(path, "rb", raw = TRUE))
  seek(stored, max(file.size(path) - 4, 0))
  if (sum(as.integer(readBin(stored, "raw", 4)) * 256^(0:3)) > size) {
    abort("{.file {path}} is cut short, or is not gzipped.")
  }
  target
}

# The header and the rows may differ by trailing separators, or by write.table()'s row names.
name_fields <- function(table, names, path) {
  filled <- Position(function(column) !all(is.na(column)), table, right = TRUE, nomatch = 0)
  has_row_names <- filled == length(names) + 1 && !is.double(table[[1]]) &&
    !anyDuplicated(table[[1]]) && !anyNA(table[[filled]])
  names <- c(if (has_row_names) "", names)
  if (filled > length(names)) {
    abort(
      "The header of {.file {path}} has {length(names)} fields, but rows have {filled}.",
      "Put quotes around any value that holds the separator."
    )
  }
  absent <- rep(list(rep(NA, nrow(table))), length(names) - filled)
  new_table(stats::setNames(c(.subset(table, seq_len(filled)), absent), names))
}

# The first lines of a text file as `rows` of fields, with the `line` of each and their separator.
preview_text <- function(path, most = preview_rows, bytes = 2^14) {
  lines <- reading(path, first_lines(path, most, bytes))
  check_utf8(lines, path)
  check_no_embedded_nul(path, bytes)
  lines <- sub("^\ufeff", "", lines, perl = TRUE)
  # Excel's hint at the separator, and comments above the table.
  lines[cumprod(grepl("^(sep=.$|#( |$)|\\s*$)", lines, perl = TRUE)) == 1] <- ""
  # Harmony describes the plate above a line that starts the table.
  lines[seq_len(match(TRUE, grepl("^\\[Data\\]\\s*$", lines, perl = TRUE), 0))] <- ""
  sep <- reading(path, find_separator(lines))
  # A quoted field may hold line breaks. Its record is counted at the last line.
  widths <- count_fields(lines, sep)[seq_along(lines)]
  ends <- which(!is.na(widths))
  fields <- scan_fields(text = lines, sep = sep)
  record <- rep(ends, pmax(widths[ends], 1))
  list(
    rows = unname(split(fields[seq_along(record)], record)), line = c(0, ends) + 1,
    sep = if (nzchar(sep)) sep else " ", written = widths[ends] > 0
  )
}

# readLines() truncates a line at a NUL. Padding at the end of the first `byte_count` loses nothing.
check_no_embedded_nul <- function(path, byte_count) {
  connection <- withr::local_connection(gzfile(path, "rb"))
  bytes <- reading(path, readBin(connection, "raw", byte_count))
  index <- grepRaw(as.raw(0), bytes, fixed = TRUE)
  if (length(index) > 0 && any(bytes[-seq_len(index)] != 0)) {
    abort(
      "Line {sum(bytes[seq_len(index)] == 10) + 1} of {.file {path}} has a NUL byte.",
      "The file is corrupt or is not UTF-8 text. Save it again as \"CSV UTF-8\"."
    )
  }
}

# From `least` to `most` lines: a few of a wide table say enough.
first_lines <- function(path, most, bytes, least = 20) {
  text <- file(path, "r")
  on.exit(close(text))
  lines <- readLines(text, least, warn = FALSE, encoding = "UTF-8")
  if (sum(nchar(lines, "bytes")) < bytes) {
    lines <- c(lines, readLines(text, most - least, warn = FALSE, encoding = "UTF-8"))
  }
  lines[cumsum(nchar(lines, "bytes")) < bytes | seq_along(lines) <= least]
}

count_fields <- function(lines, sep) {
  text <- textConnection(lines, encoding = "bytes")
  on.exit(close(text))
  utils::count.fields(text, sep, "\"", blank.lines.skip = FALSE, comment.char = "")
}

# The separator that splits most lines into the same number of fields. Spaces, which scan()
# calls "", are the last resort.
find_separator <- function(lines) {
  agreeing <- function(sep) max(tabulate(c(0, count_fields(lines, sep) - 1)))
  marks <- Filter(function(sep) any(grepl(sep, lines, fixed = TRUE)), c("\t", ";", ",", "|"))
  if (length(marks) == 1 && all(grepl(marks, lines, fixed = TRUE))) {
    return(marks)
  }
  counts <- vapply(marks, agreeing, 0)
  records <- sum(nzchar(lines))
  # write.table() leaves the header a field short.
  is_spaced <- all(counts <= records / 3) && !1 %in% count_fields(lines, "") &&
    agreeing("") >= records - (records > 2)
  if (is_spaced) "" else c(marks[which.max(counts)], ",")[1]
}
