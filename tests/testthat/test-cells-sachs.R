test_that("the cells are the nine published conditions, on the raw scale", {
  expect_identical(c(table(sachs$condition)), c(
    cd3cd28 = 853L, cd3cd28icam2 = 902L, `cd3cd28+aktinhib` = 911L, `cd3cd28+g0076` = 723L,
    `cd3cd28+psitect` = 810L, `cd3cd28+u0126` = 799L, `cd3cd28+ly` = 848L, pma = 913L, b2camp = 707L
  ))
  expect_false(is.unsorted(as.integer(sachs$condition)))
  expect_identical(unlist(sachs[1, -1]), c(
    raf = 26.4, mek = 13.2, plcg = 8.82, pip2 = 18.3, pip3 = 58.8, erk = 6.61, akt = 17, pka = 414,
    pkc = 17, p38 = 44.9, jnk = 40
  ))
})

test_that("the references and targets speak of those cells", {
  expect_identical(nrow(unique(sachs_network)), 17L)
  expect_identical(nrow(unique(sachs_consensus)), 20L)
  expect_identical(nrow(merge(sachs_network, sachs_consensus)), 16L)
  for (network in list(sachs_network, sachs_consensus)) {
    expect_setequal(unlist(network), names(sachs)[-1])
    expect_true(igraph::is_dag(igraph::graph_from_data_frame(network)))
  }
  expect_setequal(
    setdiff(levels(sachs$condition), sachs_targets$condition),
    c("cd3cd28", "cd3cd28icam2", "cd3cd28+ly")
  )
  expect_true(all(sachs_targets$target %in% names(sachs)))
})
