#' @rdname pdabc_network
#' @export
print.pdabc_network <- function(x, n = 20, ...) {
  n <- check_number(n, "n", min = 0)
  links <- network_links(x)
  writeLines(network_heading(x$method, length(list_graph_nodes(x)), links))
  print_links(links, n, list_unmeasured_nodes(x))
  print_notes(x$notes)
  invisible(x)
}

#' @rdname pdabc_network
#' @export
summary.pdabc_network <- function(object, ...) {
  links <- network_links(object)
  node_names <- list_graph_nodes(object)
  count <- function(names) tabulate(match(names, node_names), length(node_names))
  nodes <- data.frame(
    node = node_names,
    incoming = count(links$to[links$resolved]),
    outgoing = count(links$from[links$resolved]),
    unresolved = count(c(links$from[!links$resolved], links$to[!links$resolved]))
  )
  structure(
    list(
      method = object$method, nodes = nodes, arcs = links, score = object[["score"]],
      settings = object$settings, seed = object$seed, notes = object$notes,
      unmeasured = list_unmeasured_nodes(object)
    ),
    class = "summary.pdabc_network"
  )
}

#' @export
print.summary.pdabc_network <- function(x, ...) {
  writeLines(network_heading(x$method, nrow(x$nodes), x$arcs))
  print_links(x$arcs, Inf, x$unmeasured)
  cat("\n")
  print(x$nodes, row.names = FALSE)
  values <- setting_texts(c(x$settings, list(seed = x$seed, graph_score = x$score)))
  if (length(values) > 0) {
    cat("\n")
    cat(paste0(names(values), " = ", values, c(rep(";", length(values) - 1), "")), fill = TRUE)
  }
  print_notes(x$notes)
  invisible(x)
}

setting_texts <- function(settings) {
  short <- Filter(function(value) is.atomic(value) && length(value) %in% 1:5, settings)
  vapply(short, function(value) toString(format(value, trim = TRUE)), "")
}

network_heading <- function(method, node_count, links) {
  unresolved <- sum(!links$resolved)
  paste0(
    cli::pluralize("Network of {node_count} node{?s} and {nrow(links)} arc{?s}"),
    if (unresolved > 0) paste0(" (", unresolved, " unresolved)"),
    ", method \"", method, "\""
  )
}

print_links <- function(links, n, unmeasured = NULL) {
  shown <- links[seq_len(min(n, nrow(links))), , drop = FALSE]
  if (nrow(shown) > 0) {
    effect <- arc_effects(shown$sign)
    arrow <- ifelse(shown$resolved, c("-->", "--|", "--o")[effect], "---")
    column <- function(title, values, side = "left") format(c(title, values), justify = side)
    lines <- paste(
      "",
      column("arc", paste(format(encodeString(shown$from)), arrow, encodeString(shown$to))),
      column("strength", sprintf("%.2f", shown$strength), "right"),
      column("direction", sprintf("%.2f", shown$direction), "right"),
      sep = "  "
    )
    if (!all(is.na(shown[["q"]]))) {
      lines <- paste(lines, column("q", sprintf("%.2g", shown$q), "right"), sep = "  ")
    }
    lines <- paste(lines, effect_columns(shown), sep = "  ")
    key <- c(
      "-->" = "activates", "--|" = "inhibits", "--o" = "sign unknown",
      "---" = "direction unresolved"
    )
    key <- key[names(key) %in% arrow]
    writeLines(c("", lines, "", paste0("  ", paste(names(key), key, collapse = "   "))))
    unmeasured <- encodeString(intersect(unmeasured, shown$from))
    writeLines(strwrap(listed_note("Not measured", unmeasured), indent = 2, exdent = 2))
  }
  if (nrow(links) > nrow(shown)) {
    cat("  ... and", nrow(links) - nrow(shown), "more; as.data.frame() lists them all.\n")
  }
}

effect_columns <- function(links) {
  if (is.null(links[["evidence"]])) {
    return(c("effect", as.character(arc_effects(links$sign))))
  }
  sizes <- ifelse(is.na(links$effect), "", sprintf("%+.2f", hundredths(links$effect)))
  sizes[sizes == "+0.00"] <- "0.00"
  agents <- links[["agent"]] %||% NA
  basis <- paste0(
    ifelse(links$evidence == "none", "", links$evidence),
    ifelse(agents %in% c(NA, ""), "", paste0(": ", encodeString(as.character(agents)))),
    ifelse(links$feedback, " (feedback)", "")
  )
  sizes <- format(c("effect", sizes), justify = "right")
  trimws(paste0(sizes, "  ", c("evidence", trimws(basis))), "right")
}

# Adding zero takes the sign off a negative zero.
hundredths <- function(x) round(x, 2) + 0

print_notes <- function(notes) {
  if (length(notes) > 0) {
    writeLines(c("", strwrap(paste("*", notes), exdent = 2)))
  }
}
