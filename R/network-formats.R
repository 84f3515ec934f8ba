# The text of each file format but the report's, from a list of networks.

# The links of all networks; `group` comes last, and only if the list has names.
written_links <- function(fits) {
  links <- plain_columns(stack_panels(lapply(fits, network_links)))
  names(links)[names(links) == "panel"] <- "group"
  links
}

written_nodes <- function(fits) enc2utf8(unique(unlist(lapply(fits, list_graph_nodes))))

# The figure with each arc's style and, if it `has_layout`, each node's position in pixels. A large
# layout takes seconds, so it is left out.
written_figure <- function(fits, has_layout = TRUE) {
  figure <- network_figure(fits)
  style <- arc_styles[match(figure$arcs$kind, arc_styles$kind), ]
  style$line <- c("dashed", "solid")[1 + (style$linetype == "solid")]
  style$width <- round(1 + 4 * figure$arcs$size / max(figure$arcs$size, 1e-9), 2)
  labels <- written_nodes(fits)
  if (has_layout && length(labels) %in% 1:500 && nrow(figure$arcs) <= 5000) {
    figure$scene <- network_scene(labels, figure$arcs)
    figure$places <- round(layout_pixels * figure$scene$nodes[c("x", "y")], 1)
  }
  c(figure, list(style = style, labels = labels))
}

font_pixels <- 14
# The pixels in one unit of a layout.
layout_pixels <- 1.3 * font_pixels

arc_interactions <- function(links) {
  interaction <- c("activates", "inhibits", "regulates")[arc_effects(links$sign)]
  replace(interaction, !links$resolved, "interacts")
}

check_writable_names <- function(nodes, barred, format) {
  unfit <- grep(barred, nodes, value = TRUE)
  if (length(unfit) > 0) {
    abort("{format} cannot hold the control character in {.val {unfit[1]}}. Write a CSV file.")
  }
}

graphml_lines <- function(fits) {
  links <- written_links(fits)
  labels <- c(written_nodes(fits), names(fits), links[["agent"]])
  check_writable_names(labels, "[\001-\010\013-\037]", "GraphML")
  figure <- written_figure(fits)
  links$interaction <- arc_interactions(links)
  looks <- c("colour", "width", "head", "line")
  links[looks] <- figure$style[looks]
  graph <- network_igraph(fits, links)
  boxes <- list(
    fill = unname(perturbation_fills[tabulate_nodes(fits)$fill]),
    box_width = round(2 * font_pixels * box_half_widths(figure$labels))
  )
  if (!is.null(figure$places)) {
    boxes[c("x", "y")] <- list(figure$places$x, -figure$places$y)
  }
  igraph::vertex_attr(graph) <- c(igraph::vertex_attr(graph), boxes)
  draft <- withr::local_tempfile()
  igraph::write_graph(graph, draft, format = "graphml")
  lines <- readLines(draft, encoding = "UTF-8", warn = FALSE)
  if (!"</graphml>" %in% lines) {
    abort("Cannot write GraphML: the temporary folder {.file {tempdir()}} is full.")
  }
  lines
}

sif_lines <- function(fits) {
  nodes <- written_nodes(fits)
  check_writable_names(c(nodes, names(fits)), "[\t\r\n]", "SIF")
  links <- written_links(fits)
  interactions <- arc_interactions(links)
  if (!is.null(names(fits))) {
    # A relation that ends in "with" reads back as having no direction.
    interactions <- sprintf("%s: %s", links$group, sub("interacts", "interacts with", interactions))
  }
  isolated <- setdiff(nodes, c(links$from, links$to))
  # In a file without a tab, Cytoscape splits names at spaces.
  if (nrow(links) == 0) {
    isolated <- sub("( .*)", "\\1\t", isolated)
  }
  c(paste(links$from, interactions, links$to, sep = "\t"), isolated)
}

# The places are fixed, because Graphviz's own layers would make a cascade of unresolved links.
dot_lines <- function(fits) {
  figure <- written_figure(fits)
  quoted <- function(text) sprintf("\"%s\"", gsub("([\"\\\\])", "\\\\\\1", enc2utf8(text)))
  # Graphviz reads HTML entities in labels.
  label <- function(text) quoted(gsub("&", "&amp;", text, fixed = TRUE))
  nodes <- figure$nodes
  arcs <- figure$arcs
  is_list <- !is.null(names(fits))
  id <- function(table, column) {
    quoted(if (is_list) sprintf("%d:%s", table$panel, table[[column]]) else table[[column]])
  }
  node_line <- function(id, text, looks, x, y, panel) {
    if (!is.null(figure$places)) {
      looks <- sprintf("%s, pos=\"%.1f,%.1f!\"", looks, x + shift(panel), y)
    }
    sprintf("  %s [label=%s, %s];", id, label(text), looks)
  }
  shift <- function(panel) {
    width <- diff(range(figure$places$x)) + 2 * font_pixels * max(box_half_widths(nodes$name))
    if (is_list) (width + 100) * as.integer(panel) else 0
  }
  place <- match(nodes$name, figure$labels)
  node_lines <- c(
    node_line(
      id(nodes, "name"), nodes$name, sprintf("fillcolor=\"%s\"", perturbation_fills[nodes$fill]),
      figure$places$x[place], figure$places$y[place], nodes$panel
    ),
    if (is_list) {
      node_line(
        paste0("title", seq_along(fits)), names(fits), "shape=plain, style=solid, fontsize=18",
        mean(range(figure$places$x)), max(figure$places$y) + 50, seq_along(fits)
      )
    }
  )
  style <- figure$style
  heads <- c(arrow = "normal", bar = "tee", open = "empty", none = "none")[style$head]
  c(
    "digraph network {",
    "  layout=neato;",
    if (!is.null(figure$places)) "  graph [inputscale=72, splines=true];",
    "  node [shape=box, style=\"rounded,filled\", height=0.3, fontname=Helvetica];",
    node_lines,
    sprintf(
      "  %s -> %s [color=\"%s\", penwidth=%.2f, style=%s, arrowhead=%s, strength=\"%.4g\"];",
      id(arcs, "from"), id(arcs, "to"), style$colour, 0.6 * style$width, style$line, heads,
      arcs$strength
    ),
    "}"
  )
}

arc_csv_lines <- function(fits) {
  links <- written_links(fits)
  links <- links[order(names(links) != "group")]
  field <- function(values) {
    if (!is.character(values)) {
      return(ifelse(is.na(values), "", as.character(values)))
    }
    text <- guard_formulas(values)
    ifelse(is.na(values), "", sprintf("\"%s\"", gsub("\"", "\"\"", text, fixed = TRUE)))
  }
  lines <- c(
    paste(field(names(links)), collapse = ","),
    do.call(paste, c(unname(lapply(links, field)), sep = ","))
  )
  # Excel reads UTF-8 only after a byte order mark.
  if (any(Encoding(lines) == "UTF-8")) {
    lines[1] <- paste0(intToUtf8(0xFEFF), lines[1])
  }
  lines
}
