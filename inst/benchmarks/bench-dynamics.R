# Permutations decide which arcs are called, and leave the ranking as it is. Validation changes it
# only for CENR.
ranked <- function(x, method, ...) {
  validation <- if (method == "cenr") "auto" else "none"
  learn_dynamics(x, method = method, validation = validation, permutations = 0, seed = 1, ...)
}

named_arcs <- function(weights) {
  structure(weights, dimnames = rep(list(paste0("n", seq_len(ncol(weights)))), 2))
}

random_arcs <- function(nodes, popularity = rep(1, nodes)) {
  named_arcs(vapply(seq_len(nodes), function(node) {
    causes <- sample(setdiff(seq_len(nodes), node), 2, prob = popularity[-node])
    replace(numeric(nodes), causes, runif(2, 0.4, 0.8) * sample(c(-1, 1), 2, TRUE))
  }, numeric(nodes)))
}

# Each row of `state` is a series that relaxes towards goal(state). Its first columns are read, with
# noise, under the names of the nodes in `truth`.
relaxing_case <- function(state, goal, times, truth, jitter, noise) {
  frames <- Map(function(time, ticks) {
    for (tick in seq_len(ticks)) {
      state <<- state + 0.05 * (goal(state) - state) + rnorm(length(state), sd = jitter)
    }
    seen <- state[, seq_len(ncol(truth)), drop = FALSE]
    colnames(seen) <- colnames(truth)
    data.frame(series = seq_len(nrow(seen)), time = time, seen + rnorm(length(seen), sd = noise))
  }, times, round(diff(c(0, times)) / 0.05))
  list(data = do.call(rbind, frames), truth = truth)
}

# Twenty nodes with two causes each relax towards a linear or saturating function of them. A path
# through `hidden` nodes counts as an arc.
differential_case <- function(seed, times, saturating = FALSE, noise = 0.1, hidden = 0,
                              series = 10) {
  set.seed(seed)
  arcs <- random_arcs(20 + hidden)
  goal <- if (saturating) function(x) tanh(2 * tanh(2 * x) %*% arcs) else function(x) x %*% arcs
  paths <- arcs != 0
  for (node in 20 + seq_len(hidden)) paths <- paths | outer(paths[, node], paths[node, ], `&`)
  truth <- paths[1:20, 1:20] * (1 - diag(20))
  relaxing_case(matrix(rnorm(series * ncol(arcs)), series), goal, times, truth, 0.04, noise)
}

hill <- function(x) pmax(x, 0)^3 / (0.06 + pmax(x, 0)^3)

# Genes with hubs among them act through their proteins, which are not measured.
gene_case <- function(seed) {
  set.seed(seed)
  arcs <- random_arcs(20, rexp(20)^2)
  goal <- function(x) {
    bound <- hill(x[, 21:40])
    cbind((bound %*% (arcs > 0) + (1 - bound) %*% (arcs < 0)) / 2, x[, 1:20])
  }
  relaxing_case(matrix(runif(200), 10, 40), goal, 0:20 / 4, arcs, 0.002, 0.04)
}

cascade_arcs <- function(nodes) {
  arcs <- named_arcs(matrix(0, nodes, nodes))
  for (node in 3:nodes) arcs[sample(node - 1, 1), node] <- 1
  arcs[cbind(sample(5:nodes, 2), sample(3, 2))] <- -1
  arcs
}

cascade_goal <- function(active, arcs, stimulus) {
  pmin(stimulus + active %*% (arcs > 0), 1) * exp(-2 * active %*% (arcs < 0))
}

# Ten kinases start at rest, under stimuli and inhibitors that the fit is not told of.
cascade_case <- function(seed) {
  set.seed(seed)
  arcs <- cascade_arcs(10)
  stimulus <- cbind(matrix(runif(16), 8), matrix(0, 8, 8))
  activity <- replace(matrix(1, 8, 10), cbind(1:4, sample(10, 4)), 0.1)
  goal <- function(x) cascade_goal(hill(x * activity), arcs, stimulus)
  relaxing_case(matrix(0, 8, 10), goal, c(0, 0.5, 1, 2, 3, 4, 6, 8, 12, 16), arcs, 0.007, 0.04)
}

# Twelve kinases under each combination of a stimulus and DMSO or one of three declared inhibitors,
# which block their target's activity and not its reading. Cells that are `pretreated` start from
# the steady state under a weak stimulus and their inhibitor, and respond in a graded way.
inhibitor_case <- function(seed, pretreated = FALSE, noise = 0.05) {
  set.seed(seed)
  arcs <- cascade_arcs(12)
  targets <- sample(which(rowSums(arcs != 0) > 0), 3)
  design <- expand.grid(stimulus = 1:4, inhibitor = c("DMSO", paste0("drug", 1:3)))
  stimulus <- cbind(matrix(runif(8, 0.4, 1), 4), matrix(0, 4, 10))[design$stimulus, ]
  activity <- replace(matrix(1, 16, 12), cbind(5:16, rep(targets, each = 4)), 0.1)
  transfer <- if (pretreated) function(x) 1.4 * pmax(x, 0) / (0.5 + pmax(x, 0)) else hill
  goal <- function(x, input = stimulus) cascade_goal(transfer(x * activity), arcs, input)
  state <- 0 * activity
  for (step in seq_len(300 * pretreated)) {
    state <- state + 0.1 * (goal(state, 0.2 * (stimulus > 0)) - state)
  }
  case <- relaxing_case(state, goal, c(0, 0.5, 1, 2, 3, 4, 6, 8, 12), arcs, 0.007, noise)
  case$data <- cbind(design[case$data$series, ], case$data[-1])
  case$targets <- data.frame(
    condition = paste0("drug", 1:3), target = colnames(arcs)[targets], effect = "inhibit"
  )
  case
}

# The same cascade in 150 other cells at each time, which differ in their proteins and their size.
snapshot_case <- function(seed) {
  set.seed(seed)
  arcs <- cascade_arcs(8)
  stimulus <- matrix(rep(c(1, 0.6, numeric(6)), each = 150), 150)
  cells <- lapply(c(0, 0.5, 1, 1.5, 2, 3, 4, 6, 9), function(time) {
    amounts <- rlnorm(150 * 8, sdlog = 0.3)
    goal <- function(x) amounts * (0.05 + cascade_goal(hill(x), arcs, stimulus))
    own <- relaxing_case(0 * stimulus, goal, time, arcs, 0.02, 0.04)$data[-1]
    cbind(own[1], (own[-1] + 0.1) * rlnorm(150, sdlog = 0.2))
  })
  list(data = do.call(rbind, cells), truth = arcs)
}

# Counts of 100 other cells at each of ten times. Genes are transcribed in bursts, at a frequency
# that their regulators' unmeasured proteins set. A stimulus switches on a tenth of the genes, and
# each other gene has an earlier one as its activator or repressor. `extra_count` arcs are random.
bursty_case <- function(seed, gene_count, extra_count = gene_count %/% 3) {
  set.seed(seed)
  arcs <- named_arcs(matrix(0, gene_count, gene_count))
  is_root <- seq_len(gene_count) <= gene_count / 10
  basal <- ifelse(!is_root & runif(gene_count) < 0.2, 4, -5)
  for (gene in which(!is_root)) {
    arcs[sample(gene - 1, 1), gene] <- -sign(basal[gene]) * runif(1, 8, 12)
  }
  extra <- sample(which(arcs == 0 & diag(gene_count) == 0), extra_count)
  arcs[extra] <- sample(c(-10, 5), extra_count, TRUE)
  time <- rep(c(0, 6, 12 * 1:8), each = 100)
  rna <- protein <- matrix(0, length(time), gene_count, dimnames = list(NULL, colnames(arcs)))
  for (now in seq(-60, 95.5, 0.5)) {
    cells <- time > now
    input <- protein[cells, ] %*% arcs + rep(basal + 10 * is_root * (now >= 0), each = sum(cells))
    has_burst <- runif(length(input)) < plogis(input) / 4
    rna[cells, ] <- rna[cells, ] * exp(-1 / 8) + has_burst * rexp(length(input), 0.02)
    protein[cells, ] <- protein[cells, ] + (rna[cells, ] / 100 - protein[cells, ]) / 40
  }
  # Ambient RNA keeps a gene that is never switched on from being constant.
  rna[] <- rpois(length(rna), rna + 0.02)
  list(data = data.frame(time, rna), truth = arcs)
}

public_cases <- function(folder, names, suffix = ".csv.gz") {
  lapply(names, function(name) {
    data <- read_public(folder, paste0(name, suffix))
    truth <- read_public(folder, paste0(name, "_truth.csv"))
    list(data = data, truth = truth[truth$from != truth$to, ])
  })
}

dream3_cases <- function() {
  public_cases("courses", outer(c("dream3_10_", "dream3_50_"), c("Ecoli1", "Yeast1"), paste0))
}

dream4_cases <- function(genes) {
  public_cases("dream4", paste0("size", genes, "_", 1:5), "_timeseries.csv.gz")
}

# The readings of a table at the `starts` and `ends` of its steps, for the peers.
list_steps <- function(data) {
  is_label <- names(data) %in% c("series", "stimulus", "inhibitor")
  series <- do.call(paste, c(list(character(nrow(data))), data[is_label]))
  rows <- order(series, data$time)
  values <- as.matrix(data[rows, !is_label & names(data) != "time"])
  starts <- which(series[rows][-1] == series[rows][-length(rows)])
  list(starts = values[starts, ], ends = values[starts + 1, ])
}

# Cause by effect: the impurity importance in a ranger forest for each column of `responses`. With
# `uses_own`, the effect's own column of `predictors` is a predictor too.
score_by_forests <- function(predictors, responses, uses_own) {
  need_package("ranger")
  nodes <- colnames(predictors)
  vapply(nodes, function(node) {
    forest <- ranger::ranger(
      x = predictors[, uses_own | nodes != node], y = responses[, node], num.trees = 100,
      importance = "impurity", num.threads = 1, write.forest = FALSE, oob.error = FALSE, seed = 1
    )
    shares <- forest$variable.importance / sum(forest$variable.importance)
    replace(setNames(numeric(length(nodes)), nodes), names(shares), shares)
  }, numeric(length(nodes)))
}

ranking_row <- function(data, cases) {
  means <- rowMeans(in_parallel(cases, function(case) {
    steps <- list_steps(case$data)
    rankings <- c(
      lapply(c("increment", "dbn", "cenr"), function(method) ranked(case$data, method)),
      list(score_by_forests(steps$starts, steps$ends - steps$starts, TRUE))
    )
    measures <- do.call(rbind, lapply(rankings, evaluate_ranking, case$truth))
    c(measures$auroc[1], measures$average_precision, measures$prevalence[1])
  }, numeric(6)))
  names(means) <- c("AUROC of increment", "increment", "dbn", "cenr", "ranger", "Chance")
  data.frame(Data = data, t(means), check.names = FALSE)
}

record_table(
  "Ranking arcs in time courses",
  "Mean average precision of three methods of `learn_dynamics()`, of which increment is the default.
  The peer is a plain ranger forest of 100 trees on each node's changes. Simulations have five
  seeds, and DREAM4 five networks of each size (Marbach, Schaffter et al.). SOS (Ronen et al. 2002)
  and IRMA (Cantone et al. 2009) are real. The truths of IRMA and of CellNOpt's toy pathway are
  model-labelled.",
  local({
    equations <- function(...) lapply(1:5, differential_case, c(0, 0.1, 0.25, 0.5, 1, 2, 4, 8), ...)
    rbind(
      ranking_row("Linear, uneven times", equations()),
      ranking_row("Saturating, uneven times", equations(saturating = TRUE)),
      ranking_row("Genes with unmeasured proteins", lapply(1:5, gene_case)),
      ranking_row("Kinase cascade", lapply(1:5, cascade_case)),
      ranking_row("DREAM4, 10 genes", dream4_cases(10)),
      ranking_row("DREAM4, 100 genes", dream4_cases(100)),
      ranking_row("SOS", public_cases("courses", "sos")),
      ranking_row("IRMA", public_cases("courses", "irma")),
      ranking_row("Pathway", public_cases("courses", "toy_pathway")),
      ranking_row("Lorenz", public_cases("courses", paste0("lorenz", 1:2)))
    )
  })
)

# The arcs that a vector autoregression calls, by t tests with Benjamini and Hochberg's adjustment.
call_by_granger <- function(data) {
  steps <- list_steps(data)
  p <- apply(steps$ends, 2, function(y) coef(summary(lm(y ~ steps$starts)))[-1, 4])
  arcs <- which(row(p) != col(p))
  arcs <- arcs[p.adjust(p[arcs], "BH") <= 0.1]
  data.frame(from = colnames(p)[row(p)[arcs]], to = colnames(p)[col(p)[arcs]])
}

calls_row <- function(data, cases) {
  counts <- rowSums(in_parallel(cases, function(case) {
    fit <- suppressWarnings(
      learn_dynamics(case$data, targets = case$targets, validation = "none", seed = 1)
    )
    truth <- case$truth
    if (is.matrix(truth)) {
      ends <- which(truth != 0, arr.ind = TRUE)
      truth <- data.frame(from = colnames(truth)[ends[, 1]], to = colnames(truth)[ends[, 2]])
    }
    count_calls <- function(arcs) {
      is_true <- paste(arcs$from, arcs$to) %in% paste(truth$from, truth$to)
      c(sum(is_true), sum(!is_true))
    }
    c(nrow(truth), count_calls(as.data.frame(fit)), count_calls(call_by_granger(case$data)))
  }, numeric(5)))
  data.frame(
    Data = data, `True arcs` = counts[1], `True calls` = counts[2], `False calls` = counts[3],
    `False share` = counts[3] / sum(counts[2:3]), `Granger: true calls` = counts[4],
    `Granger: false share` = counts[5] / sum(counts[4:5]), check.names = FALSE
  )
}

record_table(
  "The false share of the calls",
  "The default at a false discovery rate of 0.1, summed over ten simulations or all the networks. An
  arc that is reversed or skips a measured node is false. The peer is a conditional Granger test by
  `lm()` at the same rate.",
  local({
    equations <- function(...) lapply(1:10, differential_case, 0:15 / 2, ...)
    inhibitors <- function(...) lapply(1:10, inhibitor_case, ...)
    rbind(
      calls_row("Linear", equations()),
      calls_row("Saturating", equations(saturating = TRUE)),
      calls_row("Linear, 2.5 times the noise", equations(noise = 0.25)),
      calls_row("The same in 60 series", equations(noise = 0.25, series = 60)),
      calls_row("Linear, 6 unmeasured nodes", equations(hidden = 6)),
      calls_row("Genes with unmeasured proteins", lapply(1:10, gene_case)),
      calls_row("Kinase cascade", lapply(1:10, cascade_case)),
      calls_row("Declared inhibitors", inhibitors()),
      calls_row("Declared inhibitors, pretreated", inhibitors(pretreated = TRUE)),
      calls_row("Declared inhibitors, 3 times the noise", inhibitors(noise = 0.15)),
      calls_row("Lorenz", public_cases("courses", paste0("lorenz", 1:2))),
      calls_row("DREAM3", dream3_cases()),
      calls_row("DREAM4", c(dream4_cases(10), dream4_cases(100)))
    )
  })
)

snapshot_row <- function(data, cases) {
  measures <- in_parallel(cases, function(case) {
    fit <- learn_dynamics(case$data, snapshots = TRUE, validation = "none", seed = 1)
    cells <- as.matrix(case$data[fit$nodes])
    cells <- cells[round(seq(1, nrow(cells), length.out = min(nrow(cells), 2000))), ]
    rankings <- list(
      fit, ranked(case$data, "increment", replicates = TRUE), score_by_forests(cells, cells, FALSE)
    )
    found <- do.call(rbind, lapply(rankings, evaluate_ranking, case$truth))
    c(
      found$average_precision, found$prevalence[1], sum(fit$pairs$selected),
      sum(compare_networks(fit, case$truth)[c("tp", "reversed")])
    )
  }, numeric(6))
  values <- c(rowMeans(measures)[1:4], rowSums(measures)[5:6])
  names(values) <- c("Snapshots", "Means alone", "ranger", "Chance", "Links called", "True links")
  data.frame(Data = data, t(values), check.names = FALSE)
}

record_table(
  "Snapshots: other cells at each time",
  "Mean average precision of `snapshots = TRUE`, of the default on the cells' means, and of ranger
  forests on up to 2,000 cells, after GENIE3. The cascades and the bursty networks are simulated.
  BN8 to Trees10 are three sets of counts each from Ventre et al. (2023). EGF is 15 markers of real
  mass cytometry at five times (Lun et al. 2017), against a model-labelled and incomplete textbook
  network.",
  suppressWarnings(local({
    markers <- c(
      MEK = "pMEK1and2", ERK = "pERK", RSK = "pP90RSK", S6 = "pS6", CREB = "pCREB", AKT = "pAKT",
      GSK3B = "pGSK3B", PDPK1 = "pPDPK1", S6K = "pS6K", mTOR = "mTOR", EBP1 = "p4EBP1",
      MKK36 = "pMKK3andMKK6", p38 = "pP38", MK2 = "pMAPAPK2", STAT1 = "pSTAT1"
    )
    columns <- c(construct = "construct", time = "minutes", markers)
    egf <- list(
      data = setNames(read_public("lun", "wells.csv.gz")[columns], names(columns)),
      truth = read_public("lun", "truth_textbook.csv")
    )
    counts <- lapply(c("BN8", "FN4", "CN5", "FN8", "Trees10"), function(name) {
      snapshot_row(name, public_cases("snapshots", paste0(name, "_", 1:3)))
    })
    rbind(
      snapshot_row("Kinase cascade", lapply(1:10, snapshot_case)),
      snapshot_row("Bursty, 20 genes", lapply(1:5, bursty_case, 20)),
      snapshot_row("Bursty, 50 genes", lapply(1:3, bursty_case, 50)),
      snapshot_row("Bursty, 100 genes", lapply(1:2, bursty_case, 100)),
      do.call(rbind, counts), snapshot_row("EGF", list(egf))
    )
  }))
)

# For each node, the highest threshold on strength at which it is still a descendant of `origin`.
descent_scores <- function(fit, origin) {
  pairs <- as.data.frame(fit, all = TRUE)
  reach <- setNames(ifelse(fit$nodes == origin, Inf, 0), fit$nodes)
  for (round in seq_along(reach)) {
    reach <- pmax(reach, tapply(pmin(reach[pairs$from], pairs$strength), pairs$to, max)[fit$nodes])
  }
  reach
}

# For each of the `nodes`: the absolute paired t statistic of GSK690693 against DMSO, in logs.
score_by_paired_tests <- function(courses, nodes) {
  frames <- paste(courses$stimulus, courses$time)
  vapply(nodes, function(node) {
    means <- tapply(log(courses[[node]]), list(frames, courses$inhibitor), mean)
    abs(t.test(means[, "GSK690693"] - means[, "DMSO"])$statistic[[1]])
  }, 0)
}

record_table(
  "Descendants of mTOR in HPN-DREAM",
  "One network per cell line from its table as it is (Hill et al. 2016), with no prior; GSK690693 is
  declared to inhibit AKT, and GSK1120212 MEK. A phosphoprotein's score is the weakest arc on its
  best path from mTOR. The AUROC is the mean over the stimuli; chance is 0.5. The peer learns no
  network: it ranks the phosphoproteins by their response to GSK690693.",
  local({
    truth <- na.omit(read.csv(public_data("hpn_dream", "truth_mtor_descendants.csv")))
    targets <- data.frame(
      condition = rep(c("GSK690693", "GSK690693_GSK1120212"), 2:3), effect = "inhibit",
      target = c(rep(c("AKT_pS473", "AKT_pT308"), 2), "MEK1_pS217_S221")
    )
    public_data("hpn_dream", paste0(unique(truth$cell_line), ".csv.gz"))
    aurocs <- in_parallel(split(truth, truth$cell_line), function(known) {
      path <- public_data("hpn_dream", paste0(known$cell_line[1], ".csv.gz"))
      courses <- read.csv(path, check.names = FALSE)
      used <- targets[targets$condition %in% courses$inhibitor, ]
      known <- known[known$antibody %in% setdiff(names(courses), "mTOR_pS2448"), ]
      contexts <- Filter(function(x) var(x$descendant_of_mTOR) > 0, split(known, known$stimulus))
      declared <- ranked(courses, "increment", targets = used)
      rankings <- list(
        descent_scores(declared, "mTOR_pS2448"),
        descent_scores(ranked(courses, "increment"), "mTOR_pS2448"),
        score_by_paired_tests(courses, declared$nodes)
      )
      vapply(rankings, function(scores) {
        mean(vapply(contexts, function(context) {
          evaluate_ranking(unname(scores[context$antibody]), context$descendant_of_mTOR)$auroc
        }, 0))
      }, 0)
    }, numeric(3))
    methods <- c("Inhibitors declared", "Not declared", "Paired t tests")
    data.frame(Method = methods, aurocs, Mean = rowMeans(aurocs))
  })
)
