study <- small_study(modules = 2)
fit <- quiet_shisma(study$data, study$network)
genes <- unique(study$data$gene)
pathways <- list(planted = study$modules$genes[[1]], wide = genes[1:60], absent = "XYZ")

test_that("enrichment equals Fisher's test, from a list or a GMT file as people save it", {
  found <- enrich_subnetworks(fit, pathways)
  expect_identical(found$gene_set[1], "planted")
  for (row in seq_len(nrow(found))) {
    own <- genes %in% fit$subnetworks$genes[[found$id[row]]]
    listed <- genes %in% pathways[[found$gene_set[row]]]
    expect_equal(found$p[row], fisher.test(own, listed, alternative = "greater")$p.value)
    expect_setequal(found$genes[[row]], genes[own & listed])
  }
  expect_equal(found$q, p.adjust(found$p, "BH", n = 2 * 2))

  path <- withr::local_tempfile(fileext = ".gmt")
  members <- vapply(pathways, function(set) paste(tolower(c(set, set[1])), collapse = "\t"), "")
  writeLines(c("", paste0(names(pathways), "\t\t", members, "\t\t")), path, sep = "\r\n")
  expect_identical(enrich_subnetworks(fit, path), found)
  writeLines("a,b,c", path)
  expect_error(enrich_subnetworks(fit, path), "no GMT file")
  expect_error(enrich_subnetworks(fit, pathways[3]), "names like \"XYZ\"")
  expect_error(enrich_subnetworks(fit, unname(pathways)), "named list")
})

test_that("the analysis of variance equals lm(), with gaps and with groups", {
  values <- pseudobulk_series(study$data)$values[1:4, , , 1]
  values[, 2, 3] <- values[2, 5, 1] <- values[3, 1, ] <- NA
  values[4, , ] <- 0.1
  groups <- factor(rep(1:2, 4))
  by_lm <- function(gene, null, full) {
    rows <- data.frame(y = c(values[gene, , ]), patient = gl(8, 1), time = gl(6, 8), group = groups)
    anova(lm(null, rows), lm(full, rows))[2, "Pr(>F)"]
  }
  expect_equal(
    anova_p_values(values, NULL), c(vapply(1:3, by_lm, 0, y ~ patient, y ~ patient + time), NA)
  )
  expect_equal(
    anova_p_values(values, groups),
    c(vapply(1:3, by_lm, 0, y ~ patient + time, y ~ patient + time * group), NA)
  )
  compared <- compare_with_anova(fit, pathways)
  expect_identical(compared$both, lengths(study$modules$genes))
  expect_equal(compared$jaccard, compared$both / compared$anova)
  expect_identical(compared$sets_jaccard[1], 1)
})

test_that("overlaps are Jaccard indices, and SHAP scores cover each gene and word", {
  many <- quiet_shisma(study$data, study$network, statistic = "words", alpha = 0.9)
  sets <- as.data.frame(many)$genes
  expect_equal(unname(subnetwork_overlaps(many)), outer(sets, sets, Vectorize(jaccard_index)))
  scores <- shap_scores(fit, "type2")
  expect_identical(dimnames(scores), dimnames(fit$counts$type2$holders))
  holders <- fit$counts$type2$holders[, "HLH"]
  expect_equal(unname(scores[, "HLH"]), cpp_shap_scores(holders, rep(8, 120)))
  expect_error(shap_scores(fit, "type3"), "no such cell type")
})

test_that("a fit without subnetworks gives empty results", {
  empty <- quiet_shisma(transform(study$data, value = 0), study$network)
  expect_identical(nrow(enrich_subnetworks(empty, pathways)), 0L)
  expect_identical(dim(subnetwork_overlaps(empty)), c(0L, 0L))
  expect_identical(compare_with_anova(empty, pathways)$anova, c(0L, 0L))
})
