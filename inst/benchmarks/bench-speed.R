source(system.file("scripts", "write-fcs.R", package = "pdabc"), local = TRUE)

list_real_studies <- function() {
  read_untargeted <- function(data, condition, ...) {
    names(data)[names(data) == condition] <- "condition"
    list(data = data, arguments = list(...))
  }
  list(
    Sachs = get_sachs(), `Lun, cells` = read_study("lun"),
    `Lun, wells` = read_untargeted(
      read_public("lun", "wells.csv.gz"), "construct",
      dose = "GFP", context = "minutes", reference = "GFP-FLAG-1"
    ),
    scIDseq = read_study("scidseq", strata = "plate"), Dixit = read_study("dixit"),
    Frangieh = read_frangieh(), Papalexi = read_study("papalexi", strata = "replicate"),
    `BCR-XL` = read_untargeted(
      read_public("bcrxl", "bcrxl.csv.gz"), "condition",
      donor = "patient"
    ),
    HDStIM = read_untargeted(read_public("hdstim", "chi11.csv.gz"), "stim", strata = "population")
  )
}

# Seconds of `learn(values, study)` in a new process, or `timeout` if it takes longer.
time_peer <- function(learn, package, values, study, timeout = 5) {
  need_package(package)
  session <- callr::r_session$new()
  on.exit(session$kill())
  session$run(function(...) {
    loadNamespace(..1)
    assign("inputs", list(...)[-1], globalenv())
    NULL
  }, list(package, detached(learn), values, study))
  session$call(function() {
    inputs <- get("inputs")
    system.time(inputs[[1]](inputs[[2]], inputs[[3]]))[["elapsed"]]
  })
  if (session$poll_process(1000 * timeout) == "timeout") {
    return(timeout)
  }
  answer <- session$read()
  if (!is.null(answer$error)) stop(answer$error)
  answer$result
}

time_real_study <- function(study, name) {
  ours <- time_call(run_study(study), repeats = if (name == "Sachs") 9 else 1)
  values <- asinh(as.matrix(study$data[intersect(ours$value$nodes, names(study$data))]))
  values <- values[, apply(values, 2, stats::sd) > 0]
  gies <- 100 * time_peer(learn_with_gies, "pcalg", values, study)
  boss <- 100 * time_peer(learn_with_boss, "rCausalMGM", values, study)
  data.frame(
    Study = name, Cells = nrow(values), Markers = ncol(values), `pdabc (s)` = ours$seconds,
    `100 GIES runs (s)` = gies, `100 BOSS runs (s)` = boss,
    `Times faster` = min(gies, boss) / ours$seconds, check.names = FALSE
  )
}

record_table(
  "Real studies",
  "One call of the default, which gives each link a strength. A peer needs a bootstrap for that. Its
  time is extrapolated from one run on the arcsinh values, on one thread. A run is stopped after 5
  s, so 500 is a lower bound. The last column compares with the faster peer.",
  local({
    studies <- list_real_studies()
    do.call(rbind, Map(time_real_study, studies, names(studies)))
  })
)

# `ours` and `peer` are results of time_call().
compare_times <- function(work, ours, peer_name, peer) {
  data.frame(
    Work = work, `pdabc (s)` = ours$seconds, Peer = peer_name, `Peer (s)` = peer$seconds,
    `Times faster` = peer$seconds / ours$seconds, check.names = FALSE
  )
}

time_sachs <- function() {
  peer <- with_bnlearn(function(x) {
    levels <- time_call(bnlearn::discretize(x, "hartemink", breaks = 3, ibreaks = 60), 1)
    searches <- time_call(bnlearn::boot.strength(levels$value, R = 50, algorithm = "hc"), 1)
    list(seconds = levels$seconds + 4 * searches$seconds)
  }, pdabc::sachs[-1])
  ours <- time_call(run_study(get_sachs()), 9)
  compare_times("Default on Sachs", ours, "bnlearn: Hartemink and 200 `hc` runs, from 50", peer)
}

time_dense_networks <- function() {
  lapply(c("pcalg", "rCausalMGM"), need_package)
  sparse <- simulate_sem(
    nodes = 50, density = 8 / 49, conditions = 1, cells = 1000, noise_sd = c(0.7, 1.5),
    standardize = TRUE, seed = 1
  )
  dense <- simulate_sem("Sim9", seed = 1)
  rbind(
    compare_times(
      "Default on 50 nodes of mean degree 8", time_call(run_study(sparse, threads = 1)),
      "One BOSS run", time_call(learn_with_boss(as.matrix(sparse$data[-1]), sparse), 1)
    ),
    compare_times(
      "Default on Sim9", time_call(run_study(dense, threads = 1), 1),
      "One GIES run", time_call(learn_with_gies(as.matrix(dense$data[-1]), dense), 1)
    )
  )
}

time_discrete_network <- function(name) {
  cells <- sample_bif(read_bif(public_data("bif", paste0(name, ".bif.gz"))), 2e4)
  compare_times(
    paste0("`method = \"pooled\"` on ", toupper(name), ", 20,000 rows"),
    time_call(pdabc(cells, method = "pooled", score = "bdeu", seed = 1)), "`bnlearn::tabu()`",
    with_bnlearn(function(x) time_call(bnlearn::tabu(x, score = "bde"), 1), cells)
  )
}

test_with_limma <- function(counts, conditions, guides) {
  sums <- as.matrix(counts %*% Matrix::t(Matrix::fac2sparse(guides)))
  design <- stats::model.matrix(~ conditions[match(levels(guides), guides)])
  values <- log2(1e6 * sweep(sums + 0.5, 2, colSums(sums) + 1, `/`))
  fit <- limma::eBayes(limma::lmFit(values, design), trend = TRUE)
  stats::p.adjust(fit$p.value[, -1], "BH")
}

time_screen <- function() {
  lapply(c("limma", "scuttle"), need_package)
  screen <- simulate_screen(2000, 1e5, knockouts = 200, seed = 1)
  counts <- Matrix::t(screen$data)
  guides <- interaction(screen$condition, rep_len(1:3, ncol(counts)))
  labels <- withr::with_seed(1, lapply(c(patient = 8, time = 6, cell_type = 10), sample, 1e5, TRUE))
  create_experiment <- SingleCellExperiment::SingleCellExperiment
  x <- create_experiment(
    list(counts = counts),
    colData = data.frame(condition = screen$condition, guide = guides)
  )
  course <- create_experiment(list(logcounts = log1p(counts)), colData = list2DF(labels))
  rbind(
    compare_times(
      "Responses of 2,000 genes to 200 knock-outs in 100,000 cells",
      time_call(condition_effects(
        pdabc(x, targets = screen$targets, markers = screen$targets$target[1:2], seed = 1)
      )),
      "Sums by guide and limma-trend", time_call(test_with_limma(counts, screen$condition, guides))
    ),
    compare_times(
      "`pseudobulk_series()` of those cells in 480 samples", time_call(pseudobulk_series(course)),
      "`scuttle::aggregateAcrossCells()`", time_call(repeats = 1, scuttle::aggregateAcrossCells(
        course, SummarizedExperiment::colData(course),
        statistics = "mean", use.assay.type = "logcounts"
      ))
    )
  )
}

time_reading <- function() {
  need_package("data.table")
  events <- matrix(withr::with_seed(1, stats::rlnorm(2e7, 4)), ncol = 40)
  colnames(events) <- paste0("M", 1:40)
  fcs_path <- write_fcs(events, withr::local_tempfile(fileext = ".fcs"))
  csv_path <- withr::local_tempfile(fileext = ".csv")
  data.table::fwrite(data.frame(condition = c("rest", "pma"), signif(events, 6)), csv_path)
  rbind(
    compare_times(
      "`read_cells()`, FCS of 80 MB", time_call(suppressMessages(read_cells(fcs_path))),
      "`readBin()` of its floats", time_call(readBin(fcs_path, "double", length(events), 4))
    ),
    compare_times(
      "`read_cells()`, CSV of 160 MB", time_call(suppressMessages(read_cells(csv_path))),
      "`data.table::fread()`, two threads", time_call(data.table::fread(csv_path, nThread = 2))
    )
  )
}

time_discretizing <- function() {
  cells <- simulate_sem(nodes = 20, density = 0.2, cells = 500, seed = 1)$data[-1]
  compare_times(
    "`discretize_cells()`, Hartemink, 5,000 cells by 20",
    time_call(suppressMessages(discretize_cells(cells, "hartemink", 3)), 9),
    "`bnlearn::discretize()`",
    with_bnlearn(function(x) time_call(bnlearn::discretize(x, "hartemink", breaks = 3), 1), cells)
  )
}

time_dynamics <- function() {
  need_package("ranger")
  courses <- simulate_maps(10, 18, cells = 1, times = 10, seed = 1)$courses
  values <- as.matrix(courses[-(1:2)])
  starts <- which(courses$series[-1] == courses$series[-nrow(courses)])
  compare_times(
    "`learn_dynamics()`, the ranking of 36 nodes",
    time_call(
      learn_dynamics(courses, validation = "none", permutations = 0, threads = 1, seed = 1)
    ),
    "A ranger forest for each node",
    time_call(repeats = 1, apply(values[starts + 1, ] - values[starts, ], 2, function(changes) {
      ranger::ranger(
        x = values[starts, ], y = changes, importance = "impurity", num.threads = 1,
        write.forest = FALSE, oob.error = FALSE
      )
    }))
  )
}

time_regions <- function() {
  maps <- simulate_maps(series = 1, seed = 1)$maps
  moments <- interaction(maps$frames[c("time", "protein")])
  means <- t(rowsum(t(as.matrix(maps)), moments) / tabulate(moments))
  frames <- maps$frames[match(levels(moments), moments), ]
  compare_times(
    "`find_regions()`, 6,628 voxels, 2 to 10 clusters",
    time_call(find_regions(means, frames, threads = 1, seed = 1)), "`stats::kmeans()`",
    withr::with_seed(1, time_call(repeats = 1, lapply(2:10, function(cluster_count) {
      suppressWarnings(stats::kmeans(means, cluster_count, iter.max = 100, nstart = 10))
    })))
  )
}

record_table(
  "Each feature beside its peer",
  "Medians of repeated calls; work that takes seconds runs once. pdabc has one thread beside BOSS,
  GIES, ranger and `kmeans()`. Files are read from the page cache.",
  rbind(
    time_sachs(), time_dense_networks(), time_discrete_network("alarm"),
    time_discrete_network("hepar2"), time_screen(), time_reading(), time_discretizing(),
    time_dynamics(), time_regions()
  )
)
