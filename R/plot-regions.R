#' Draw the regions of a cell
#'
#' @param x The result of [find_regions()].
#' @param type `"slices"` draws the regions in planes of constant `z`. `"dendrogram"` draws the tree
#'   of proteins, with the distance of each merge, and `"distances"` the distance between each two.
#'   `"criterion"` draws what the number of clusters was chosen by; see [find_regions()].
#' @param slices The values of `z` to draw, or `NULL` for up to six that are evenly spread.
#' @param ... Unused.
#' @return A ggplot.
#' @examples
#' regions <- find_regions(simulate_maps(series = 1, proteins = 5, seed = 1), k = 2:4, seed = 1)
#' plot(regions, slices = c(0, 5, 10))
#' plot(regions, "dendrogram")
#' plot(regions, "distances")
#' plot(regions, "criterion")
#' @export
plot.pdabc_regions <- function(x, type = c("slices", "dendrogram", "criterion", "distances"),
                               slices = NULL, ...) {
  check_regions(x, "x")
  switch(check_choice(type, "type"),
    slices = plot_slices(x$voxels, slices),
    dendrogram = plot_protein_tree(x),
    criterion = plot_criterion(x$criterion, x$k),
    distances = plot_protein_distances(x)
  )
}

region_colours <- function(count) {
  if (count > 7) {
    return(grDevices::hcl.colors(count, "Dark 3"))
  }
  unname(grDevices::palette.colors(8, "Okabe-Ito")[c(7, 3, 6, 2, 4, 8, 5)])
}

plot_slices <- function(voxels, slices) {
  planes <- sort(unique(voxels$z))
  slices <- slices %||% unique(planes[ceiling(length(planes) * (1:6 - 0.5) / 6)])
  if (length(slices) == 0 || !all(slices %in% planes)) {
    abort("{.arg slices} must be values of {.field z}, from {min(planes)} to {max(planes)}.")
  }
  voxels$region <- factor(voxels$region)
  shown <- voxels[voxels$z %in% slices, ]
  shown$plane <- factor(shown$z, unique(slices), paste("z =", unique(slices)))
  colours <- region_colours(nlevels(voxels$region))
  ggplot2::ggplot(shown, column_aes(x = "x", y = "y", fill = "region")) +
    ggplot2::geom_tile(width = 1, height = 1) +
    ggplot2::facet_wrap("plane") +
    ggplot2::scale_fill_manual("Region", values = colours, na.value = "grey80", drop = FALSE) +
    ggplot2::coord_fixed() +
    ggplot2::theme_bw() +
    ggplot2::theme(panel.grid = ggplot2::element_blank())
}

tree_to_draw <- function(regions) {
  regions$tree %||%
    abort("{.arg x} has no tree: that needs two or more proteins with times in common.")
}

plot_protein_distances <- function(regions) {
  tree <- tree_to_draw(regions)
  distances <- as.matrix(distances_between_proteins(regions, tree$dist.method))
  diag(distances) <- NA
  cells <- as.data.frame.table(distances, responseName = "distance")
  leaves <- tree$labels[tree$order]
  ggplot2::ggplot(cells, column_aes(x = "Var1", y = "Var2", fill = "distance")) +
    ggplot2::geom_raster() +
    ggplot2::scale_x_discrete(NULL, limits = leaves) +
    ggplot2::scale_y_discrete(NULL, limits = rev(leaves)) +
    ggplot2::scale_fill_gradient(
      paste0("Distance\n(", tree$dist.method, ")"),
      low = "#08306B", high = "#F7FBFF", na.value = "grey85"
    ) +
    tile_theme(length(leaves))
}

plot_protein_tree <- function(regions) {
  tree <- tree_to_draw(regions)
  # Leaves come first, and then the merges in their order.
  leaves <- length(tree$labels)
  children <- ifelse(tree$merge < 0, -tree$merge, tree$merge + leaves)
  place <- order(tree$order)
  for (merge in seq_len(leaves - 1)) place[leaves + merge] <- mean(place[children[merge, ]])
  height <- c(numeric(leaves), tree$height)
  merges <- data.frame(x = tree$height, y = place[-seq_len(leaves)], label = signif(tree$height, 3))
  ends <- matrix(place[children], ncol = 2)
  lines <- rbind(
    data.frame(x = height[children], xend = tree$height, y = c(ends), yend = c(ends)),
    data.frame(x = tree$height, xend = tree$height, y = ends[, 1], yend = ends[, 2])
  )
  ggplot2::ggplot(mapping = column_aes(x = "x", y = "y")) +
    ggplot2::geom_segment(column_aes(xend = "xend", yend = "yend"), lines) +
    ggplot2::geom_label(
      column_aes(label = "label"), merges,
      size = 3, colour = "#0072B2", label.padding = grid::unit(2.5, "pt")
    ) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0, 0.07))) +
    ggplot2::scale_y_reverse(NULL, breaks = seq_len(leaves), labels = tree$labels[tree$order]) +
    ggplot2::labs(
      x = paste0("Distance (", tree$dist.method, ")"),
      caption = sprintf("Cophenetic correlation: %.2f", regions$cophenetic)
    ) +
    ggplot2::theme_classic() +
    ggplot2::theme(axis.line.y = ggplot2::element_blank(), axis.ticks.y = ggplot2::element_blank())
}

plot_criterion <- function(criterion, chosen) {
  titles <- c(calinski_harabasz = "Calinski-Harabasz value", gain = "Gain over a split of noise")
  titles <- titles[names(titles) %in% names(criterion)]
  points <- data.frame(
    k = criterion$k, value = unlist(criterion[names(titles)]),
    title = rep(unname(titles), each = nrow(criterion))
  )
  points <- points[points$value > 0, ]
  noise <- data.frame(title = unname(titles[-1]), value = rep(1, length(titles) - 1))
  ggplot2::ggplot(points, column_aes(x = "k", y = "value")) +
    (if (nrow(criterion) > 1) ggplot2::geom_line(colour = "grey55")) +
    ggplot2::geom_point() +
    ggplot2::geom_point(data = points[points$k == chosen, ], colour = "#D55E00", size = 3.5) +
    ggplot2::geom_hline(column_aes(yintercept = "value"), noise, linetype = "dashed") +
    ggplot2::facet_wrap("title", scales = "free_y") +
    ggplot2::scale_x_continuous(breaks = criterion$k, minor_breaks = NULL) +
    ggplot2::scale_y_log10() +
    ggplot2::labs(x = "Clusters", y = NULL) +
    ggplot2::theme_bw()
}
