#' What each channel holds
#'
#' Lists the numeric columns of some cells, and says which are stains. Only stains are learned by
#' default. The others stay in the table, and can be named in `markers` or `covariates`.
#'
#' The kind is told from the channel's name (`$PnN`), its label (`$PnS`) and its type in FCS 3.2, as
#' BD, Beckman Coulter, Cytek, Sony, Miltenyi, Stratedigm and CyTOF instruments write them, and as
#' FlowJo, Cytobank, OMIQ and steinbock export them. A name that could be a gene, such as `DNA2`, is
#' set aside only among other channels of a cytometer.
#'
#' Evidence other than names also counts:
#'
#' * Unlabelled detectors are raw if one laser has 8 numbered ones or 15 named by wavelength, if
#'   there are 45 in all, or if there are 10 beside unmixed channels.
#' * If an instrument's own FCS file names the pulse readings (`-A`, `-H`), an unlabelled channel
#'   without one is bookkeeping.
#' * In [read_cells()], so is a column beside scatter or shapes that names no detector and holds a
#'   flag (at most two whole numbers) or a counter in every file of at least 100 cells.
#'
#' Tables from CellProfiler, QuPath, Harmony and MCMICRO (CyCIF) give one marker for each stain and
#' compartment, under its column's name: the mean, or else the median, sum, quartile or maximum.
#'
#' | `kind` | Examples |
#' |---|---|
#' | `"stain"` | `pERK`, `172Yb_pS6`, and a fluorescence detector without a label |
#' | `"time"`, `"scatter"` | `Time`, `FSC-A`, `SS INT`, `BSC-A`, `LightLoss` |
#' | `"DNA"`, `"viability"` | `DNA1_Ir191`, `DAPI`, `Cisplatin`, `Live/Dead`, `Zombie NIR` |
#' | `"barcode"`, `"bead"` | `BC1`, one antibody on three or more metals, `140Ce_Beads` |
#' | `"unused"` | `blank`, and a bare isotope or mass beside labelled ones |
#' | `"second reading"` | A height beside its area, an uncompensated twin, a stain's maximum |
#' | `"raw detector"` | A spectral cytometer's `V7-A` or `405CH7-A`: unmix these first |
#' | `"autofluorescence"` | `AF-A`, `[AF color 1]` |
#' | `"image feature"` | `Eccentricity (FSC)`, `centroid-0`, `Nucleus: Area`, `AreaShape_Area` |
#' | `"embedding"`, `"cluster"` | `tSNE1`, `UMAP_2`, `FlowSOM_metacluster` |
#' | `"number"` | `Event #`, `Object`, `Orig_Row_Number` |
#' | `"instrument"` | `Event_length`, `Residual`, `HDR-V` |
#' | `"design"` | `dose`, `minutes`: these need a role, as labels do |
#' | `"other"` | A number in `colData`, or one that was merged in for whole samples |
#'
#' @param x Cells, in any of the forms in [cell_inputs].
#' @param assay.type The assay, if `x` is a SummarizedExperiment or a Seurat object.
#' @return A data frame with a row for each numeric column: its `name` and `kind`, its isotope's
#'   `mass` and its `detector` where they are known, and whether it is `learned` by default.
#' @examples
#' cells <- data.frame(
#'   Time = 1:3, "FITC-A" = 4:6, "FITC-H" = 4:6, "172Yb_pS6" = 7:9, tSNE1 = 0,
#'   check.names = FALSE
#' )
#' cell_channels(cells)
#' @export
cell_channels <- function(x, assay.type = NULL) { # nolint: object_name_linter.
  input <- as_cell_table(x, assay.type, keeps_sparse = TRUE, finds_depth = TRUE)
  cbind(input$channels, learned = !input$channels$name %in% input$annotations)
}

channel_fields <- c("name", "kind", "mass", "detector")

stain_names <- function(channels) channels$name[channels$kind == "stain"]

# Among counts of genes, DNA2, SS18 and Cd109 are genes like any other.
gene_channels <- function(names) {
  each <- function(value) rep(value, length(names))
  list2DF(list(name = names, kind = each("stain"), mass = each(NA_real_), detector = names))
}

# The rows of a table of channels for the columns `names`: of several, the first in `order`.
channel_rows <- function(channels, names, order = seq_along(channels$name)) {
  table_rows(channels, order[match(names, channels$name[order])])
}

# The table of channels for the numeric `columns`. What a reader has found, `known`, stands.
# `samples` are the label columns that tell its samples apart.
describe_channels <- function(columns, known, samples) {
  names <- as.character(names(columns))
  is_known <- names %in% known$name
  if (!is.null(known) && all(is_known)) {
    return(channel_rows(known, names))
  }
  channels <- classify_channels(table_channels(columns))
  if (!is.null(known)) {
    channels[is_known, ] <- channel_rows(known, names[is_known])
  }
  # merge() brings in a patient's age or outcome, which no cell was stained for. It drops the roles
  # of its second table, but the column of files remains.
  has_samples <- if (is.null(known)) "file" %in% names(samples) else length(samples) > 0
  added <- which(!is_known & channels$kind == "stain" & has_samples)
  within <- if (length(added) > 0) group_codes(samples)
  if (length(added) > 0 && (!is.null(known) || max(within, 0) < length(within) / min_cells)) {
    channels$kind[added[vapply(columns[added], adds_no_groups, NA, within = within)]] <- "other"
  }
  channels
}

# The channels of a list of `columns`, of which one may be the row numbers that R, readr or pandas
# saved.
table_channels <- function(columns, rename = FALSE) {
  names <- as.character(names(columns))
  channels <- header_channels(names, rename)
  unnamed <- which(tolower(names) %in% row_number_names)
  counts_rows <- vapply(.subset(columns, unnamed), is_row_number, NA) | names[unnamed] == "...1"
  channels$type[unnamed[counts_rows]] <- "index"
  channels
}

row_number_names <- c("x", "v1", "...1", "unnamed: 0")

is_rising <- function(x) isFALSE(is.unsorted(x, strictly = TRUE))

is_row_number <- function(x) {
  is.numeric(x) && length(x) > 9 && is_rising(x[1:10]) && is_rising(x) && all(x == round(x))
}

# One sentence on the columns `aside`, in which many channels of a kind are only counted.
annotations_note <- function(aside, channels) {
  if (length(aside) == 0) {
    return(NULL)
  }
  kind <- channels$kind[match(aside, channels$name)]
  count <- tabulate(match(kind, kind))[match(kind, kind)]
  many <- count > 4 & !is.na(kind)
  aside[many] <- paste(count, kind, "channels")[many]
  paste0(
    "Not learned unless named in `markers`: ", toString(unique(aside), width = 400), ".",
    if (any(many)) " cell_channels() lists them."
  )
}

describe_raw_detectors <- function(channels) {
  if ("raw detector" %in% channels$kind && !"stain" %in% channels$kind) {
    "The channels are a spectral cytometer's raw detectors. Export unmixed files to learn from."
  }
}

# Fewer cells could look like flags or counters by chance.
min_evidence_cells <- 100

# Beside scatter or shapes, a column that is no detector's is bookkeeping if it holds a flag or a
# counter in every one of `tables`, while other stains do not.
classify_by_values <- function(channels, tables) {
  tables <- Filter(function(table) nrow(table) >= min_evidence_cells, tables)
  if (length(tables) == 0 || !any(channels$kind %in% c("scatter", "image feature"))) {
    return(channels)
  }
  is_stain <- channels$kind == "stain"
  has_detector <- !is.na(channels$mass) | has_reading(channels$detector) %in% TRUE
  candidates <- which(is_stain & !has_detector)
  is_bookkeeping <- vapply(channels$name[candidates], function(name) {
    is.null(Find(function(table) !is_flag_or_counter(table[[name]]), tables))
  }, NA)
  if (sum(is_bookkeeping) < sum(is_stain)) {
    channels$kind[candidates[is_bookkeeping]] <- "instrument"
  }
  channels
}

is_flag_or_counter <- function(values) {
  matches <- function(values) {
    is.numeric(values) && isTRUE(all(values == round(values))) &&
      (length(unique(values)) <= 2 || !is.unsorted(values))
  }
  matches(utils::head(values, min_evidence_cells)) && matches(values)
}
