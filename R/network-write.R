#' Write a network to a file
#'
#' The file's extension chooses the format. The file is written in UTF-8 under a temporary name and
#' then moved into place, so a write that fails leaves an existing file as it was.
#'
#' | Extension | For | Holds |
#' |---|---|---|
#' | `.html` | A colleague without R | A report to explore in a browser: see below. |
#' | `.graphml` | Cytoscape, Gephi | Nodes, targets, the arcs' columns, `interaction`, the figure. |
#' | `.sif` | Cytoscape | Nodes, and each arc's `interaction`. |
#' | `.dot`, `.gv` | Graphviz | Nodes and arcs, placed and styled as `plot()` draws them. |
#' | `.csv` | Spreadsheets | The table `as.data.frame(x)`, and so no isolated nodes. |
#'
#' `interaction` is `activates`, `inhibits`, `regulates` (sign unknown) or `interacts` (direction
#' unresolved). An unresolved link that the network lists in both orders is written once.
#'
#' In a CSV file, text that a spreadsheet would run as a formula (it starts with `=`, `+`, `-` or
#' `@`) gets an apostrophe in front, which [compare_networks()] and [network_prior()] take off
#' again. Other names are left as they are, so import the columns as text if your spreadsheet takes
#' a name such as `SEPT2` for a date.
#'
#' @section The report:
#' One file that works offline, in a browser from 2024 or later.
#'
#' * It opens with the design, a heat map of what each agent did, and whether each worked.
#' * Then comes the network. The search and the least strength filter the figure, its panel and the
#'   tables alike. The page's address stores them, so the Back button and a reload keep them.
#' * A link's panel names the agent and the shift that resolved it, with its dose-response curve.
#' * A marker's panel has the measured response to its inhibitor, if the study has one, beside the
#'   network's prediction. With `validation`, it says how well such predictions did on targets that
#'   were left out. Otherwise it says that they have not been validated. A network that cannot
#'   predict, such as one from a time course, shows what lies downstream.
#' * For a list of networks, a table has the links that differ: those with a strength of at least
#'   0.9 in one group and at most 0.1 in another, with opposite directions, or with different
#'   slopes. The two markers' correlation must also differ, or else the response to the link's
#'   agent. Slopes, correlations and responses are tested as for `differs` in [link_effects()]. That
#'   describes these samples: [differential_network()] tests groups of donors.
#' * Last are the suggested experiments, the assumptions, the notes and the settings. A printed
#'   report has every row of each table.
#'
#' The report holds no single cell and no donor's label, even if the fit does. It names the markers,
#' the conditions, the contexts and the groups of `by`. The limits are 2,000 nodes, 20,000 arcs, and
#' 200 markers for predictions and for comparing correlations.
#'
#' @section The figure in Cytoscape:
#' A GraphML file has the figure in the node columns `x`, `y`, `fill` and `box_width`, and the edge
#' columns `colour`, `width`, `head` and `line`. Cytoscape applies such columns only through a
#' style. So import `system.file("cytoscape-style.xml", package = "pdabc")` once, as "Styles from
#' File", and choose the style "pdabc". Arcs are straight there. GraphML and DOT files have
#' positions for up to 500 nodes and 5,000 arcs.
#'
#' @section Lists of networks:
#' The list that `by` gives goes into one file, on one layout. The report has a menu of the groups,
#' and Graphviz draws them side by side. In CSV and GraphML each arc has a `group`. In SIF the group
#' comes before the interaction, as in `B cells: activates`.
#'
#' @param x A network, such as [pdabc()] returns, or the list of them that `by` gives.
#' @param path One file name, in a folder that exists. A file of that name is replaced.
#' @param ... Passed to methods.
#' @param validation For a report: `NULL`, or the result of [validate_network()] on the same cells,
#'   with `holdout = "target"`. For a list of networks, a list of such results, named by group.
#' @return `path`, invisibly.
#' @seealso [convert_network] for igraph, graphNEL and bnlearn objects.
#' @examples
#' fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
#' path <- write_network(fit, tempfile(fileext = ".sif"))
#' head(readLines(path))
#' write_network(fit, tempfile(fileext = ".html"))
#' @export
write_network <- function(x, path, ...) {
  UseMethod("write_network")
}

#' @export
write_network.default <- function(x, path, ...) {
  check_network_object(x, "x")
}

#' @rdname write_network
#' @export
write_network.pdabc_network <- function(x, path, ..., validation = NULL) {
  fits <- as_fit_list(x)
  if (!is_string(path)) {
    abort("{.arg path} must be one file name.")
  }
  formats <- list(
    html = function(fits) report_lines(fits, validation), graphml = graphml_lines, sif = sif_lines,
    dot = dot_lines, gv = dot_lines, csv = arc_csv_lines
  )
  extension <- tolower(tools::file_ext(path))
  if (!extension %in% names(formats)) {
    abort("{.file {path}} must end in one of {.val {paste0('.', names(formats))}}.")
  }
  replace_file(formats[[extension]](fits), path)
  invisible(path)
}

#' @rdname write_network
#' @export
write_network.pdabc_network_list <- write_network.pdabc_network

replace_file <- function(lines, path) {
  force(lines)
  # Resolving links first replaces the file that a link points to, and keeps the link.
  target <- normalizePath(path, mustWork = FALSE)
  if (!dir.exists(dirname(target))) {
    abort("Cannot write {.file {path}}: its folder does not exist.")
  }
  if (dir.exists(target) || file.exists(target) && file.access(target, 2) != 0) {
    abort("Cannot write {.file {path}}: it is a folder, or read-only.")
  }
  draft <- withr::local_tempfile(pattern = ".pdabc-", tmpdir = dirname(target))
  bytes <- charToRaw(paste0(lines, "\n", collapse = ""))
  # R reports a full disk and a failed rename by a warning alone.
  problem <- tryCatch(
    {
      writeBin(bytes, draft)
      if (file.exists(target)) Sys.chmod(draft, file.mode(target), use_umask = FALSE)
      file.rename(draft, target)
      NULL
    },
    warning = conditionMessage, error = conditionMessage
  )
  if (!is.null(problem)) {
    abort("Cannot write {.file {path}}: {problem}")
  }
}
