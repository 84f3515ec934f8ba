# Lints all R code. lintr looks for functions in the installed package and on the search path, so
# what tests and benchmarks share is attached first.
library(testthat)
shared <- new.env(parent = asNamespace("pdabc"))
for (file in c(Sys.glob("tests/testthat/helper-*.R"), "inst/benchmarks/harness.R")) {
  sys.source(file, shared)
}
attach(shared, warn.conflicts = FALSE)

folders <- c("R", "tests", "inst", "tools", "data-raw", "vignettes")
files <- list.files(folders, "[.](R|Rmd)$", recursive = TRUE, full.names = TRUE)
lints <- Filter(length, lapply(setdiff(files, "R/RcppExports.R"), lintr::lint))
invisible(lapply(lints, print))

# The files of a package, like its test helpers, share one environment, in which a second definition
# silently replaces the first.
defined_twice <- function(files) {
  defined <- lapply(setNames(nm = files), function(file) {
    assignments <- Filter(function(code) inherits(code, c("<-", "=")), as.list(parse(file)))
    as.character(Filter(Negate(is.call), lapply(assignments, `[[`, 2)))
  })
  places <- split(rep(files, lengths(defined)), unlist(defined))
  places <- places[lengths(places) > 1]
  sprintf("%s is defined more than once: %s", names(places), vapply(places, toString, ""))
}
twins <- defined_twice(Sys.glob(c("R/*.R", "tests/testthat/helper-*.R")))
writeLines(twins)
quit(status = as.integer(length(lints) + length(twins) > 0))
