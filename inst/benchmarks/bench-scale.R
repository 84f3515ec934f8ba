# `fun(...)` runs in a new process. It returns the arcs to compare with `network`, if that is given.
measure_call <- function(work, fun, ..., network = NULL) {
  used <- peak_memory(fun, ...)
  data.frame(
    Work = work, Seconds = used$seconds, MB = used$megabytes,
    F1 = if (is.null(network)) NA else compare_networks(used$value, network)$f1
  )
}

measure_fit <- function(work, study, condition = "condition") {
  measure_call(
    work, function(...) as.data.frame(pdabc(..., seed = 1))[c("from", "to")],
    study$data, condition, study$targets,
    network = study$network
  )
}

measure_pathway <- function(marker_count, cell_count) {
  measure_fit(
    paste("A pathway,", format_figure(cell_count), "cells by", marker_count, "markers"),
    simulate_signalling(marker_count, cell_count / 20, inhibitors = 14, activators = 5, seed = 1)
  )
}

measure_dense_network <- function() {
  study <- simulate_sem("Sim5", seed = 1)
  study$data[-1] <- asinh(study$data[-1] / 5)
  measure_fit("Sim5 after an arcsinh, 20 dense nodes", study)
}

measure_sparse_screen <- function() {
  screen <- simulate_screen(2000, 1e5, knockouts = 200, seed = 1)
  measure_fit("A sparse screen, 100,000 cells by 2,000 genes", screen, screen$condition)
}

# Copies of one block of simulated cells. Each has its own labels, and no counts of their targets.
write_large_screen <- function(path, gene_count, cell_count, knockout_count, block_size = 1e4) {
  block <- t(as.matrix(simulate_screen(gene_count, block_size, knockouts = 0, seed = 1)$data))
  storage.mode(block) <- "integer"
  genes <- rownames(block)
  guides <- c(integer(knockout_count %/% 5), seq_len(knockout_count))
  hits <- withr::with_seed(1, sample(guides, cell_count, replace = TRUE))
  sink <- HDF5Array::HDF5RealizationSink(
    as.integer(c(gene_count, cell_count)),
    type = "integer", filepath = path, name = "counts", H5type = "H5T_STD_U16LE",
    chunkdim = c(length(genes), 200L), level = 1
  )
  for (start in seq(1, cell_count, block_size)) {
    own <- hits[start:(start + block_size - 1)]
    ranges <- IRanges::IRanges(c(1, start), width = dim(block))
    viewport <- DelayedArray::ArrayViewport(dim(sink), ranges)
    DelayedArray::write_block(sink, viewport, replace(block, cbind(own, seq_along(own)), 0L))
  }
  targets <- genes[seq_len(knockout_count)]
  list(
    genes = genes, condition = c("non-targeting", targets)[hits + 1],
    targets = data.frame(condition = targets, target = targets, effect = "inhibit")
  )
}

measure_hdf5_screen <- function() {
  need_package("HDF5Array")
  path <- withr::local_tempfile(fileext = ".h5")
  measure_call("An HDF5 screen, 500,000 cells by 5,000 genes", function(path, screen) {
    counts <- `rownames<-`(HDF5Array::HDF5Array(path, "counts"), screen$genes)
    fit <- pdabc(counts, screen$condition, screen$targets, markers = screen$genes, seed = 1)
    nrow(condition_effects(fit))
  }, path, write_large_screen(path, 5000, 5e5, 1000))
}

measure_time_courses <- function() {
  measure_call(
    "`learn_dynamics()`, 240 nodes in 10 series of 10 times",
    function(courses) learn_dynamics(courses, seed = 1)$converged,
    simulate_maps(10, 120, cells = 1, seed = 1)$courses
  )
}

measure_subnetworks <- function() {
  study <- simulate_subnetworks(1800, cell_types = 10, modules = 10, seed = 1)
  measure_call(
    "`shisma()`, 1,800 genes in 10 cell types",
    function(...) nrow(as.data.frame(suppressMessages(shisma(..., seed = 1)))),
    study$data, study$network
  )
}

record_table(
  "Large inputs",
  "One default call each on simulated data, in a new process. MB is the peak memory beyond the
  input. The screens have 200 and 1,000 knock-outs. The HDF5 file holds 50 copies of 10,000 cells,
  in which only the knocked-out genes respond, and its time includes `condition_effects()`.",
  rbind(
    measure_pathway(50, 2e4), measure_pathway(500, 2e4), measure_pathway(40, 1e6),
    measure_dense_network(), measure_sparse_screen(), measure_hdf5_screen(),
    measure_time_courses(), measure_subnetworks()
  )
)

# Seconds for a pathway's cells, with wells as samples.
time_plate_study <- function(markers = 10, cells = 2e4, samples = 100, conditions = 10) {
  pathway <- simulate_signalling(markers, cells, inhibitors = 0, activators = 0, seed = 1)
  x <- Filter(is.numeric, pathway$data)
  x$well <- paste0("w", rep_len(seq_len(samples), nrow(x)))
  x$condition <- rep_len(c("control", paste0("drug", seq_len(conditions - 1))), nrow(x))
  time_call(pdabc(x, "condition", reference = "control", seed = 1))$seconds
}

record_table(
  "Ten times the input",
  "Medians of three calls on a simulated pathway of 10 markers and 20,000 cells in 100 wells of 10
  conditions, with one of these multiplied by ten.",
  local({
    sizes <- list(cells = 2e5, samples = 1000, conditions = 100, markers = 100)
    base <- time_plate_study()
    seconds <- vapply(names(sizes), function(name) do.call(time_plate_study, sizes[name]), 0)
    data.frame(
      Multiplied = names(sizes), `Before (s)` = base, `After (s)` = seconds, Ratio = seconds / base,
      check.names = FALSE
    )
  })
)
