# Records how many cells bnlearn puts in each level. Run it from the top folder, in an R with
# bnlearn.
source("tests/testthat/helper-discretize.R")

cases <- data.frame(
  method = c(rep("hartemink", 7), "quantile", "interval"),
  cells = c(2000, 1200, 700, 300, 80, 40, 900, 500, 500),
  markers = c(6, 11, 3, 5, 8, 6, 2, 4, 4),
  levels = c(3, 3, 5, 2, 3, 3, 4, 4, 2),
  initial_bins = c(60, 60, NA, NA, NA, NA, 25, NA, NA)
)

level_sizes <- function(method, cells, markers, levels, initial_bins) {
  arguments <- list(hartemink_cells(cells, markers), method, breaks = levels)
  if (!is.na(initial_bins)) arguments$ibreaks <- initial_bins
  paste(unlist(lapply(do.call(bnlearn::discretize, arguments), table)), collapse = " ")
}

cases$sizes <- do.call(mapply, c(level_sizes, cases))
cases$bnlearn <- format(packageVersion("bnlearn"))
write.csv(cases, "tests/testthat/fixtures/discretize-bnlearn.csv", row.names = FALSE)
