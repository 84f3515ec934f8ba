# A table from read_cells() remembers the roles of its columns through what is done to data frames.

# The `roles` are any of `condition`, `markers`, `annotations`, `notes`, `channels`, `clusterings`
# and the `design_roles`: see as_cell_table().
with_roles <- function(table, roles) {
  if (is.data.frame(table)) {
    attr(table, "roles") <- roles
    class(table) <- c("pdabc_cells", "data.frame")
  }
  table
}

#' @export
`[.pdabc_cells` <- function(x, ...) with_roles(NextMethod(), attr(x, "roles"))

#' @export
merge.pdabc_cells <- function(x, y, ...) {
  merged <- NextMethod()
  # A column that both tables have gets a suffix.
  renamed <- ifelse(names(x) %in% names(merged), names(x), paste0(names(x), ".x"))
  with_roles(merged, rename_roles(attr(x, "roles"), names(x), renamed))
}

#' @export
transform.pdabc_cells <- function(`_data`, ...) { # nolint: object_name_linter.
  changed <- NextMethod()
  # data.frame() has turned FSC-A into FSC.A.
  before <- match(names(changed), make.names(names(`_data`), unique = TRUE))
  names(changed)[!is.na(before)] <- names(`_data`)[stats::na.omit(before)]
  with_roles(changed, attr(`_data`, "roles"))
}

#' @export
cbind.pdabc_cells <- function(...) with_roles(cbind.data.frame(...), joint_roles(list(...)))

#' @export
rbind.pdabc_cells <- function(...) with_roles(rbind.data.frame(...), joint_roles(list(...)))

#' @export
`names<-.pdabc_cells` <- function(x, value) {
  renamed <- NextMethod()
  if (length(names(renamed)) == length(names(x))) {
    attr(renamed, "roles") <- rename_roles(attr(x, "roles"), names(x), names(renamed))
  }
  renamed
}

rename_roles <- function(roles, old, new) {
  rename <- function(names) if (length(names) > 0) c(new, names)[match(names, c(old, names))]
  for (role in c("condition", "markers", "annotations")) {
    roles[role] <- list(rename(roles[[role]]))
  }
  declared <- intersect(design_roles, names(roles))
  roles[declared] <- lapply(roles[declared], rename)
  if (NROW(roles$channels) > 0) {
    roles$channels$name <- rename(roles$channels$name)
  }
  roles
}

# The roles of several tables that are bound into one.
joint_roles <- function(tables) {
  all <- Filter(Negate(is.null), lapply(unname(tables), attr, "roles"))
  joint <- function(role) unique(unlist(lapply(all, `[[`, role)))
  channels <- lapply(all, `[[`, "channels")
  first <- function(role) Find(length, lapply(all, `[[`, role))
  design <- lapply(stats::setNames(nm = design_roles), first)
  c(Filter(length, design), list(
    condition = first("condition"), markers = joint("markers"),
    annotations = joint("annotations"), notes = joint("notes"),
    channels = if (!all(vapply(channels, is.null, NA))) unique(do.call(rbind, channels))
  ))
}
