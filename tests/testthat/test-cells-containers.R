# Two patients, who differ in both of the independent markers p and q. r follows p.
study <- withr::with_seed(1, {
  patient <- rep(c("a", "b"), each = 300)
  p <- rpois(600, 20 + 30 * (patient == "a"))
  list(
    values = rbind(p, q = rpois(600, 20 + 30 * (patient == "a")), r = rpois(600, p)),
    labels = data.frame(patient, condition = c("rest", "pma"), row.names = paste0("cell", 1:600))
  )
})
colnames(study$values) <- rownames(study$labels)
as_plain <- cbind(study$labels, t(study$values))

arcs_of <- function(x, ...) as.data.frame(pdabc(x, ..., seed = 1), all = TRUE)

single_cells <- function(values = study$values, ...) {
  skip_if_not_installed("SingleCellExperiment")
  SingleCellExperiment::SingleCellExperiment(list(exprs = values), ...)
}

test_that("compressed columns of colData are labels like any other", {
  x <- single_cells(colData = study$labels)
  x$patient <- S4Vectors::Rle(x$patient)
  x$condition <- S4Vectors::Rle(factor(x$condition))
  expect_error(pdabc(x), "\"patient\" holds labels")
  expected <- arcs_of(as_plain, "condition", strata = "patient")
  expect_identical(arcs_of(x, strata = "patient"), expected)
  table <- S4Vectors::DataFrame(patient = x$patient, t(study$values))
  expect_identical(as_cell_table(table)$table$patient, study$labels$patient)
})

test_that("CATALYST's clusters need a role, which a metacluster can take", {
  cluster <- rep(1:100, 6)
  codes <- data.frame(som100 = factor(100:1), meta2 = factor(1 + (100:1 > 30)))
  for (labels in list(cluster, factor(cluster))) {
    x <- single_cells(colData = list(cluster_id = labels), metadata = list(cluster_codes = codes))
    expect_error(pdabc(x), "strata = \"cluster_id\".*\"meta2\"")
    roles <- assign_roles(x, strata = "meta2")
    expect_identical(as.integer(roles$table$meta2), 1L + (cluster > 30))
    expect_identical(roles$strata, "meta2")
  }
  expect_named(pdabc(x, by = "meta2", seed = 1), c("1", "2"))
})

test_that("CATALYST's rows are classified as channels, and keep their masses", {
  rows <- data.frame(
    channel_name = c("Yb172Di", "Nd150Di", "Er170Di", "Ir193Di", "Pd102Di", "Ce140Di"),
    marker_class = c("state", "state", "type", "state", "none", "none"),
    row.names = c("pS6", "pSTAT5", "CD3", "DNA2", "BC1", "Ce140Di")
  )
  values <- matrix(1, 6, 20, dimnames = list(rownames(rows), NULL))
  roles <- assign_roles(single_cells(values, rowData = rows, colData = list(size = 1:20)))
  expect_identical(roles$markers, c("pS6", "pSTAT5"))
  expect_identical(roles$unlearned, c("CD3", "DNA2"))
  expect_identical(roles$channels$mass, c(NA, 172, 150, 170, 193, 102, 140))
  rows$marker_class <- "none"
  expect_identical(assign_roles(single_cells(values, rowData = rows))$markers, rownames(rows)[1:3])
})

test_that("a Seurat object gives what its table gives", {
  skip_if_not_installed("SeuratObject")
  genes <- study$values[c(3, 1, 2), ]
  rownames(genes) <- c("G1", "G2", "G3")
  x <- suppressWarnings(SeuratObject::CreateSeuratObject(genes, meta.data = study$labels))
  x[["ADT"]] <- SeuratObject::CreateAssayObject(study$values)
  expect_identical(cell_channels(x)$name[cell_channels(x)$learned], rownames(genes))
  expect_error(pdabc(x), "\"patient\" holds labels")
  expect_error(pdabc(x, assay.type = "adt"), "mean \"ADT\"")
  expected <- arcs_of(as_plain, "condition", strata = "patient")
  expect_identical(arcs_of(x, strata = "patient", assay.type = "ADT"), expected)
  expect_identical(arcs_of(x, markers = c("p", "q", "r"), assay.type = 2), expected)
  SeuratObject::Idents(x) <- "patient"
  expect_identical(arcs_of(x, strata = "ident", assay.type = "ADT"), expected)

  x$time <- rep(1:3, 200)
  series <- function(x) suppressMessages(pseudobulk_series(x, cell_type = NULL))
  skip_if_not_installed("SingleCellExperiment")
  counts <- SingleCellExperiment::SingleCellExperiment(list(counts = genes), colData = x[[]])
  expect_equal(series(x), series(counts))
})

test_that("a sparse matrix with too many markers is refused while it is sparse", {
  skip_if_not_installed("Matrix")
  # Dense, it would take 320 GB.
  x <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e7, 4000))
  expect_error(differential_network(x, "group", "donor"), "4000 markers .* over a billion")
  x <- Matrix::sparseMatrix(1, 1, x = 1, dims = c(1e7, 12000))
  expect_error(pdabc(x), "12000 markers in its columns")
})
