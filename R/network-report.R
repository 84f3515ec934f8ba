# The HTML report: one page with its scripts, styles and data inside it. R computes the content, in
# the shape that inst/report/types.d.ts declares, and the scripts beside that file render it. Users'
# text reaches the page only as JSON.
report_lines <- function(fits, validation = NULL) {
  if (length(written_nodes(fits)) > max_drawn_nodes) {
    abort("A report can hold up to {max_drawn_nodes} nodes. Write a GraphML or CSV file.")
  }
  directory <- system.file("report", package = "pdabc")
  lines <- readLines(file.path(directory, "report.html"), encoding = "UTF-8")
  references <- gregexpr("(?<=\")[a-z]+[.](js|css)(?=\")", lines, perl = TRUE)
  regmatches(lines, references) <- lapply(regmatches(lines, references), function(files) {
    vapply(file.path(directory, files), encode_data_uri, "")
  })
  report <- build_report(fits, parse_report_validation(validation, fits))
  json <- jsonlite::toJSON(report, auto_unbox = TRUE, null = "null", digits = I(5))
  # An escaped "<" cannot end the script element or open a comment in it.
  replace(lines, trimws(lines) == "{}", gsub("<", "\\u003c", json, fixed = TRUE))
}

encode_data_uri <- function(path) {
  type <- c(js = "text/javascript", css = "text/css")[[tools::file_ext(path)]]
  encoded <- jsonlite::base64_enc(readBin(path, "raw", file.size(path)))
  paste0("data:", type, ";charset=utf-8;base64,", gsub("\\s", "", encoded))
}

build_report <- function(fits, validations) {
  figure <- written_figure(fits, has_layout = FALSE)
  figure$layout <- compute_report_layout(figure)
  effects <- lapply(fits, function(fit) compute_if_available(annotate_effects(fit)))
  styles <- arc_styles[arc_styles$kind %in% figure$arcs$kind, ]
  fills <- intersect(names(perturbation_words), figure$nodes$fill)
  list(
    version = format(utils::packageVersion("pdabc")), fontSize = font_pixels,
    shiftFills = shift_fills, seriesColours = series_colours,
    widthMeaning = tolower(figure$size_title),
    lineLegend = list2DF(list(
      text = styles$kind, colour = styles$colour, head = styles$head,
      isDashed = styles$linetype != "solid"
    )),
    fillLegend = list2DF(list(
      text = unname(perturbation_words[fills]), fill = unname(perturbation_fills[fills])
    )),
    differences = if (length(fits) > 1) tabulate_group_differences(fits, effects),
    views = Map(build_report_view, seq_along(fits), effects, validations, list(fits), list(figure))
  )
}

# The `positions` of all nodes, in rows named by node, and each arc's `bend`. The `omitted` nodes
# lie below the others, since the page draws them only on request.
compute_report_layout <- function(figure) {
  omitted <- list_omitted_nodes(figure$labels, figure$arcs)
  scene <- network_scene(setdiff(figure$labels, omitted), figure$arcs)
  positions <- as.matrix(scene$nodes[c("x", "y")])
  if (length(omitted) > 0) {
    rows <- as.matrix(network_scene(omitted, figure$arcs[0, ])$nodes[c("x", "y")])
    offset <- c(mean(range(positions[, 1])), min(positions[, 2]) - 4 * box_gap)
    positions <- rbind(positions, sweep(rows, 2, offset, "+"))
  }
  rownames(positions) <- c(scene$nodes$name, omitted)
  list(positions = positions, bend = scene$bend, omitted = omitted)
}

# `value`, or NULL if the fit lacks the data to compute it.
compute_if_available <- function(value) {
  tryCatch(suppressMessages(value), pdabc_error = function(error) NULL)
}

# The content for the network at `index` of `fits`. `effects` are its annotated responses, or NULL.
build_report_view <- function(index, effects, validation, fits, figure) {
  fit <- fits[[index]]
  checks <- compute_if_available(check_network(fit))
  nodes <- tabulate_nodes(list(fit))
  positions <- figure$layout$positions[match(nodes$name, rownames(figure$layout$positions)), ,
    drop = FALSE
  ]
  links <- list_report_links(fit, index, figure, positions, checks)
  evidence <- collect_agent_evidence(fit, links, effects)
  list(
    name = names(fits)[index],
    design = list_design_facts(fit),
    heatmap = if (!is.null(effects)) build_report_heatmap(effects),
    agents = tabulate_report_agents(fit),
    nodes = list2DF(list(
      name = nodes$name, x = unname(layout_pixels * positions[, 1]),
      y = unname(-layout_pixels * positions[, 2]), fill = unname(perturbation_fills[nodes$fill]),
      isMeasured = nodes$measured, isOmitted = nodes$name %in% figure$layout$omitted
    )),
    links = describe_links(fit, links, checks, evidence$summaries),
    agentShifts = evidence$shifts, curves = evidence$curves,
    conditionEffects = list_condition_slopes(fit, links),
    inhibition = build_inhibition_view(fit, effects, validation),
    tables = Filter(length, list(
      tabulate_report_links(links, evidence$agents), tabulate_excluded_pairs(checks),
      tabulate_report_responses(fit, effects), tabulate_report_experiments(fit)
    )),
    assumptions = I(one_line(list_report_assumptions(fit))),
    notes = I(remove_code_advice(fit$notes[!is_technical_note(fit$notes)])),
    settings = list_report_settings(fit)
  )
}

# A table of the page. `columns` is a list of text vectors, named by their headings. The page's
# filters read the optional `markers` (a matrix of names), `strength`, and `link` (an index from 0).
new_report_table <- function(id, title, description, columns, ...) {
  rows <- data.frame(row.names = seq_along(columns[[1]]))
  cells <- do.call(cbind, lapply(unname(columns), as.character))
  is_filled <- colSums(!is.na(cells)) > 0 | nrow(cells) == 0
  rows$cells <- replace(cells, is.na(cells), "")[, is_filled, drop = FALSE]
  filters <- list(...)
  for (name in names(filters)) rows[[name]] <- filters[[name]]
  list(
    id = id, title = title, description = one_line(description),
    columns = I(names(columns)[is_filled]), rows = `rownames<-`(rows, NULL)
  )
}

# Named text as a data frame of `name` and `text`, without missing values.
new_report_facts <- function(facts) {
  facts <- facts[!is.na(facts)]
  list2DF(list(name = as.character(names(facts)), text = as.character(facts)))
}

format_interval <- function(estimate, lower, upper) {
  text <- sprintf("%.2f (%.2f to %.2f)", hundredths(estimate), hundredths(lower), hundredths(upper))
  replace(text, is.na(estimate), NA)
}

format_if_known <- function(format, values) replace(sprintf(format, values), is.na(values), NA)

# `items` separated by commas, up to `max_count` of them. NA if there are none.
format_items <- function(items, max_count = 12) {
  rest <- if (length(items) > max_count) paste(" and", length(items) - max_count, "more")
  if (length(items) > 0) paste0(toString(utils::head(items, max_count)), rest) else NA_character_
}
