# What `by` returns: a named list of fits. It has a class only because plot() would otherwise take
# it for coordinates.
new_network_list <- function(fits) structure(fits, class = c("pdabc_network_list", "list"))

is_network_list <- function(x) {
  is.list(x) && !inherits(x, "pdabc_network") && length(x) > 0 && is_named(x) &&
    all(vapply(x, inherits, NA, "pdabc_network"))
}

#' @export
`[.pdabc_network_list` <- function(x, ...) new_network_list(NextMethod())

#' @export
print.pdabc_network_list <- function(x, ...) {
  print(unclass(x), ...)
  invisible(x)
}

#' @rdname pdabc_network
#' @export
as.data.frame.pdabc_network_list <- function(x,
                                             row.names = NULL, # nolint: object_name_linter.
                                             optional = FALSE, ..., all = FALSE) {
  stack_groups(lapply(x, as.data.frame, all = all))
}

# One table from a named list of like ones, with their names in a first column.
stack_groups <- function(tables) {
  if (length(tables) == 0) {
    abort("The list holds no network.")
  }
  stacked <- stack_panels(unname(tables))
  group <- rep(names(tables), vapply(tables, nrow, 0L))
  structure(list2DF(c(list(group = group), stacked)), class = class(stacked))
}
