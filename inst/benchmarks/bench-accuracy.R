learn_with_bnlearn <- function(values) {
  with_bnlearn(function(x) {
    graph <- bnlearn::tabu(x)
    arcs <- bnlearn::arcs(graph)
    data.frame(arcs, resolved = t(bnlearn::amat(bnlearn::cpdag(graph)))[arcs] == 0)
  }, as.data.frame(values))
}

# The arcs of each learner. The peers get `values`, a matrix of the study's cells by markers.
learn_networks <- function(study, values) {
  lapply(c("pcalg", "rCausalMGM"), need_package)
  c(
    list(pdabc = as.data.frame(run_study(study))),
    if (ncol(values) <= 100) {
      list(
        GIES = learn_with_gies(values, study), bnlearn = learn_with_bnlearn(values),
        BOSS = learn_with_boss(values, study)
      )
    }
  )
}

label_arcs <- function(arcs) paste(arcs$from, arcs$to)
format_counts <- function(count, total) paste(count, "of", total)

# Targets by genes: each knock-out's `shift` from the reference, in within-condition standard
# deviations of normal scores at equal depth, and its `z`. The standard errors include the least
# between-condition variance that gives |z| the 30% quantile of a null.
estimate_knockout_shifts <- function(counts, conditions, log_depth, reference) {
  scores <- stats::qnorm((apply(counts, 2, rank) - 0.5) / nrow(counts))
  conditions <- factor(conditions)
  model <- stats::lm.fit(stats::model.matrix(~ 0 + conditions + log_depth), scores)
  scales <- pmax(apply(model$residuals, 2, stats::sd), 1e-8)
  means <- sweep(model$coefficients[seq_len(nlevels(conditions)), ], 2, scales, "/")
  cell_counts <- tabulate(conditions)
  variances <- rowsum(sweep(model$residuals, 2, scales, "/")^2, conditions) / cell_counts
  variances <- pmax(variances, 0.5) / cell_counts
  rownames(means) <- levels(conditions)
  is_treated <- levels(conditions) != reference
  shift <- sweep(means[is_treated, ], 2, means[reference, ])
  variances <- sweep(variances[is_treated, ], 2, variances[reference, ], "+")
  compute_z <- function(extra_variance) shift / sqrt(variances + extra_variance)
  objective <- function(x) (stats::quantile(abs(compute_z(x^2)), 0.3) - stats::qnorm(0.65))^2
  list(shift = shift, z = compute_z(stats::optimize(objective, 0:1)$minimum^2))
}

# Learns on a random half of the cells, and counts on the other half. One column for each learner.
score_screen <- function(study, genes, log_depth) {
  is_training <- withr::with_seed(1, sample(rep_len(c(TRUE, FALSE), nrow(study$data))))
  counts <- as.matrix(study$data[genes])
  held_out <- estimate_knockout_shifts(
    counts[!is_training, ], study$data$condition[!is_training], log_depth[!is_training],
    study$arguments$reference
  )
  targets <- study$targets$target
  by_target <- lapply(held_out, function(x) `rownames<-`(x[study$targets$condition, ], targets))
  is_large <- abs(by_target$z) > 5 & abs(by_target$shift) > 0.25 & outer(targets, genes, "!=")
  study$data <- study$data[is_training, c("condition", study$arguments$covariates, genes)]
  values <- stats::lm.fit(cbind(1, log_depth[is_training]), log1p(counts[is_training, ]))$residuals
  vapply(learn_networks(study, values), function(arcs) {
    arcs <- arcs[arcs$resolved, c("from", "to")]
    graph <- igraph::graph_from_data_frame(arcs, vertices = genes)
    has_path <- is.finite(igraph::distances(graph, targets, mode = "out"))
    z <- by_target$z[as.matrix(arcs[arcs$from %in% targets, ])]
    c(sum(has_path & is_large), sum(is_large), sum(abs(z) > 1.96), length(z))
  }, numeric(4))
}

score_frangieh <- function(context) {
  study <- read_frangieh()
  study$data <- study$data[study$data$context == context, ]
  study$targets <- study$targets[study$targets$condition %in% study$data$condition, ]
  study$arguments$context <- NULL
  score_screen(study, names(study$data)[-(1:3)], study$data$total_umi)
}

score_papalexi <- function() {
  study <- read_study("papalexi", reference = "non-targeting")
  study$targets <- study$targets[study$targets$measured, ]
  genes <- names(study$data)[-(1:3)]
  score_screen(study, genes, log1p(rowSums(study$data[genes])))
}

# `figures` has a row for each of the `measures` and a column for each learner.
tabulate_figures <- function(name, measures, figures) {
  rows <- data.frame(Study = name, Measure = measures, figures, row.names = NULL)
  replace(rows, setdiff(c("GIES", "bnlearn", "BOSS"), names(rows)), NA)
}

describe_screen <- function(name, counts) {
  tabulate_figures(
    name, c("Large responses explained", "Resolved arcs confirmed"),
    apply(counts, 2, function(x) format_counts(x[c(1, 3)], x[c(2, 4)]))
  )
}

describe_cnr <- function() {
  study <- read_cnr()
  truth <- read_public("cnr", "truth.csv")
  logs <- log(as.matrix(Filter(is.numeric, study$data)))
  values <- stats::lm.fit(stats::model.matrix(~cell_line, study$data), logs)$residuals
  figures <- vapply(learn_networks(study, values), function(arcs) {
    expected <- truth[match(label_arcs(arcs), label_arcs(truth)), ]
    has_sign <- if (is.null(arcs$sign)) TRUE else arcs$sign == expected$sign
    found_count <- sum(arcs$resolved & !is.na(expected$from) & has_sign)
    c(format_counts(found_count, nrow(truth)), nrow(arcs))
  }, character(2))
  tabulate_figures("cnr", c("Textbook arcs resolved", "Arcs reported"), figures)
}

describe_sachs <- function(name, study) {
  values <- log(as.matrix(study$data[-1]))
  compute_f1 <- function(arcs) {
    vapply(list(pdabc::sachs_network, pdabc::sachs_consensus), function(truth) {
      compare_networks(arcs[c("from", "to")], truth)$f1
    }, 0)
  }
  figures <- vapply(learn_networks(study, values), compute_f1, numeric(2))
  figures[, "GIES"] <- pmax(figures[, "GIES"], compute_f1(learn_with_gies(values, study["data"])))
  figures[] <- sprintf("%.2f", figures)
  tabulate_figures(name, c("F1, 17 arcs", "F1, 20 arcs"), figures)
}

record_table(
  "Real studies",
  "The default beside `pcalg::gies()`, `bnlearn::tabu()` and `rCausalMGM::boss()`, each with its
  default penalty on log values. A peer's arc is resolved if its equivalence class fixes the
  direction. GIES gets the targets; on Sachs it has the better figure of a run with them and one
  without. To save time, no peer is run above 100 markers.

  The Perturb-seq screens of Frangieh et al. (61 genes, two contexts) and Papalexi et al. (299
  genes) are learned on half of the cells, adjusted for depth, and scored on the other half. A large
  response (over 0.25 standard deviations, |z| over 5) is explained if a path of resolved arcs leads
  to it from the target. An arc from a target is confirmed if the knock-out moves its child (p under
  0.05). Frangieh's control cells and Papalexi's guide calls are model-labelled.

  cnr is the Luminex drug study of Bosdriesz et al. Its eight textbook arcs are model-labelled. Four
  start at an unmeasured target, which the peers cannot represent, and only pdabc must match their
  signs. Sachs's 17 arcs were themselves learned from these cells, and the 20 are the consensus of
  the literature. F1 counts arcs in their listed direction, resolved or not.",
  do.call(rbind, in_parallel(list(
    function() describe_screen("Frangieh", score_frangieh("ifn") + score_frangieh("cocult")),
    function() describe_screen("Papalexi", score_papalexi()),
    describe_cnr,
    function() describe_sachs("Sachs, 9 conditions", get_sachs()),
    function() describe_sachs("Sachs, 14 conditions", read_study("sachs", "sachs14.csv"))
  ), function(describe) describe()))
)

# Pools the arcs over `studies`. `transform` suits the values to the peers' linear model.
describe_simulations <- function(name, studies, transform = log) {
  networks <- in_parallel(studies, function(study) {
    truth <- study$network
    lapply(learn_networks(study, transform(as.matrix(study$data[-1]))), function(arcs) {
      arcs$is_true <- label_arcs(arcs) %in% label_arcs(truth)
      arcs$is_link <- arcs$is_true | label_arcs(arcs) %in% paste(truth$to, truth$from)
      arcs
    })
  })
  pooled <- do.call(Map, c(rbind, networks))
  true_count <- sum(vapply(studies, function(study) nrow(study$network), 0))
  own <- pooled$pdabc
  data.frame(
    Data = name, lapply(pooled, function(arcs) 2 * sum(arcs$is_true) / (nrow(arcs) + true_count)),
    `True arcs resolved` = sum(own$is_true & own$resolved) / true_count,
    `Resolved arcs that are true` = mean(own$is_true[own$resolved]),
    `Strong links that are true` = mean(own$is_link[own$strength >= 0.9]), check.names = FALSE
  )
}

simulate_pathways <- function(inhibitors = 5, activators = 2, ...) {
  lapply(1:6, function(seed) {
    study <- simulate_signalling(14, 1000, 1.4, inhibitors, activators, ..., seed = seed)
    study$data$size <- NULL
    study
  })
}

read_syntren <- function() {
  cells <- read_public("syntren", "cells.csv.gz")
  truth <- read_public("syntren", "truth.csv")
  lapply(unique(cells$network), function(name) {
    data <- cbind(condition = "all", cells[cells$network == name, -1])
    list(data = data, network = truth[truth$network == name, ])
  })
}

record_table(
  "Simulations with a known network",
  "F1 of the same four learners. The last three columns are fractions of pdabc's arcs; a strong link
  has a strength of 0.9 or more. Pathways are six runs of `simulate_signalling()` with 14 markers,
  seven drugs and 1,000 cells a condition. Noisy ones have two feedback arcs, two hidden kinases, an
  unmeasured cell size and counts of about 15. Sim5 is two runs of the paper's dense linear model of
  20 nodes. In SynTReN's five networks, a hub's targets correlate at up to 0.98.",
  local({
    simulate_noisy <- function(...) simulate_pathways(..., hidden = 2, size = 0.3, counts = 15)
    dense <- lapply(1:2, function(seed) simulate_sem("Sim5", standardize = TRUE, seed = seed))
    rbind(
      describe_simulations("Pathways", simulate_pathways()),
      describe_simulations("With batch shifts of 0.2", simulate_pathways(batch = 0.2)),
      describe_simulations("Noisy pathways", simulate_noisy(feedback = 2), log1p),
      describe_simulations("The same without drugs or feedback", simulate_noisy(0, 0), log1p),
      describe_simulations("Orton's EGFR pathway", list(read_orton())),
      describe_simulations("Sim5, standardised", dense, identity),
      describe_simulations("SynTReN", read_syntren(), identity)
    )
  })
)

describe_null_data <- function(cell_count, shift_sd) {
  has_arcs <- in_parallel(1:20, function(seed) {
    lapply(c("pcalg", "rCausalMGM"), need_package)
    withr::local_seed(seed)
    condition <- rep_len(1:5, cell_count)
    values <- matrix(stats::rnorm(100, sd = shift_sd), 5)[condition, ] +
      stats::rnorm(cell_count * 20)
    colnames(values) <- paste0("m", 1:20)
    centred <- stats::residuals(stats::lm(values ~ factor(condition)))
    study <- list(data = data.frame(condition, exp(values)))
    arcs <- list(
      as.data.frame(run_study(study)), learn_with_gies(centred, study),
      learn_with_boss(centred, study)
    )
    vapply(arcs, nrow, 0) > 0
  }, c(pdabc = NA, GIES = NA, BOSS = NA))
  data.frame(
    Cells = cell_count, `SD of shifts` = shift_sd, t(rowMeans(has_arcs)), check.names = FALSE
  )
}

record_table(
  "Data without links",
  "The fraction of 20 runs with any arc, on 20 independent log-normal markers in five conditions
  with no declared target. The peers get logs that are centred within each condition.",
  do.call(rbind, Map(describe_null_data, c(200, 5000, 5000), c(1, 1, 0)))
)

describe_published <- function(name, study, paper_f1, condition = "condition") {
  f1 <- in_parallel(1:5, function(seed) {
    fit <- pdabc(study$data, condition, method = "published", seed = seed)
    compare_networks(fit, study$network)$f1
  }, 0)
  data.frame(Data = name, pdabc = mean(f1), `The paper` = paper_f1, check.names = FALSE)
}

record_table(
  "The published method",
  "F1 of `method = \"published\"`, as the mean of five seeds, beside the F1 in its paper.",
  local({
    cells <- read_public("sachs", "sachs14.csv")
    rbind(
      describe_published("Sachs, 14 conditions", list(data = cells, network = sachs_network), 0.53),
      describe_published(
        "The same, pooled (DABC)", list(data = cells[-1], network = sachs_network), 0.38, NULL
      ),
      describe_published("Sim9", simulate_sem("Sim9", seed = 1), 0.63)
    )
  })
)
