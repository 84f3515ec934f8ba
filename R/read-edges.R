#' Networks as they are downloaded
#'
#' [network_prior()], [compare_networks()] and [read_interactions()] take these tables, as data
#' frames or as files, which may be compressed with gzip or zip. Column names match in any case.
#'
#' | Source | The ends of an edge | Direction | Score |
#' |---|---|---|---|
#' | Your own | `from` and `to`, or `source` and `target` | As written | `weight` |
#' | OmniPath | `source_genesymbol`, `target_genesymbol` | If `is_directed` | |
#' | OmniPath's enzymes | `enzyme_genesymbol`, `substrate_genesymbol` | As written | |
#' | SIGNOR | `ENTITYA`, `ENTITYB` | As written | `SCORE` |
#' | PhosphoSitePlus's kinases | `GENE`, `SUB_GENE` | As written | |
#' | BioGRID (TAB 2 or 3) | `Official Symbol Interactor A` and `B` | None | |
#' | STRING | `protein1`, `node1`, `gene1` or `preferredName_A` ... | None | `combined_score` |
#' | STRINGdb | `from` and `to`, beside `combined_score` | None | `combined_score` |
#' | A `.sif` file | Source, relation and one or more targets | By the relation | |
#'
#' The SIF relations `pp`, `interacts-with`, `in-complex-with`, `binds` and the like have no
#' direction. [write_network()] writes an unresolved arc as `interacts`: it is compared and required
#' as it is written, and otherwise counts both ways.
#'
#' @section Directness, direction and sign:
#' * SIGNOR's indirect rows (`DIRECT` is `NO` or `f`) and BioGRID's genetic interactions are
#'   skipped, as are rows of a download in which one end has no name.
#' * If OmniPath lists a pair both ways, `consensus_direction` decides. The other direction gets
#'   half the weight in a prior, and is neither required nor part of a truth.
#' * A prior keeps the sign of OmniPath's stimulation and inhibition columns, SIGNOR's `EFFECT`, a
#'   SIF relation such as `-1` or `activates`, or your own column `sign`.
#'
#' @section Complexes and families:
#' An edge of a complex or a family also holds for each of its members.
#'
#' | Source | Members |
#' |---|---|
#' | OmniPath | The genes that its name joins with underscores |
#' | SIGNOR's complexes | The subunits in its `form complex` rows, and the parts of `TSC1/TSC2` |
#' | SIGNOR's families | The parts of `SMAD2/3`, and the download's genes that add a digit to it |
#' | CellNOpt's SIF | The inputs of a gate such as `and1` each get an edge to its output |
#'
#' The genes of SIGNOR's AKT, ERK1/2, GSK3, JAK, JNK, MEK1/2, p38, p70S6K, PKA, PKC, RAF, RAS and
#' STAT5 are built in. For any other family, list its name in `genes`.
#'
#' @section Markers and genes:
#' Databases name genes, and panels name antibodies. `genes` says which genes each marker stands
#' for, and gives the marker all their edges. It is a named list or vector, such as
#' `list(pERK = c("MAPK1", "MAPK3"), pMEK = "MAP2K1")`, or a table or its path with the columns
#' `marker` and `gene`. Several genes in a field are separated by commas, semicolons or spaces.
#' Letter case plays no part, and a gene that is not listed keeps its name.
#'
#' STRING's downloads name proteins by identifier. Give its `protein.info` or `protein.aliases` file
#' as `proteins` to turn them into genes, or any table of identifiers and then names.
#'
#' @name network_files
#' @examples
#' signor <- data.frame(
#'   ENTITYA = c("RAF1", "MAP2K1", "MAP2K1", "TP53"),
#'   ENTITYB = c("MAP2K1", "MAPK1", "MAPK3", "MDM2"), SCORE = c(0.9, 0.8, 0.7, 0.9)
#' )
#' genes <- list(raf = "RAF1", mek = "MAP2K1", erk = c("MAPK1", "MAPK3"))
#' network_prior(weights = signor, genes = genes)$weights
#' compare_networks(sachs_network, signor, genes = genes)
NULL

edge_format <- function(source, from, to, directed = FALSE, is_wide = FALSE) {
  list(source = source, ends = c(from, to), directed = directed, is_wide = is_wide)
}

# The first format whose ends a table has is its own. Names are as edge_keys() spells them.
edge_formats <- list(
  edge_format("OmniPath", "sourcegenesymbol", "targetgenesymbol", TRUE, is_wide = TRUE),
  edge_format("OmniPath", "enzymegenesymbol", "substrategenesymbol", TRUE, is_wide = TRUE),
  edge_format("PhosphoSitePlus", "gene", "subgene", TRUE, is_wide = TRUE),
  edge_format("SIGNOR", "entitya", "entityb", TRUE, is_wide = TRUE),
  edge_format("BioGRID", "officialsymbolinteractora", "officialsymbolinteractorb", is_wide = TRUE),
  edge_format("BioGRID", "officialsymbola", "officialsymbolb"),
  edge_format("own", "from", "to", TRUE),
  edge_format("STRING", "gene1", "gene2"),
  edge_format("STRING", "node1", "node2"),
  edge_format("STRING", "preferrednamea", "preferrednameb"),
  edge_format("STRING", "protein1", "protein2"),
  edge_format("own", "source", "target", TRUE)
)

edge_value_columns <- c("weight", "combinedscore", "score", "selected")

edge_keys <- function(names) sub("^#+", "", name_key(names))

find_edge_format <- function(keys) {
  format <- Find(function(format) all(format$ends %in% keys), edge_formats)
  if (identical(format$source, "own")) {
    if ("isdirected" %in% keys) {
      format$source <- "OmniPath"
    } else if ("combinedscore" %in% keys && !"weight" %in% keys) {
      format[c("source", "directed")] <- list("STRING", FALSE)
    }
  }
  format
}

# The edges of a table or file, as a list of
#   edges   a data frame of `from`, `to`, the columns of annotate_edges(), and any values
#   source  "own", "SIF" or a database
#   nodes   any that a SIF file lists alone
# `untitled` makes a table of `from` and `to` from one whose columns have other names, or stops.
read_edges <- function(x, name, untitled) {
  if (is_path(x) && matches_name(x, "[.]sif([.]gz)?$")) {
    return(read_sif(x))
  }
  ends <- unlist(lapply(edge_formats, `[[`, "ends"))
  details <- c(edge_value_columns, edge_annotation_columns)
  is_wide <- function(keys) isTRUE(find_edge_format(keys)$is_wide)
  table <- read_download(x, name, c(ends, details), is_wide, function(keys) keys %in% ends)
  if (is.null(find_edge_format(edge_keys(names(table))))) {
    table <- untitled(table)
  }
  keys <- edge_keys(names(table))
  format <- find_edge_format(keys)
  if (anyDuplicated(keys[keys %in% format$ends])) {
    abort("{.arg {name}} has more than one column for an end of its edges: {.val {names(table)}}.")
  }
  edges <- stats::setNames(table[match(format$ends, keys)], c("from", "to"))
  is_text <- !vapply(edges, is.numeric, NA)
  edges[is_text] <- lapply(edges[is_text], function(end) unguard_formulas(as.character(end)))
  details <- intersect(details, keys)
  edges[details] <- table[match(details, keys)]
  edges <- annotate_edges(drop_unusable_edges(edges, format, name), format$source, format$directed)
  list(edges = expand_groups(edges, format$source), source = format$source)
}

# The same with the ends as text. A file must name its columns, or its first arc would pass for a
# header. A data frame of two need not.
read_arcs <- function(x, name) {
  found <- read_edges(x, name, function(table) {
    if (is_path(x) || length(table) != 2 || any(edge_keys(names(table)) %in% c("from", "to"))) {
      abort(
        "{.arg {name}} needs the columns {.field from} and {.field to}, not {.val {names(table)}}.",
        "{.code ?network_files} lists the other tables that are read."
      )
    }
    stats::setNames(table, c("from", "to"))
  })
  found$edges[c("from", "to")] <- lapply(found$edges[c("from", "to")], as.character)
  found
}

# A download has entities without a name. In a user's table, a blank end is a mistake.
drop_unusable_edges <- function(edges, format, name) {
  blank_count <- is.na(edges$from) + is.na(edges$to)
  if (!format$is_wide || all(blank_count > 0)) {
    rows <- which(blank_count == 1)
    refuse_any(rows, "Row {first} of {.arg {name}} names only one end of its edge.")
  }
  dropped <- c(which(blank_count > 0), which(as.logical(is_indirect_edge(edges, format$source))))
  if (length(dropped) > 0) table_rows(edges, seq_len(nrow(edges))[-dropped]) else edges
}

# A table, or the file of one, which may be zipped. Where its header `is_wide`, a database wrote it:
# only the columns `wanted` are read, and quotes in its free text mean nothing.
read_download <- function(x, name, wanted, is_wide, is_label) {
  if (is_path(x)) {
    check_file(x)
    if (matches_name(x, "[.]zip$")) {
      x <- unzip_table(x, withr::local_tempdir())
    }
    # PhosphoSitePlus has a date and a licence above its header.
    lines <- if (!matches_name(x, "[.]xls[xm]?$")) reading(x, readLines(x, 10, warn = FALSE))
    lines <- sub("^\ufeff", "", iconv(as.character(lines), "UTF-8", "UTF-8", sub = "?"))
    # Up to version 11.0, the header of STRING's aliases has hashes between its names.
    keys <- lapply(strsplit(lines, "\t| ##"), edge_keys)
    header <- Position(is_wide, keys)
    if (!is.na(header)) {
      return(as_table(read_plain_columns(x, header, keys[[header]], wanted), name, NULL))
    }
  }
  as_table(x, name, NULL, if (is_path(x)) wanted, function(names) is_label(edge_keys(names)))
}

# The `selected` columns below the line `header`, whose fields are `keys`.
read_plain_columns <- function(path, header, keys, selected) {
  source <- local_unzipped(path)
  columns <- which(keys %in% selected)
  table <- reading(path, data.table::fread(
    file = source, sep = "\t", quote = "", skip = header, header = FALSE, select = columns,
    fill = TRUE, na.strings = c("", "NA"), encoding = "UTF-8", data.table = FALSE,
    showProgress = FALSE, nThread = getOption("pdabc.threads", 2L)
  ))
  stats::setNames(table, keys[columns])
}

unzip_table <- function(path, folder) {
  members <- reading(path, utils::unzip(path, list = TRUE))
  if (nrow(members) != 1) {
    abort("{.file {path}} holds {nrow(members)} files. Unzip it, and give the one that you want.")
  }
  check_file_size(members$Length, max_file_bytes, path)
  reading(path, utils::unzip(path, junkpaths = TRUE, exdir = folder))
}

# As in Cytoscape, fields are separated by tabs if the file has any, and otherwise by spaces.
read_sif <- function(path) {
  check_file(path)
  source <- local_unzipped(path)
  lines <- reading(path, readLines(source, warn = FALSE, encoding = "UTF-8"))
  check_utf8(lines, path)
  separator <- if (any(grepl("\t", lines, fixed = TRUE))) " *\t\\s*" else " +"
  fields <- strsplit(trimws(sub("^\ufeff", "", lines)), separator, perl = TRUE)
  widths <- lengths(fields)
  if (any(widths == 2)) {
    abort("Line {which(widths == 2)[1]} of {.file {path}} needs a source, a relation and a target.")
  }
  fields <- as.character(unlist(fields))
  place <- sequence(widths)
  start <- (seq_along(fields) - place + 1)[place > 2]
  relation <- tolower(fields[start + 1])
  edges <- new_table(list(
    from = fields[start], to = fields[place > 2], is_unresolved = relation == "interacts",
    sign = parse_signs(relation),
    is_directed = !matches_name(relation, "^(pp|gl)$|[ _-]with$|^(neighbor.of|bind(s|ing))$")
  ))
  is_header <- start == 1 & grepl("^(interaction|relation)", relation) &
    matches_name(edges$from, "^(source|from|node|gene|participant)")
  alone <- fields[cumsum(widths)[widths == 1]]
  list(edges = remove_gates(table_rows(edges, which(!is_header))), source = "SIF", nodes = alone)
}

# Each edge's score from 0 to 1, or NULL if there are none. STRING's run to 1,000.
edge_scores <- function(edges, name) {
  score <- edges[["combinedscore"]] %||% edges[["score"]]
  if (is.character(score)) {
    score <- parse_numbers(score, NULL, "score", name)
  }
  if (all(is.na(score))) {
    return(NULL)
  }
  refuse_any(
    if (!is.numeric(score)) score[is.na(as_number(as.character(score))) & !is_missing_word(score)],
    "{.arg {name}} has the score {.val {first}}, which is not a number."
  )
  score <- as_number(if (is.numeric(score)) score else as.character(score))
  unfit <- which(score < 0 | score > 1000)
  refuse_any(unfit, "Row {first} of {.arg {name}} needs a score from 0 to 1, or to 1000.")
  score / if (any(score > 1, na.rm = TRUE)) 1000 else 1
}

# The `edges`, with the `rows` among them written the other way too.
with_reversed <- function(edges, rows) {
  rows <- which(rows)
  both <- table_rows(edges, c(seq_len(nrow(edges)), rows))
  both[c("from", "to")] <- list(c(edges$from, edges$to[rows]), c(edges$to, edges$from[rows]))
  both
}
