# The version of each stored result's layout. Raise one when its layout changes, keep reading the
# earlier ones, and run tools/fixtures-results.R.
result_formats <- c(
  pdabc_network = 3L, pdabc_subnetworks = 1L, pdabc_regions = 1L, pdabc_series = 1L
)

new_result <- function(parts, class, subclass = character()) {
  structure(c(list(format = result_formats[[class]]), parts), class = c(subclass, class))
}

check_result_format <- function(x, name, class) {
  if (!is.list(x) || !is_number(x[["format"]])) {
    abort("{.arg {name}} is damaged: it has no format version.")
  }
  if (x$format > result_formats[[class]]) {
    abort(
      "{.arg {name}} was made by a later version of {.pkg pdabc}, in format {x$format}.",
      "This version reads up to format {result_formats[[class]]}: update the package."
    )
  }
  invisible(x)
}
