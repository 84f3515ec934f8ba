# What every bench-<area>.R may use. run.R attaches pdabc and this file, and then runs the script:
#
#   Rscript inst/benchmarks/run.R --dry-run responses
#
# A script is a series of record_table() calls, under its heading in run.R; bench-responses.R is a
# short example.

# Prints a data frame, and hands it to run.R for docs/benchmarks.md. `method` says how it was
# measured. Do the work inside the `table` argument: if that lacks public data or a peer, only this
# table is skipped. Numbers are shown to three digits.
record_table <- function(title, method, table) {
  body <- tryCatch(
    c(strwrap(method, 100), "", markdown_table(table)),
    benchmark_skip = function(skip) paste("Not run:", conditionMessage(skip))
  )
  lines <- c(paste("###", title), "", body, "")
  signalCondition(structure(class = c("benchmark_table", "condition"), list(lines = lines)))
  message(paste(lines, collapse = "\n"))
}

markdown_table <- function(table) {
  as_text <- function(column) {
    if (is.logical(column)) column <- ifelse(column, "yes", "no")
    text <- if (is.numeric(column)) format_figure(column) else column
    ifelse(is.na(column), "", gsub("|", "\\|", text, fixed = TRUE))
  }
  rows <- c(
    paste(names(table), collapse = " | "),
    paste(ifelse(vapply(table, is.numeric, NA), "---:", "---"), collapse = " | "),
    do.call(paste, c(unname(lapply(table, as_text)), sep = " | "))
  )
  paste("|", rows, "|")
}

format_figure <- function(x) vapply(x, format, "", digits = 3, big.mark = ",", scientific = 6)

skip_benchmark <- function(...) stop(errorCondition(paste0(...), class = "benchmark_skip"))

# The path of a file or folder under PDABC_DATA_DIR, as in public_data("bif", "alarm.bif.gz").
public_data <- function(...) {
  folder <- Sys.getenv("PDABC_DATA_DIR")
  if (!nzchar(folder) || !all(file.exists(file.path(folder, ...)))) {
    skip_benchmark("it needs `", file.path(...)[1], "` in the folder that `PDABC_DATA_DIR` names.")
  }
  file.path(folder, ...)
}

# Loads a peer that runs in this R, such as pcalg, so that loading is not timed.
need_package <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    skip_benchmark("it needs the package ", package, ".")
  }
}

# vapply() for runs that are not timed: two at once, or as many as the environment variable MC_CORES
# says, on one thread each. Without `template` the result is a list.
in_parallel <- function(items, fun, template = NULL) {
  cores <- if (.Platform$OS.type == "windows") 1 else as.integer(Sys.getenv("MC_CORES", "2"))
  withr::local_options(pdabc.threads = 1)
  results <- parallel::mclapply(items, function(item) {
    tryCatch(fun(item), error = identity)
  }, mc.cores = cores)
  lapply(Filter(function(result) inherits(result, "error"), results), stop)
  if (is.null(template)) results else vapply(results, identity, template)
}

# Evaluates `call` several times. Returns the median wall time as `seconds`, and the last `value`.
time_call <- function(call, repeats = 3) {
  call <- substitute(call)
  frame <- parent.frame()
  seconds <- numeric(repeats)
  for (i in seq_len(repeats)) {
    value <- NULL
    gc()
    started <- Sys.time()
    value <- eval(call, frame)
    seconds[i] <- as.numeric(Sys.time() - started, units = "secs")
  }
  list(seconds = stats::median(seconds), value = value)
}

# Returns fun(...) from an R with bnlearn attached, which may not be this R. `fun` sees only its
# arguments and time_call().
# `with_bnlearn(function(cells) time_call(bnlearn::tabu(cells), repeats = 1), cells)` is typical.
with_bnlearn <- function(fun, ...) {
  rscript <- Sys.getenv("PDABC_PEER_RSCRIPT")
  if (nzchar(rscript)) {
    # Another R must not inherit this one's libraries.
    withr::local_envvar(
      R_HOME = NA, R_LIBS = NA, R_LIBS_SITE = NA, R_LIBS_USER = NA, LD_LIBRARY_PATH = NA
    )
  } else {
    need_package("bnlearn")
    rscript <- file.path(R.home("bin"), "Rscript")
  }
  call_in_child(rscript, "bnlearn", fun, list(...))
}

# Runs fun(...) in a new R with pdabc attached. Returns `megabytes`, the peak resident memory beyond
# what R and the arguments took, with `seconds` and `value`. `fun` sees only its arguments, and
# should return little. It reads Linux's accounts, so elsewhere `megabytes` is NA.
peak_memory <- function(fun, ...) {
  measure <- function(fun, arguments) {
    megabytes <- function(field) {
      if (!file.exists("/proc/self/status")) {
        return(NA_real_)
      }
      as.numeric(sub("kB", "", read.dcf("/proc/self/status", field))) * 1024 / 1e6
    }
    gc()
    before <- megabytes("VmRSS")
    timed <- time_call(do.call(fun, arguments, quote = TRUE), repeats = 1)
    c(megabytes = megabytes("VmHWM") - before, timed)
  }
  rscript <- file.path(R.home("bin"), "Rscript")
  call_in_child(rscript, "pdabc", measure, list(detached(fun), list(...)))
}

detached <- function(fun) {
  environment(fun) <- globalenv()
  fun
}

call_in_child <- function(rscript, package, fun, arguments) {
  request <- withr::local_tempfile()
  answer <- withr::local_tempfile()
  script <- withr::local_tempfile()
  parts <- list(fun = detached(fun), arguments = arguments, time_call = detached(time_call))
  saveRDS(parts, request, compress = FALSE)
  writeLines(deparse(bquote({
    suppressPackageStartupMessages(library(.(package)))
    list2env(readRDS(.(request)), globalenv())
    saveRDS(do.call(fun, arguments, quote = TRUE), .(answer), compress = FALSE)
  })), script)
  if (system2(rscript, shQuote(script)) != 0) {
    stop("The call failed in ", rscript, "; its message is above.", call. = FALSE)
  }
  readRDS(answer)
}

# Reads a discrete network in the BIF of the Bayesian network repository. Returns `network`, a
# from/to data frame, and `nodes`: for each its `levels`, `parents` and `table`, which has a column
# per level and a row per parent state, the first parent varying fastest.
read_bif <- function(path) {
  text <- paste(readLines(path), collapse = " ")
  captures <- function(pattern, text) regmatches(text, gregexec(pattern, text, perl = TRUE))[[1]]
  items <- function(text) strsplit(trimws(text), "\\s*,\\s*")

  variables <- captures("variable\\s+(\\S+)\\s*\\{[^{]*\\{([^}]*)\\}", text)
  levels <- stats::setNames(items(variables[3, ]), variables[2, ])
  families <- captures("probability\\s*\\(\\s*([^\\s|)]+)\\s*\\|?([^)]*)\\)\\s*{([^}]*)}", text)
  read_family <- function(node, parents, body) {
    rows <- captures("(?:table|\\(([^)]*)\\))([^;]*);", body)
    table <- do.call(rbind, lapply(items(rows[3, ]), as.numeric))
    if (length(parents) > 0) {
      states <- do.call(paste, unname(expand.grid(levels[parents])))
      table <- table[match(states, vapply(items(rows[2, ]), paste, "", collapse = " ")), ]
    }
    stopifnot(ncol(table) == length(levels[[node]]), abs(rowSums(table) - 1) < 1e-3)
    list(levels = levels[[node]], parents = parents, table = table)
  }
  nodes <- Map(read_family, families[2, ], items(families[3, ]), families[4, ])[names(levels)]
  parents <- lapply(nodes, `[[`, "parents")
  network <- data.frame(from = unname(unlist(parents)), to = rep(names(nodes), lengths(parents)))
  list(nodes = nodes, network = network)
}

# Draws a data frame of factors from the result of read_bif().
sample_bif <- function(bif, rows, seed = 1) {
  graph <- igraph::graph_from_data_frame(bif$network, vertices = names(bif$nodes))
  columns <- list()
  withr::local_seed(seed)
  for (name in names(igraph::topo_sort(graph))) {
    node <- bif$nodes[[name]]
    state <- 0L
    for (parent in columns[rev(node$parents)]) {
      state <- state * nlevels(parent) + as.integer(parent) - 1L
    }
    left <- stats::runif(rows)
    codes <- 1L
    for (level in seq_len(ncol(node$table) - 1)) {
      left <- left - node$table[state + 1L, level]
      codes <- codes + (left > 0)
    }
    columns[[name]] <- structure(codes, levels = node$levels, class = "factor")
  }
  list2DF(columns[names(bif$nodes)])
}

read_public <- function(...) utils::read.csv(public_data(...))

# A study is a list of `data` with a column `condition`, `targets`, further `arguments` of pdabc(),
# and the true `network` if there is one.
run_study <- function(study, fun = pdabc::pdabc, ...) {
  do.call(fun, c(list(study$data, "condition", study$targets, seed = 1, ...), study$arguments))
}

read_study <- function(directory, file = "cells.csv.gz", ...) {
  data <- read_public(directory, file)
  targets <- read_public(directory, "targets.csv")
  targets$target <- ifelse(is.na(targets$target), NA, make.names(targets$target))
  targets <- targets[targets$condition %in% data$condition, ]
  list(data = data, targets = targets, arguments = list(...))
}

get_sachs <- function() {
  list(data = pdabc::sachs, targets = pdabc::sachs_targets, network = pdabc::sachs_network)
}

read_orton <- function() {
  study <- read_study("orton", "orton.csv.gz")
  study$data <- study$data[c("condition", grep("Active$", names(study$data), value = TRUE))]
  c(study, list(network = read_public("orton", "truth.csv")[c("from", "to")]))
}

read_cnr <- function() read_study("cnr", "wells.csv", context = "cell_line")

read_frangieh <- function() {
  study <- read_study(
    "frangieh",
    context = "context", covariates = "total_umi", reference = "control"
  )
  study$data$total_umi <- log(study$data$total_umi)
  study
}

# The peers of pdabc() take a numeric matrix of cells by markers and the study. They return the arcs
# of one graph as `from`, `to` and `resolved`, which says that its whole equivalence class has that
# direction. They use no other function of this file, so they can run in a new process.
learn_with_gies <- function(values, study) {
  by_condition <- split(as.character(study$targets$target), as.character(study$targets$condition))
  hits <- lapply(by_condition, function(targets) which(colnames(values) %in% targets))
  family <- unique(c(list(integer()), unname(hits)))
  indices <- match(hits, family)[match(study$data$condition, names(hits))]
  loadNamespace("pcalg")
  found <- pcalg::gies(methods::new(
    "GaussL0penIntScore", values, family, replace(indices, is.na(indices), 1L),
    intercept = TRUE
  ))
  ends <- which(methods::as(found$repr, "matrix"), arr.ind = TRUE)
  data.frame(
    from = colnames(values)[ends[, 1]], to = colnames(values)[ends[, 2]],
    resolved = !t(methods::as(found$essgraph, "matrix"))[ends]
  )
}

learn_with_boss <- function(values, study) {
  edges <- rCausalMGM::boss(as.data.frame(values), threads = 1)$edges
  fields <- matrix(as.character(unlist(strsplit(as.character(edges), " "))), nrow = 3)
  data.frame(from = fields[1, ], to = fields[3, ], resolved = fields[2, ] == "-->")
}
