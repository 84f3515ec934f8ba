stains <- c("pERK", "pAKT", "pS6")

# A text file with the header `columns` below the lines `preamble`, and random numbers.
write_image_table <- function(columns, preamble = NULL, sep = ",", text_columns = list()) {
  values <- replicate(length(columns), round(stats::rlnorm(30), 3), simplify = FALSE)
  header <- paste(c(names(text_columns), columns), collapse = sep)
  rows <- do.call(paste, c(unname(text_columns), values, sep = sep))
  text_file(c(preamble, header, rows), if (sep == ",") ".csv" else ".txt")
}

expand_names <- function(pattern, ...) as.character(outer(c(...), stains, sprintf, fmt = pattern))

get_markers <- function(x) with(cell_channels(x), name[learned])

# Each program's columns: the `markers`, and the `others`.
programs <- list(
  cycif = list(
    markers = c(stains, "pRB_background_subtracted"),
    others = c(
      "CellID", paste0("DNA", 1:12), "A488", "AF555", "A647_background", "X_position", "Y_position",
      "Area"
    )
  ),
  mcmicro = list(
    markers = expand_names("%2$s_%1$sMask", "nuclei", "cellRing"),
    others = c(
      "CellID", paste0("DNA_", 1:3, "_nucleiMask"), "bg2a_nucleiMask", "X_centroid", "Solidity",
      "column_centroid", "MajorAxisLength", expand_names("%2$s_nucleiMask_intensity_%1$s", "median")
    )
  ),
  cellprofiler = list(
    markers = expand_names("Intensity_%sIntensity_%s", "Mean"),
    others = c(
      "ObjectNumber", "AreaShape_Area", "AreaShape_Zernike_1_1", "Location_Center_X",
      "Number_Object_Number", "Parent_Nuclei", "Children_Spots_Count", "Metadata_Site",
      "Intensity_MeanIntensity_DAPI", "Neighbors_NumberOfNeighbors_Adjacent",
      "Math_Ratio", "Classify_Large", "TrackObjects_Displacement_50",
      expand_names("Intensity_%sIntensity_%s", "Median", "Integrated", "Std", "UpperQuartile"),
      expand_names("%s_%s", "Intensity_MeanIntensityEdge", "Intensity_MassDisplacement"),
      expand_names("%s_%s_3_00", "Texture_Contrast", "Location_MaxIntensity_X", "Granularity_1")
    )
  ),
  qupath = list(
    markers = expand_names("%s: %s mean", "Nucleus", "Cell"),
    others = c(
      "Centroid X \u00b5m", "Nucleus: Area", "Cell: Max caliper", "Cell: Circularity",
      "Nucleus/Cell area ratio", "Nucleus: DAPI mean", "Smoothed: 25 \u00b5m: Cell: pERK mean",
      expand_names("Cell: %2$s %1$s", "std dev", "max", "min", "range", "sum")
    )
  ),
  stardist = list(
    markers = expand_names("%2$s: %1$s: Median", "Cytoplasm", "Membrane"),
    others = c(
      "Centroid Y px", "Detection probability: x", "Nucleus: Length \u00b5m",
      "Ir(191)_191Ir: Cell: Mean", expand_names("%2$s: Membrane: %1$s", "Std.Dev.", "Max")
    )
  ),
  harmony_named_outputs = list(
    markers = expand_names("Cells - %2$s %1$s", "Mean"),
    others = c("Object No", "X", "Cells - Nucleus Width", expand_names("Cells - %2$s %1$s", "Sum"))
  ),
  harmony = list(
    markers = c(
      expand_names("Nuclei - Intensity %s %s Mean", "Nucleus", "Ring Region"), "Nuclei - pRB Mean"
    ),
    others = c(
      "Row", "Column", "Plane", "Field", "Object No", "X", "Y", "Position X [\u00b5m]",
      "Cell Count",
      "Nuclei - Nucleus Area [\u00b5m\u00b2]", "Nuclei - Intensity Nucleus HOECHST 33342 Mean",
      "Nuclei - Object No in Cells", "Nuclei - Nucleus Ratio Width to Length",
      expand_names("Nuclei - Intensity Nucleus %2$s %1$s", "StdDev", "Maximum", "Sum", "CV [%]")
    )
  )
)

test_that("each program's table gives one marker for each stain and compartment", {
  withr::local_seed(1)
  for (name in names(programs)) {
    markers <- programs[[name]]$markers
    path <- write_image_table(sample(unlist(programs[[name]], use.names = FALSE)), sep = "\t")
    expect_setequal(get_markers(read_quietly(path)), markers)
    expect_setequal(get_markers(read.delim(path, encoding = "UTF-8")), make.names(markers))
  }
})

test_that("CellProfiler's two header rows are joined", {
  withr::local_seed(1)
  means <- expand_names("Intensity_%sIntensity_%s", "Mean")
  objects <- rep(c("Nuclei", "Cytoplasm"), c(4, 3))
  path <- write_image_table(c("ObjectNumber", means, means), paste(objects, collapse = ","))
  expect_identical(get_markers(read_quietly(path)), paste0(objects[-1], "_", means))
})

test_that("Harmony's export takes a plate map, and its shapes are covariates", {
  withr::local_seed(1)
  markers <- expand_names("Nuclei - Intensity %s %s Mean", "Nucleus")
  path <- write_image_table(
    c(markers, "Nuclei - Nucleus Area"),
    preamble = c("Database Name\tlocal", "Plate Name\tplate, first", "", "[Data]"), sep = "\t",
    text_columns = list(
      Row = 2, Column = c(3, 10), "Object No" = 1:30,
      "Bounding Box" = sprintf("[%d,1,5,9]", 1:30), Compound = ""
    )
  )
  cells <- read_quietly(path)
  expect_identical(cells$well, rep(c("B03", "B10"), 15))
  expect_identical(attr(cells, "roles")$sample, "well")
  mapped <- read_quietly(path, text_file(c(",3,10", "B,DMSO,MEKi")))
  expect_identical(mapped$condition == "MEKi", mapped$Column == 10)
  roles <- assign_roles(mapped, covariates = "Nuclei - Nucleus Area")
  expect_identical(roles$markers, markers)
  expect_error(read_cells(path, data.frame(well = "A1", condition = "x")), "well \"A1\"")
})

test_that("CellProfiler's metadata give the wells, and its file names need no role", {
  withr::local_seed(1)
  markers <- expand_names("Intensity_%sIntensity_%s", "Mean")
  path <- write_image_table(markers, text_columns = list(
    ImageNumber = 1:6, Metadata_Well = c("A01", "A02"), FileName_DNA = paste0(1:6, ".tif")
  ))
  expect_identical(assign_roles(read_quietly(path))$markers, markers)
  mapped <- read_quietly(path, data.frame(well = c("A1", "A2"), drug = c("DMSO", "MEKi")))
  expect_identical(mapped$drug == "MEKi", mapped$ImageNumber %% 2 == 0)
  expect_identical(assign_roles(mapped)$markers, markers)
})

test_that("a statistic in a name makes no image of a plain table", {
  cells <- data.frame(erk_mean = 1:3, erk_max = 1:3, MAX = 1:3, area = 1:3, DNA12 = 1:3)
  expect_identical(get_markers(cells), names(cells))
})

test_that("a row of units is no cell, and costs no wells", {
  header <- "Row,Column,Object No,Cells - pS6 Mean,Cells - pERK Mean"
  rows <- sprintf("2,%d,%d,%d.5,%d.25", 3:4, 1:6, 6:1, c(2, 7, 1, 8, 2, 8))
  expected <- plain(read_quietly(text_file(c(header, rows))))[-1]
  expect_identical(expected$well, rep(c("B03", "B04"), 3))
  for (units in c(",,,a.u.,a.u.", "-,-,,-,-", "-,-,#,[AU],(AU)")) {
    expect_equal(plain(read_quietly(text_file(c(header, units, rows))))[-1], expected)
  }
  expect_error(read_cells(text_file(c(header, rows, ",3,7,1.5,2.5"))), "Row 7 .* well")
})
