# Usage: Rscript tools/test.R [pattern]
#
# Runs the test files that match the pattern against the installed package. If PDABC_TALLY names a
# file, the numbers of tests passed and failed are added to it.
Sys.setenv(NOT_CRAN = "true")
pattern <- commandArgs(trailingOnly = TRUE)[1]
tests <- as.data.frame(testthat::test_dir(
  "tests/testthat",
  filter = if (!is.na(pattern)) pattern, package = "pdabc", load_package = "installed",
  reporter = "check", stop_on_failure = FALSE
))

failed <- tests$failed > 0 | tests$error
passed <- !failed & !tests$skipped
if (nzchar(Sys.getenv("PDABC_TALLY"))) {
  write(c(sum(passed), sum(failed)), Sys.getenv("PDABC_TALLY"), append = TRUE)
}
cat(sum(passed), "passed,", sum(failed), "failed\n")
quit(status = as.integer(any(failed) || !any(passed)))
