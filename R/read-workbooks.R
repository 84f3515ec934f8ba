# Excel workbooks.

# The sheets' numbers, by name. Given a sheet's name, readxl would list the sheets again.
list_workbook_sheets <- function(path) {
  check_installed("readxl", "read workbooks")
  check_file_size(workbook_bytes(path), max_workbook_bytes, path)
  sheets <- reading(path, readxl::excel_sheets(path))
  stats::setNames(seq_along(sheets), sheets)
}

# The first `row_count` rows of each sheet as text, with no header.
read_workbook_cells <- function(path, row_count) {
  lapply(list_workbook_sheets(path), function(sheet) {
    reading(path, readxl::read_excel(
      path, sheet,
      col_names = FALSE, col_types = "text", n_max = row_count, progress = FALSE,
      .name_repair = identity
    ))
  })
}

read_workbook <- function(path, expected, sheet) {
  sheets <- list_workbook_sheets(path)
  if (is.numeric(sheet)) {
    sheets <- sheets[check_count(sheet, "sheet", max = length(sheets))]
  } else if (!is.null(sheet)) {
    sheets <- sheets[check_known(sheet, names(sheets), "sheet", paste("sheet in", basename(path)))]
  }
  read <- function(sheet, first_row) {
    reading(path, readxl::read_excel(
      path, sheet,
      range = readxl::cell_rows(c(first_row, NA)), na = c("", "NA"), guess_max = 2^20,
      progress = FALSE, .name_repair = identity
    ))
  }
  tables <- Filter(length, lapply(sheets, read, first_row = 1))
  tops <- lapply(tables, function(table) {
    cells <- lapply(table, function(column) as.character(utils::head(column, preview_rows)))
    asplit(rbind(names(table), do.call(cbind, unname(cells))), 1)
  })
  named <- vapply(tops, function(rows) max(count_expected(rows, expected)), 0)
  chosen <- names(tables)[named == max(named, 0)]
  # A sheet of notes is no rival to a sheet of numbers.
  if (length(chosen) > 1) {
    numeric <- vapply(tops[chosen], function(rows) {
      sum(vapply(rows, function(row) sum(looks_numeric(row)) > 1, NA)) > 1
    }, NA)
    chosen <- chosen[numeric | !any(numeric)]
  }
  if (length(chosen) > 1) {
    abort(
      "{.file {path}} has tables on the sheets {.val {chosen}}.",
      "Keep one of them, or choose it with {.arg sheet} in {.fn read_cells}."
    )
  }
  header <- find_header(if (length(chosen) == 1) tops[[chosen]], expected, path)
  table <- if (header == 1) tables[[chosen]] else read(sheets[[chosen]], header)
  text <- lapply(Filter(is.character, table), utils::head, preview_rows)
  structure(table, decimal = decimal_mark(as.character(unlist(text))))
}

# An xlsx file is a zip archive, and is unzipped in memory.
workbook_bytes <- function(path) {
  if (matches_name(path, "[.]xls$")) {
    return(file.size(path))
  }
  sum(reading(path, utils::unzip(path, list = TRUE))$Length)
}
