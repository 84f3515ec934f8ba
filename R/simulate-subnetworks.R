#' Simulate a study with planted subnetworks
#'
#' Makes a long table of means for [shisma()], with modules that follow a shape over time in one
#' cell type each. Every gene has a baseline between 4 and 8 and Gaussian noise of standard
#' deviation
#' 1. A module is a community of the network, and its baseline is 2 lower in the other cell types,
#' so that it is specific.
#'
#' @param genes The number of genes, at least 40. They form communities of 8 to 20, in which about
#'   half of all pairs interact, and there is one further random edge for every two genes.
#' @param network Optional: a network to use instead, in any form that [read_interactions()] takes.
#'   Its Louvain communities of 8 to 20 genes can become modules.
#' @param patients,cell_types,modules How many of each. Modules go to the cell types in turn.
#' @param shape A numeric vector: the modules' course, one value per time.
#' @param times A numeric vector of ascending times.
#' @param effect What `shape` is multiplied by, in standard deviations of the noise.
#' @param correlation The correlation of the noise between two genes of one community, from 0 to 1.
#' @param autocorrelation The correlation of the noise between successive times, from -1 to 1.
#' @param trend The rise from the first time to the last in the best-connected gene. Other genes
#'   rise in proportion to the rank of their degree.
#' @param groups `TRUE` puts every other patient in the group `"case"`, which alone has the modules,
#'   and the rest in `"control"`.
#' @param seed One whole number, or `NULL` to draw it from R's generator.
#' @return A list of three data frames:
#' * `data`: `gene`, `patient`, `cell_type`, `time`, `value` and, if asked for, `group`.
#' * `network`: `from` and `to`.
#' * `modules`: `cell_type`, and the list column `genes`.
#' @examples
#' study <- simulate_subnetworks(genes = 100, seed = 1)
#' head(study$data)
#' study$modules$genes
#' @export
simulate_subnetworks <- function(genes = 300, network = NULL, patients = 8, cell_types = 3,
                                 modules = 1, shape = c(0, 0, 0, 1, -1, 1),
                                 times = seq_along(shape), effect = 2, correlation = 0,
                                 autocorrelation = 0, trend = 0, groups = FALSE, seed = NULL) {
  if (!is.numeric(shape) || !length(shape) %in% 2:most_series_times || !all(is.finite(shape))) {
    abort("{.arg shape} must be from 2 to {most_series_times} finite numbers.")
  }
  check_ascending_times(times, length(shape), "shape")
  genes <- check_count(genes, "genes", 40, most_network_genes)
  patients <- check_count(patients, "patients", 1, most_series_patients)
  cell_types <- check_count(cell_types, "cell_types", 1, 1000)
  modules <- check_count(modules, "modules", 0)
  course <- check_number(effect, "effect", -1e6, 1e6) * shape
  check_number(correlation, "correlation", 0, 1)
  check_number(autocorrelation, "autocorrelation", -1, 1)
  rise <- seq(0, check_number(trend, "trend", -1e6, 1e6), length.out = length(shape))
  carries <- !check_flag(groups, "groups") | seq_len(patients) %% 2 == 1

  with_seed(seed, {
    graph <- if (is.null(network)) community_network(genes) else given_communities(network)
    names <- list(
      gene = names(graph$community), patient = numbered_labels("P", patients),
      time = as.character(times), cell_type = numbered_labels("type", cell_types)
    )
    values <- community_noise(graph$community, lengths(names), correlation, autocorrelation)
    degree <- tabulate(match(unlist(graph$edges), names$gene), length(names$gene))
    values <- values + stats::runif(length(degree), 4, 8) +
      c(outer(rank(degree) / length(degree), rep(rise, each = patients)))
    planted <- choose_communities(graph$community, modules)
  })
  home <- (seq_len(modules) - 1) %% cell_types + 1
  for (i in seq_len(modules)) {
    members <- match(planted[[i]], names$gene)
    values[members, , , -home[i]] <- values[members, , , -home[i]] - 2
    values[members, carries, , home[i]] <- values[members, carries, , home[i]] +
      rep(course, each = length(members) * sum(carries))
  }
  design <- list(
    names = names[-1], times = times,
    groups = if (groups) stats::setNames(ifelse(carries, "case", "control"), names$patient)
  )
  list(
    data = as.data.frame(new_series(values, list(levels = names$gene), design)),
    network = graph$edges,
    modules = new_table(list(cell_type = names$cell_type[home], genes = planted))
  )
}

numbered_labels <- function(prefix, count) sprintf("%s%0*d", prefix, nchar(count), seq_len(count))

community_network <- function(n_genes) {
  sizes <- sample(8:20, n_genes %/% 8 + 1, replace = TRUE)
  community <- rep(seq_along(sizes), sizes)[seq_len(n_genes)]
  within <- lapply(split(seq_len(n_genes), community), function(members) {
    from <- rep(members, length(members))
    to <- rep(members, each = length(members))
    # Successive members always interact, which keeps the community connected.
    cbind(from, to)[to == from + 1 | from < to & stats::runif(length(to)) < 0.45, , drop = FALSE]
  })
  ends <- rbind(do.call(rbind, within), matrix(sample(n_genes, n_genes %/% 2 * 2), ncol = 2))
  names(community) <- sample(numbered_labels("G", n_genes))
  list(edges = read_interactions(matrix(names(community)[ends], ncol = 2)), community = community)
}

given_communities <- function(network) {
  edges <- read_interactions(network)
  graph <- igraph::graph_from_data_frame(edges, directed = FALSE)
  list(edges = edges, community = c(igraph::membership(igraph::cluster_louvain(graph))))
}

choose_communities <- function(community, count) {
  members <- unname(split(names(community), community))
  members <- members[lengths(members) %in% 8:20]
  if (length(members) < count) {
    abort("{.arg modules} can be at most {length(members)}: the communities of 8 to 20 genes.")
  }
  lapply(members[sample.int(length(members), count)], sort, method = "radix")
}

community_noise <- function(community, sizes, correlation, autocorrelation) {
  if (prod(sizes) > most_series_values) {
    abort("That would be {prod(sizes)} values, and the limit is 300 million.")
  }
  draw <- function(rows) matrix(stats::rnorm(rows * prod(sizes[-1])), rows)
  noise <- sqrt(1 - correlation) * draw(sizes[1]) +
    sqrt(correlation) * draw(max(0, community))[community, , drop = FALSE]
  dim(noise) <- unname(sizes)
  for (time in seq_len(sizes[3])[-1]) {
    noise[, , time, ] <- autocorrelation * noise[, , time - 1, ] +
      sqrt(1 - autocorrelation^2) * noise[, , time, ]
  }
  noise
}
