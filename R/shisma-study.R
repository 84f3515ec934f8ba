# What the C++ core tests. Genes, patients and groups are numbered from 0.
subnetwork_study <- function(series, network, vocabulary, target, settings, threads) {
  types <- dimnames(series$values)$cell_type
  if (!is.null(target)) {
    if (!is.atomic(target) || length(target) == 0 || anyNA(target)) {
      abort("{.arg target} must name one or more cell types.")
    }
    types <- intersect(types, check_known(as.character(target), types, "target", "cell type"))
  }
  if (!nlevels(series$groups) %in% c(0, 2)) {
    abort("{.arg group} must make two groups of patients, not {.val {levels(series$groups)}}.")
  }
  rows <- match(network$genes, rownames(series$values))
  by_type <- lapply(stats::setNames(nm = types), function(type) {
    array(as.numeric(series$values[rows, , , type]), c(length(rows), dim(series$values)[2:3]))
  })
  by_type <- testable_cell_types(by_type, series$groups, settings$alpha, !is.null(target))
  degree <- tabulate(c(network$from, network$to) + 1L, network$n_genes)
  growth <- cpp_grow_neighbourhoods(network, settings$max_size, new_job("Walking", threads))
  if (max(lengths(growth)) < settings$min_size) {
    abort("No {settings$min_size} measured genes are connected in the network.")
  }
  ladder <- c(3, 4, 6, 8, 11, 15, 21, 30, 42, 60, 85, 120, 170)
  ladder <- ladder[ladder > settings$min_size & ladder < settings$max_size]
  list(
    network = network, neighbourhoods = growth, vocabulary = vocabulary,
    sizes = unique(c(settings$min_size, ladder, settings$max_size)),
    cell_types = lapply(by_type, describe_genes, degree), groups = as.integer(series$groups) - 1L,
    sweep = settings$search == "sweep", shap = settings$score == "shap",
    words = settings$statistic == "words"
  )
}

testable_cell_types <- function(by_type, groups, alpha, all_needed) {
  faults <- unlist(lapply(by_type, design_fault, groups, alpha))
  if (length(faults) == length(by_type) || all_needed && length(faults) > 0) {
    abort("Cell type {.val {names(faults)[1]}} has too few patients: {faults[[1]]}")
  }
  for (type in names(faults)) {
    inform("Skipping cell type {.val {type}}, which has too few patients: {faults[[type]]}")
  }
  by_type[!names(by_type) %in% names(faults)]
}

design_fault <- function(series, groups, alpha) {
  followed <- rowSums(colSums(!is.na(series)) > 0) >= 3
  if (sum(followed) < 3) {
    return(paste("three need samples at three or more times, and it has", sum(followed), "such."))
  }
  sizes <- tabulate(as.integer(groups)[followed], 2)
  splits <- choose(sum(sizes), sizes[1]) / if (sizes[1] == sizes[2]) 2 else 1
  if (!is.null(groups) && splits * alpha < 1) {
    sprintf("groups of %d and %d cannot give a p-value of %g.", sizes[1], sizes[2], alpha)
  }
}

# A cell type's series, with the strata of the gene null and the terms of the background course.
describe_genes <- function(series, degree) {
  n_genes <- length(degree)
  # Rounding lets equal levels tie, in whatever order their cells were summed.
  level <- signif(rowMeans(series, na.rm = TRUE), 12)
  level[is.na(level)] <- -Inf
  quantile_of <- function(x) (rank(x) - 0.5) / length(x)
  n_levels <- min(10, max(1, n_genes %/% 50))
  n_degrees <- min(255, max(1, n_genes %/% (25 * n_levels)))
  strata <- lapply(split(seq_len(n_genes), quantile_levels(level, n_levels)), function(genes) {
    split(genes - 1L, quantile_levels(degree[genes], n_degrees))
  })
  high <- quantile_of(level) - 0.5
  linked <- quantile_of(degree) - 0.5
  terms <- scale(cbind(high, high^2, high^3, linked, high * linked, log1p(degree), degree))
  terms[!is.finite(terms)] <- 0
  # A large constant escapes the ridge penalty.
  list(
    series = series, strata = unlist(strata, recursive = FALSE), covariates = c(cbind(100, terms))
  )
}
