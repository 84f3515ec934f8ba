# The responses of the genes of a screen, from sums over the cells of its assay.

# Samples times genes. Each entry takes about 50 bytes.
max_gene_table_size <- 2e8

# The table of responses of the markers in `input`, with that of the `other_genes` of `assay`.
estimate_all_responses <- function(input, design, cells, assay, threads, backend) {
  markers <- names(input$values)
  estimate <- function(genes) estimate_gene_responses(genes, design, cells, assay, threads, backend)
  responses <- (if (isTRUE(assay$is_deferred)) estimate(markers)) %||%
    estimate_responses(input, design, cells, new_job("Testing responses", threads))
  responses$other_genes <- estimate(setdiff(assay$genes, c(NA, markers)))
  responses
}

# The table of responses of the `genes` of `assay`. NULL without genes or a second treatment, for
# bulk data, or if it would be too large.
estimate_gene_responses <- function(genes, design, cells, assay, threads, backend) {
  if (length(genes) == 0 || nrow(design$treatments) < 2 || cells$is_bulk) {
    return(NULL)
  }
  sum_cells <- function(samples, covariates) {
    if (max(samples) * as.numeric(length(assay$genes)) > max_gene_table_size) {
      warning(
        "Responses are limited to the markers and cells of the network: samples (", max(samples),
        ") x genes (", length(assay$genes), ") exceeds ", max_gene_table_size,
        ". Give `x` fewer genes.",
        call. = FALSE
      )
      return(NULL)
    }
    sums <- sum_genes(assay, cells$assay_rows, samples, covariates, threads, backend)
    lapply(sums, function(values) values[, match(genes, assay$genes), drop = FALSE])
  }
  controls <- match(design$treatments$control, design$treatments$treatment)
  job <- new_job("Testing all genes", threads)
  found <- cpp_estimate_gene_responses(core_input(cells, design, "auto"), controls, sum_cells, job)
  if (!is.null(found)) shape_responses(found, genes)
}

# The sums of cpp_sum_genes() over the cells `rows` of `assay`, which have the `samples` and the
# `covariates` (covariates by cells).
sum_genes <- function(assay, rows, samples, covariates, threads, backend) {
  cell_count <- sum(count_part_cells(assay))
  layout <- list(
    sample = replace(integer(cell_count), rows, samples),
    covariates = matrix(0, nrow(covariates), cell_count), sample_count = max(samples),
    gene_count = length(assay$genes), has_genes_in_rows = assay$margin == 1,
    is_counts = assay$is_counts
  )
  layout$covariates[, rows] <- covariates
  blocks <- list_blocks(assay)
  # Sending a matrix in memory to a worker would take longer than its sums.
  is_on_disk <- is_delayed(assay$parts[[1]])
  tasks <- if (is_on_disk) group_blocks(blocks) else list(blocks)
  add_sums <- function(total, sums) Map(`+`, total, sums)
  if (is_on_disk && !is.null(backend)) {
    start_job <- function() list(threads = threads, report = invisible)
    sums <- map_tasks(tasks, sum_blocks, backend, NULL, assay, layout, without_frame(start_job))
    return(Reduce(add_sums, sums))
  }
  start_job <- staged_job(new_job("Summing genes", threads), length(blocks))
  total <- sum_blocks(tasks[[1]], assay, layout, start_job)
  for (task in tasks[-1]) total <- add_sums(total, sum_blocks(task, assay, layout, start_job))
  total
}

sum_blocks <- function(blocks, assay, layout, start_job) {
  cpp_sum_genes(function(index) {
    block <- blocks[[index]]
    list(
      values = read_block(assay, block), first_gene = block$genes[1],
      first_cell = block$cell_offset + block$cells[1], job = start_job()
    )
  }, length(blocks), layout)
}
