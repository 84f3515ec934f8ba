# raf -> mek -> erk and akt -> s6 in four donors, with an inhibitor of mek at five doses.
fit_donor_study <- function(...) {
  cells <- withr::with_seed(1, {
    cells <- expand.grid(cell = 1:150, dose = c(0, 10^(-2:2)), who = paste0("Patient", 1:4))
    cells$tube <- ifelse(cells$dose == 0, "control", "MEKi")
    noise <- function() stats::rnorm(nrow(cells))
    cells$raf <- noise()
    cells$mek <- cells$raf + noise() - 3 * cells$dose / (cells$dose + 1)
    cells$erk <- cells$mek + noise()
    cells$akt <- noise()
    cells$s6 <- cells$akt + noise()
    cells[-1]
  })
  targets <- data.frame(condition = "MEKi", target = "mek", effect = "inhibit")
  pdabc(cells, "tube", targets, dose = "dose", donor = "who", seed = 1, threads = 1, ...)
}

# The data in the report of `x`, as its scripts read them.
read_report_data <- function(x, ...) {
  path <- write_network(x, withr::local_tempfile(fileext = ".html"), ...)
  lines <- readLines(path, encoding = "UTF-8")
  jsonlite::parse_json(lines[grep("application/json", lines, fixed = TRUE) + 1], TRUE, FALSE)
}

# The cells of a table in such data, as a matrix with its headings.
get_table_cells <- function(table) {
  cells <- as.character(unlist(lapply(table$rows, `[[`, "cells")))
  matrix(cells, ncol = length(table$columns), byrow = TRUE, dimnames = list(NULL, table$columns))
}

get_field <- function(records, name) unlist(lapply(records, `[[`, name))
