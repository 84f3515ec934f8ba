# Scores are sums of floats, and often tie. A draw this close below a statistic reaches it.
null_tie_tolerance <- 1e-5

# For each null: `maxima`, draws by cell types; each type's `observed` maximum and `scale`; and the
# `pooled` maxima over cell types, ascending. Scaling keeps one noisy type from hiding the others.
pool_nulls <- function(by_type, types, by_group) {
  names <- if (by_group) c("gene", "group") else c("gene", "time", "patient")
  names(by_type) <- types
  nulls <- lapply(seq_along(names), function(i) {
    maxima <- do.call(cbind, lapply(by_type, `[[`, i))
    draws <- maxima[-1, , drop = FALSE]
    pooling <- switch(names[i],
      gene = pool_maxima(draws, least_scale = 1),
      patient = pool_maxima(draws, least_scale = 1e-3),
      pool_steps(lapply(by_type, function(type) matrix(type[[4]], 3)))
    )
    c(list(maxima = draws, observed = maxima[1, ]), pooling)
  })
  stats::setNames(nulls, names)
}

pool_maxima <- function(draws, least_scale) {
  scale <- pmax(colMeans(draws), least_scale)
  list(scale = scale, pooled = sort(apply(t(draws) / scale, 2, max)))
}

# Each cell type has a matrix of steps, with the rows draw, observed and drawn. Its scale comes from
# each draw's first step, which no strong module inflates.
pool_steps <- function(by_type) {
  scale <- vapply(by_type, function(steps) max(1, mean(steps[3, !duplicated(steps[1, ])])), 0)
  steps <- do.call(cbind, Map(function(steps, scale) steps / c(1, scale, scale), by_type, scale))
  steps[2, ] <- steps[2, ] * (1 - 2 * null_tie_tolerance)
  list(scale = scale, pooled = cpp_step_down_maxima(steps, max(steps[1, ]) + 1))
}

null_p_values <- function(null, statistic, type) {
  reach <- statistic / null$scale[type] * (1 - null_tie_tolerance)
  (1 + count_reaching(reach, null$pooled)) / (length(null$pooled) + 1)
}

# How many draws may reach a significant statistic.
allowed_exceedances <- function(n_draws, alpha) floor(alpha * (n_draws + 1) + 1e-9) - 1

# For each cell type, what a statistic must exceed to be significant.
null_threshold <- function(null, alpha) {
  n_draws <- length(null$pooled)
  bar <- c(0, null$pooled)[1 + n_draws - allowed_exceedances(n_draws, alpha)]
  bar * null$scale / (1 - null_tie_tolerance)
}

# sets_above(scores, agreements, refine, most) gives the table of sets that pass those bars.
significant_sets <- function(sets_above, nulls, settings) {
  at_level <- function(level) {
    bars <- lapply(nulls, null_threshold, level)
    sets_above(pmax(bars[[1]], bars[[2]]), bars$patient %||% (0 * bars[[1]]), settings$refine)
  }
  if (settings$error_rate == "family") {
    return(at_level(settings$alpha))
  }
  # Modules that arise by chance are rare and far apart, so their number is Poisson, and a
  # family-wise p-value stands for -log(1 - p) of them. This is Benjamini and Hochberg's step-up.
  level <- max(0.5, settings$alpha)
  repeat {
    table <- at_level(level)
    allowed <- max(settings$alpha, -expm1(-settings$alpha * length(unique(table$module))))
    if (allowed >= level) break
    level <- allowed
  }
  expected <- pmin(-log1p(-table$p_adjusted) / cumsum(!duplicated(table$module)), table$p_adjusted)
  table$q <- rev(cummin(rev(expected)))
  table
}

# The best few sets that were not reported, and that share no gene with one that was.
nearest_misses <- function(sets_above, nulls, table, settings) {
  bars <- lapply(nulls[1:2], null_threshold, settings$alpha)
  scores <- 0.6 * pmin(pmax(bars[[1]], bars[[2]]), nulls$gene$observed)
  sets <- sets_above(scores, 0 * scores - 1, refine = FALSE, most = 50 + 5 * nrow(table))
  taken <- split(c(table$genes, table$tested_genes), factor(rep(table$cell_type, 2)))
  taken <- lapply(taken, unlist)
  free <- vapply(sets$id, function(id) !any(sets$genes[[id]] %in% taken[[sets$cell_type[id]]]), NA)
  rows <- which(free)[!duplicated(sets$module[free])]
  columns <- setdiff(names(sets), c("id", "module", "tested_genes"))
  new_table(lapply(sets[columns], `[`, utils::head(rows, 5)))
}

# One row per significant set, the best first.
subnetwork_table <- function(sets, study, nulls, groups) {
  gather <- function(name) do.call(c, lapply(sets, `[[`, name))
  named <- function(sets) lapply(sets, function(genes) study$network$genes[sort(genes) + 1])
  type <- rep(seq_along(sets), lengths(lapply(sets, `[[`, "code")))
  p <- lapply(names(nulls), function(name) {
    null_p_values(nulls[[name]], gather(if (name == "patient") "agreement" else "score"), type)
  })
  columns <- c(
    list(module = paste(type, gather("module")), cell_type = names(study$cell_types)[type]),
    if (!is.null(groups)) list(group = groups[gather("group") + 1]),
    list(
      pattern = study$vocabulary$patterns[gather("code") + 1], genes = named(gather("genes")),
      size = lengths(gather("genes")), p_adjusted = do.call(pmax, p)
    ),
    stats::setNames(p, paste0("p_", names(nulls))),
    list(tested_genes = named(gather("tested"))),
    Map(gather, c("observed", "expected", "score", if (is.null(groups)) "agreement"))
  )
  columns <- lapply(columns, `[`, order(columns$p_adjusted, -columns$score))
  columns$module <- match(columns$module, unique(columns$module))
  new_table(c(list(id = seq_along(type)), columns))
}
