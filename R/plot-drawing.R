# Draws any network as a ggplot, or several on one layout if both tables have a factor `panel`.
#   nodes   a table of `name` and, optionally, `fill`, which the caller gives a scale, and `border`:
#           "plain", "heavy" or "dashed"
#   arcs    a table of `from`, `to`, `kind`, `resolved` (FALSE: no head, and no say in the layers)
#           and, optionally, `feedback` and `size`, from 0 up, which sets the width
#   styles  for each `kind` its `colour`, `linetype` and `head`: "arrow", "open", "bar" or "none"
draw_network <- function(nodes, arcs, styles, layout = "auto", size_title = "Size") {
  arcs <- arcs[arcs$from != arcs$to, , drop = FALSE]
  scene <- network_scene(unique(nodes$name), arcs, layout)
  nodes$node <- match(nodes$name, scene$nodes$name)
  nodes[c("x", "y")] <- scene$nodes[nodes$node, c("x", "y")]
  nodes$border <- nodes[["border"]] %||% "plain"
  arcs$arc <- seq_len(nrow(arcs))
  arcs$kind <- factor(arcs$kind, styles$kind)
  arcs[c("x", "y")] <- scene$nodes[scene$from, c("x", "y")]
  has_size <- length(arcs[["size"]]) > 0
  panels <- length(unique(nodes[["panel"]]))
  if (!any(arcs$resolved)) {
    styles$head <- "none"
  }
  by_kind <- function(aesthetic) {
    ggplot2::scale_discrete_manual(
      aesthetic,
      name = NULL, values = stats::setNames(styles[[aesthetic]], styles$kind),
      guide = ggplot2::guide_legend(order = 1, direction = "vertical")
    )
  }
  ggplot2::ggplot(mapping = column_aes(x = "x", y = "y")) +
    scene_layer(arc_geom(), arcs, scene, column_aes(
      group = "arc", arc = "arc", resolved = "resolved", colour = "kind", linetype = "kind",
      head = "kind", linewidth = if (has_size) "size"
    )) +
    scene_layer(node_geom(), nodes, scene, column_aes(
      node = "node", border = "border", fill = if (!is.null(nodes[["fill"]])) "fill"
    )) +
    (if (nrow(arcs) > 0) lapply(c("colour", "linetype", "head"), by_kind)) +
    (if (has_size) width_scale(size_title, arcs$size, crowded = panels > 1 || nrow(arcs) > 40)) +
    (if (panels > 0) network_facets(panels)) +
    ggplot2::coord_cartesian(clip = "off") +
    network_theme(panels)
}

width_scale <- function(title, sizes, crowded) {
  largest <- max(sizes, 1e-9)
  ggplot2::scale_linewidth(
    title,
    limits = c(0, largest), range = c(0.22, if (crowded) 1 else 1.25),
    breaks = unique(signif(largest * c(0.2, 0.5, 0.8), 1)),
    guide = ggplot2::guide_legend(order = 9, direction = "vertical")
  )
}

network_facets <- function(panels) {
  columns <- if (panels <= 3) panels else ceiling(sqrt(panels))
  ggplot2::facet_wrap("panel", ncol = columns, labeller = make_panel_labeller(columns, 60))
}

network_theme <- function(panels) {
  ggplot2::theme_void() +
    ggplot2::theme(
      plot.background = ggplot2::element_rect(fill = "white", colour = NA),
      plot.margin = ggplot2::margin(8, 8, 8, 8), legend.key.width = grid::unit(22, "pt"),
      legend.key.height = grid::unit(14, "pt"), legend.box.margin = ggplot2::margin(l = 8),
      # A row of panels needs the page's width, and has height to spare.
      legend.position = if (panels %in% 2:3) "bottom" else "right",
      legend.spacing = grid::unit(12, "pt"), legend.text = ggplot2::element_text(size = 8),
      legend.title = ggplot2::element_text(size = 10, margin = ggplot2::margin(b = 3)),
      plot.caption = ggplot2::element_text(
        hjust = 0, colour = "grey30", margin = ggplot2::margin(t = 8)
      ),
      panel.border = if (panels > 1) ggplot2::element_rect(fill = NA, colour = "grey80"),
      strip.text = ggplot2::element_text(size = 9, margin = ggplot2::margin(4, 0, 3, 0))
    )
}

# aes() from column names; a NULL is left out.
column_aes <- function(...) {
  do.call(ggplot2::aes, lapply(c(...), as.name))
}

scene_layer <- function(geom, data, scene, mapping) {
  ggplot2::layer(
    geom = geom, data = data, mapping = mapping, stat = "identity", position = "identity",
    params = list(scene = scene)
  )
}

# The geoms are made on use, so that loading the package does not load ggplot2.
arc_geom <- function() {
  ggplot2::ggproto(
    "GeomNetworkArc", ggplot2::Geom,
    required_aes = c("arc", "resolved"),
    default_aes = ggplot2::aes(colour = "grey30", linewidth = 0.6, linetype = 1, head = "none"),
    draw_key = function(data, params, size) {
      delayed_grob(function(size) {
        arc_grobs(list(cbind(c(0.1, 0.9) * size[1], size[2] / 2)), data, head_size = 5)
      })
    },
    draw_panel = function(data, panel_params, coord, scene) {
      data$head[!data$resolved] <- "none"
      delayed_grob(function(size) {
        fitted <- fit_scene(scene, size)
        arc_grobs(arc_routes(fitted, data$arc), data, head_size = max(3, fitted$font_size / 2))
      })
    }
  )
}

node_geom <- function() {
  ggplot2::ggproto(
    "GeomNetworkNode", ggplot2::Geom,
    required_aes = c("node", "border"), default_aes = ggplot2::aes(fill = "white"),
    draw_key = function(data, params, size) {
      style <- grid::gpar(fill = data$fill, col = "grey25")
      grid::roundrectGrob(width = 0.8, height = 0.7, gp = style)
    },
    draw_panel = function(data, panel_params, coord, scene) {
      delayed_grob(function(size) node_grobs(fit_scene(scene, size), data))
    }
  )
}
