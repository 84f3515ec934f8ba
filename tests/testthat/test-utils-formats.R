expect_complete_responses <- function(fit) {
  effects <- condition_effects(fit)
  expect_setequal(effects$marker, fit$nodes)
  expect_true(all(effects$lower < effects$shift))
  expect_true(any(effects$kind != "none"))
  expect_silent(plot(effects))
  expect_setequal(check_agents(fit)$target, fit$targets$target)
  reversed <- condition_effects(fit, effects$condition[1])
  expected <- -effects$shift[seq_along(fit$nodes)]
  expect_equal(reversed$shift[reversed$condition == "control"], expected)
}

# Results as earlier releases saved them. If a test here fails, mend the code and keep the file.
for (path in list.files(test_path("fixtures"), "^results-.*rds$", full.names = TRUE)) {
  stored <- readRDS(path)
  results <- stored$results
  networks <- Filter(function(result) inherits(result, "pdabc_network"), results)

  test_that(paste(basename(path), "prints and gives the tables that it gave"), {
    for (kind in names(results)) {
      expect_output(print(results[[kind]]), "[a-z]")
      table <- stored$tables[[kind]]
      expect_identical(as.data.frame(results[[kind]])[names(table)], table[names(table)])
    }
    for (network in networks) {
      expect_output(print(summary(network)), network$method)
      expect_identical(sum(as.matrix(network, feedback = TRUE)), nrow(as.data.frame(network)))
    }
  })

  test_that(paste(basename(path), "is refused only in a later format"), {
    for (result in results[c("consensus", "regions", "series", "subnetworks")]) {
      expect_identical(as.data.frame(replace(result, "format", 0L)), as.data.frame(result))
      expect_error(as.data.frame(replace(result, "format", 99L)), "later version")
      expect_error(print(replace(result, "format", 99L)), "later version")
      expect_error(print(replace(result, "format", NA)), "damaged")
    }
  })

  test_that(paste(basename(path), "is drawn"), {
    withr::local_pdf(NULL)
    plots <- c(
      lapply(results[!names(results) %in% c("differences", "series")], plot),
      lapply(c(plot_strength, plot_convergence, plot_arc), function(draw) draw(results$consensus)),
      list(plot_dynamics(results$increment))
    )
    for (figure in plots) {
      expect_silent(print(figure))
    }
  })

  test_that(paste(basename(path), "is exported and analysed further"), {
    for (result in c(networks, results["subnetworks"])) {
      graph <- igraph::as.igraph(result)
      for (extension in c(".sif", ".dot", ".graphml")) {
        text <- readLines(write_network(result, withr::local_tempfile(fileext = extension)))
        expect_match(text, igraph::V(graph)$name[1], fixed = TRUE, all = FALSE)
      }
      arcs <- read.csv(write_network(result, withr::local_tempfile(fileext = ".csv")))
      expect_identical(compare_networks(arcs, graph)$skeleton_f1, 1)
    }
    lapply(results[c("consensus", "published", "pooled")], expect_complete_responses)
    expect_identical(sum(check_network(results$consensus)$selected), nrow(stored$tables$consensus))
    expect_gt(nrow(link_effects(results$consensus)), 0)
    expect_gt(NROW(predict(results$increment)), 0)
  })
}
