skip_if_not_installed("Matrix")

screen <- simulate_screen(genes = 200, cells = 600, knockouts = 3, counts = 2, seed = 1)
markers <- union(screen$targets$target, paste0("G", 1:3))
barcodes <- withr::with_seed(1, {
  replicate(600, paste0(c(sample(c("A", "C", "G", "T"), 16, TRUE), "-1"), collapse = ""))
})
counts <- `rownames<-`(screen$data, barcodes)
labels <- setNames(as.character(screen$condition), barcodes)

# What the estimator receives of `x`.
get_cells <- function(x, condition = labels, ...) {
  cells <- checked_cells(assign_roles(x, condition, markers, ...))
  cells[c("values", "condition", "covariates")]
}

test_that("a 10x matrix is read as it is loaded, with its labels matched by barcode", {
  expected <- get_cells(counts)
  expect_equal(expected$covariates$depth, log(unname(Matrix::rowSums(counts))))
  loaded <- Matrix::t(counts)
  expect_identical(get_cells(loaded, rev(labels)), expected)
  expect_identical(cell_channels(loaded)$name, colnames(counts))
  rownames(loaded)[which(!rownames(loaded) %in% markers)[1:2]] <- "TBCE"
  expect_identical(get_cells(as.matrix(loaded)), expected)
  expect_error(pdabc(loaded, labels, markers = c(markers, "TBCE")), "duplicate .*TBCE")
  expect_error(pdabc(list("Gene Expression" = loaded, Guides = loaded)), "feature types")
})

test_that("a knock-out that no cell received is noted, and a misspelled one is refused", {
  lost <- data.frame(condition = "G199", target = "G199", effect = "inhibit")
  fit <- pdabc(counts, labels, rbind(screen$targets, lost), markers = markers, seed = 1)
  expect_match(fit$notes, "No cell has these conditions: G199", all = FALSE)
  misspelled <- screen$targets
  misspelled$condition[1] <- paste0(misspelled$condition[1], "x")
  expect_error(pdabc(counts, labels, misspelled, markers = markers), "no such condition")
})

test_that("guide calls become labels by barcode", {
  calls <- text_file(c(
    "cell_barcode,num_features,feature_call,num_umis",
    "AAAC-1,1,g1,20", "AAAG-1,2,g3|g1,5|9", "AACA-1,2,g1|g2,7|7"
  ))
  guides <- data.frame(id = paste0("g", 1:3), target_gene_name = c("STAT1", "STAT1", "JAK2"))
  expect_identical(unname(read_guide_calls(calls)), c("g1", "g1+g3", "g1+g2"))
  expect_identical(
    read_guide_calls(calls, guides, c("AACA-1", "TTTT-1", "AAAG-1")),
    c("AACA-1" = "STAT1", "TTTT-1" = NA, "AAAG-1" = "JAK2+STAT1")
  )
  expect_error(read_guide_calls(calls, guides[-2, ]), "guide \"g2\"")
  expect_error(read_guide_calls(calls, barcodes = "AAAC"), "such as \"AAAC-1\"")
  some_calls <- data.frame(cell_barcode = barcodes, feature_call = labels)[600:101, ]
  cells <- get_cells(Matrix::t(counts), read_guide_calls(some_calls, barcodes = barcodes))
  expect_identical(as.character(cells$condition), unname(labels[101:600]))
})

skip_if_not_installed("SingleCellExperiment")

test_that("DropletUtils' object is read by symbol and barcode, and guides add no depth", {
  values <- rbind(Matrix::t(counts), seq_along(barcodes))
  dimnames(values) <- list(paste0("ENSG", 1:201), NULL)
  x <- SingleCellExperiment::SingleCellExperiment(
    list(counts = values),
    colData = data.frame(Sample = "run", Barcode = barcodes),
    rowData = data.frame(
      Symbol = c(colnames(counts), "g1"),
      Type = rep(c("Gene Expression", "CRISPR Guide Capture"), c(200, 1))
    )
  )
  expect_identical(get_cells(x, rev(labels)), get_cells(counts))
})

test_that("an altExp is chosen by its name or its markers, with the main object's labels", {
  antibodies <- matrix(1:1200 %% 37, 2, dimnames = list(c("pERK", "pS6"), barcodes))
  x <- SingleCellExperiment::SingleCellExperiment(
    list(counts = Matrix::t(counts)),
    colData = data.frame(condition = labels),
    altExps = list(ADT = SummarizedExperiment::SummarizedExperiment(list(counts = antibodies)))
  )
  by_name <- assign_roles(x, assay_type = "ADT")
  expect_identical(by_name$markers, c("pERK", "pS6"))
  expect_equal(by_name$table$pS6, unname(antibodies[2, ]))
  expect_identical(by_name$table$condition, unname(labels))
  expect_identical(assign_roles(x, markers = by_name$markers)$table, by_name$table)
  expect_error(pdabc(x, assay.type = "adt"), "mean \"ADT\"")
})

test_that("a container with cells in rows equals its transpose", {
  values <- matrix(1:90 / 7, 30, dimnames = list(NULL, c("pERK", "pS6", "CD3")))
  cells <- data.frame(condition = rep(c("rest", "stim"), 15))
  panel <- data.frame(marker_class = c("state", "state", "type"), row.names = colnames(values))
  build <- SummarizedExperiment::SummarizedExperiment
  roles <- assign_roles(build(list(exprs = values), rowData = cells, colData = panel))
  expect_identical(roles$markers, c("pERK", "pS6"))
  transposed <- build(list(exprs = t(values)), rowData = panel, colData = cells)
  expect_identical(roles, assign_roles(transposed))
})

test_that("a delayed assay gives what its matrix gives", {
  skip_if_not_installed("DelayedArray")
  cells <- data.frame(patient = 1:4, time = rep(1:3, each = 200), cell_type = "T")
  build <- function(values, name = "counts") {
    SummarizedExperiment::SummarizedExperiment(setNames(list(values), name), colData = cells)
  }
  average <- function(...) suppressMessages(pseudobulk_series(build(...)))$values
  loaded <- Matrix::t(counts)
  for (seed in list(loaded, as.matrix(loaded))) {
    delayed <- DelayedArray::DelayedArray(seed)
    expect_equal(average(delayed), average(loaded))
    expect_equal(get_cells(delayed), get_cells(loaded))
  }
  expect_equal(average(delayed, "X"), average(loaded))
})

test_that("counts in a Seurat object's data layer are not taken for logs", {
  skip_if_not_installed("SeuratObject")
  is_raw <- function(assay) {
    container_parts(suppressWarnings(SeuratObject::CreateSeuratObject(assay)), NULL)$is_raw
  }
  loaded <- Matrix::t(counts)
  assay <- SeuratObject::CreateAssayObject(counts = loaded)
  expect_true(is_raw(assay))
  expect_true(is_raw(SeuratObject::CreateAssayObject(data = loaded)))
  expect_false(is_raw(SeuratObject::CreateAssayObject(data = log1p(loaded))))
  if (utils::packageVersion("SeuratObject") >= "5") {
    expect_true(is_raw(suppressWarnings(methods::as(assay, "Assay5"))))
  }
})
