# CRAN allows two threads.
many_threads <- function(n) if (identical(Sys.getenv("NOT_CRAN"), "true")) n else 2

# A path among the public data sets, which the package does not ship. The test is skipped without
# them.
public_data <- function(...) {
  folder <- Sys.getenv("PDABC_DATA_DIR", testthat::test_path("../../../shared/data"))
  testthat::skip_if_not(dir.exists(folder), "The public data sets are not at hand.")
  file.path(folder, ...)
}
