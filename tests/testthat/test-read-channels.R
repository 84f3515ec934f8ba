# Each panel lists its channels as "name=label", under the kind that each must get.
panels <- list(
  diva = list(
    time = "Time", scatter = c("FSC-A", "FSC-H", "FSC-W", "SSC-A"),
    stain = c("FITC-A=pERK", "Alexa Fluor 647-A=pAKT", "AF700-A", "DAPI-A=CD4", "PE-A=HLA-A"),
    "second reading" = c("FITC-H=pERK", "FITC-W", "AF700-H"),
    viability = c("BV510-A=Live/Dead", "APC-Cy7-A=L/D", "7-AAD-A", "BUV395-A=FVS780")
  ),
  discover = list(
    scatter = c("LightLoss (Violet)-A", "SSC (Imaging)-A", "FSC-T"),
    stain = c("BV421-A=CD3", "PE-A=pS6"), autofluorescence = "AF-A",
    "raw detector" = c(sprintf("UV%d (%d)-A", 1:12, 375 + 1:12), "ImgB1 (535)-A"),
    "image feature" = c(
      "Size (FSC)", "Max Intensity (SSC (Imaging))", "Radial Moment (FITC*)", "Eccentricity (FSC)",
      "Center of Mass (X) (FITC*)", "Delta CoM (A/B)", "Diffusivity (FSC)", "Correlation (A/B)"
    ),
    instrument = c("Saturated", "Sorted", "PlateLocationX", "DeltaTime", "WaveformPresent")
  ),
  gallios = list(
    scatter = c("FS INT LIN", "FS TOF LIN", "SS PEAK LOG"), time = "TIME",
    stain = c("FL1 INT LOG=CD3 PC5", "FL2 INT LOG"),
    "second reading" = c("FL1 INT LIN=CD3 PC5", "FL2 PEAK LOG")
  ),
  moflo = list(
    time = c("TIME MSW", "TIME LSW"), scatter = c("FSCArea", "488-SSC-Height"),
    stain = c("FL1-Area", "FL2-Log_Area", "FITC Log Comp"), instrument = "Pulse Width",
    "second reading" = c("FL1-Height", "FL1-Width", "FL2-Log_Height", "FITC Log", "FITC Lin")
  ),
  influx = list(
    scatter = "FSC Perp", stain = c("*530/40[488]", "FL2Area", "PE-A Compensated"),
    "second reading" = c("530/40[488]", "FL2Height", "PE-A"), viability = "Ghost Red 780",
    instrument = c("Trigger Pulse Width", "Drop Phase Bits", "Tray X")
  ),
  cytoflex = list(
    scatter = c("FSC-Width", "VSSC-A", "Violet SSC-H"), stain = c("FL1-A=PC5-A", "FL2-A=PC7-A"),
    "second reading" = c("FL1-H=PC5-H", "FL2-H=PC7-H")
  ),
  aurora = list(
    scatter = c("SSC-B-A", "SSC-B-H"), stain = c("BUV395-A=AFP", "Spark Blue 550-A=DNAM-1"),
    autofluorescence = c("AF-A", "AF 2-A"), viability = c("Zombie NIR-A", "LIVE DEAD Blue-A"),
    "raw detector" = paste0("V", 1:16, "-A")
  ),
  melody = list(
    scatter = "FSC-A", stain = c("FITC-A", "PE-A"),
    instrument = c("IndexSort", "RegionClassification", "remove_from_all=QC"),
    autofluorescence = c("AF-A=Unstained", "AF2-A=AF_B3", "AF3-A=AF_UV7")
  ),
  old_influx = list(
    time = paste("Time", 1:3), scatter = c("FSCPar", "FSCPerp"), stain = c("530/30", "670/30")
  ),
  two_lasers = list("raw detector" = paste0(rep(c("B", "R"), c(14, 8)), c(1:14, 1:8), "-A")),
  mosaic = list("raw detector" = paste0(rep(c("U", "IR"), c(20, 3)), c(1:20, 1:3), "-A")),
  opteon = list("raw detector" = paste0(rep(c("V", "R"), c(18, 8)), 400 + 15 * 1:26, "-A")),
  bare_masses = list(
    time = "Time", stain = c("pSTAT5-150", "Yb172Di=pS6"), embedding = c("tSNE1_2", "tSNE2_2"),
    unused = c("144", "159", "78Se", "Nd146Di=146")
  ),
  unmixed_later = list("raw detector" = paste0(rep(c("V", "B"), each = 14), 1:14, "-A")),
  symphony = list(stain = paste0(rep(c("V", "B"), each = 14), 500 + 1:14, "-A")),
  sony = list(
    scatter = c("FSC-A", "BSC-A"), stain = c("CD4 : BV421-A", "pS6 : PE-A"), number = "Index",
    autofluorescence = "[AF color 1]-A", "raw detector" = paste0("405CH", 1:12, "-A")
  ),
  miltenyi = list(
    time = "HDR-T", instrument = c("HDR-CE", "HDR-SE", "HDR-V"),
    stain = c(paste0("V", 1:5, "-A"), paste0("B", 1:6, "-A"), "R1-A=CD8 APC-A")
  ),
  stratedigm = list(
    scatter = c("FSC LinH", "405nm 405SSC (405/10) LogH=violet"), instrument = "Width",
    stain = c("FL1 LinA", "FL2 LogA"), "second reading" = c("FL1 LinH", "FL2 LinA", "FL2 LinW")
  ),
  guava = list(scatter = "FSC-HLin", stain = "GRN-B-HLog", "second reading" = "GRN-B-HLin"),
  flowjo = list(
    stain = c("Comp-FITC-A", "<PE-A>=pAKT", "FJComp-APC-A=pS6"),
    "second reading" = c("FITC-A=pERK", "PE-A=pAKT", "APC-A"), number = "Event #",
    embedding = c("tSNE_of_Live_1", "UMAP_2_ABCD", "opt-SNE1"),
    cluster = c("FlowSOM_metacluster_id", "Phenograph_K30")
  ),
  cytof = list(
    stain = c(
      "Y89Di=89Y_CD45", "Cd110Di=CD110", "I127Di=IdU", "Nd150Di=DNA-PKcs", "Yb172Di=pS6_Yb172",
      "Pt194Di=HLA-BC", "Pt198Di=PD-1", "Sm152Di=IR", "Bi209Di=B2M"
    ),
    barcode = c(
      "Pd102Di=BC1_Pd102", "Pd104Di=104Pd", "Pd105Di=105Pd_MCB3", "Pd106Di=Barcode 4",
      sprintf("Cd%dDi=%1$dCd_B2M", 111:113)
    ),
    DNA = c("Ir191Di=191Ir", "Ir193Di=DNA2"), bead = c("Ce140Di=140Ce_EQ", "Ce142Di=Beads"),
    viability = c("Pt195Di=195Pt_Live_Dead", "Rh103Di"),
    unused = c("Pb208Di=Lead", "Gd157Di", "Gd155Di=155Gd_empty", "BCKG190Di=190BCKG"),
    instrument = c("Event_length", "Center", "Offset", "Residual", "beadDist"),
    number = "Original_ID", embedding = "tSNE1"
  ),
  unlabelled_cytof = list(stain = c("Nd150Di", "Yb172Di"), DNA = "Ir191Di", unused = "Ba138Di")
)

panel_file <- function(entries, ...) {
  labels <- ifelse(grepl("=", entries), sub(".*=", "", entries), NA)
  events <- matrix(1, 2, length(entries), dimnames = list(NULL, sub("=.*", "", entries)))
  write_fcs(events, keywords = c(setNames(labels, paste0("$P", seq_along(entries), "S")), ...))
}

kinds_of <- function(x) with(cell_channels(x), setNames(kind, name))

named_columns <- function(names) setNames(data.frame(matrix(0.5, 2, length(names))), names)

test_that("each instrument's channels get their kinds, in any order", {
  withr::local_seed(1)
  for (name in names(panels)) {
    entries <- unlist(panels[[name]], use.names = FALSE)
    wanted <- setNames(rep(names(panels[[name]]), lengths(panels[[name]])), entries)
    for (order in list(entries, sample(entries))) {
      found <- cell_channels(read_quietly(panel_file(order)))
      expect_identical(setNames(found$kind, order), wanted[order], info = name)
      expect_identical(found$learned, found$kind == "stain")
    }
  }
})

test_that("a table's headers are classified as a file's channels are", {
  for (name in setdiff(names(panels), "unlabelled_cytof")) {
    entries <- unlist(panels[[name]], use.names = FALSE)
    wanted <- rep(names(panels[[name]]), lengths(panels[[name]]))
    found <- kinds_of(named_columns(sub("=", " :: ", entries)))
    expect_identical(setNames(found, entries), setNames(wanted, entries), info = name)
  }
  mangled <- make.names(c("FSC-A", "Comp-PE-A :: erk", "PE-A :: erk", "191Ir", "172Yb_pS6"))
  found <- unname(kinds_of(named_columns(mangled)))
  expect_identical(found, c("scatter", "stain", "second reading", "DNA", "stain"))
})

test_that("genes and plain measurements are all stains", {
  names <- c(
    "DNA2", "FSCN1", "SSC5D", "AF4", "Cd109", "HLA-A", "HLA-H", "BCR::ABL1", "PC1", "Bc1", "PI",
    "Clusterin", "x", "y", "area", "size", "V1", "SS", "CD8_T", "IgG (total)", "Center"
  )
  expect_identical(kinds_of(named_columns(names)), setNames(rep("stain", length(names)), names))
  found <- kinds_of(named_columns(c("DNA2", "PC1", "PC2", "UMAP_1")))
  expect_identical(unname(found), c("stain", rep("embedding", 3)))
})

test_that("numbers are masses only if all of them could be", {
  for (names in list(paste0("X", 70:80), c("144", "159"))) {
    expect_setequal(kinds_of(named_columns(c("Time", names)))[-1], "stain")
  }
})

test_that("Cytobank's stacked suffixes are removed", {
  cells <- read_quietly(text_file(c("pS6-172 (v) (v2),erk_(v)", "1,2")))
  expect_named(cells, c("condition", "pS6-172", "erk"))
})

test_that("raw detectors alone get advice to unmix", {
  expect_message(read_cells(panel_file(unlist(panels$two_lasers))), "Export unmixed files")
})

test_that("an instrument's channel without a pulse reading or a label is bookkeeping", {
  entries <- c("FSC-A", "FITC-A", "PE-A", "530/40", "Aux2=pERK", "Gizmo")
  get_kinds <- function(...) unname(kinds_of(read_quietly(panel_file(entries, ...))))[-1]
  expect_identical(get_kinds("$CYT" = "Sorter"), c(rep("stain", 4), "instrument"))
  expect_identical(get_kinds("$CYT" = "Sorter", transformation = "applied"), rep("stain", 5))
})

test_that("flags and counters are bookkeeping if they are so in every file", {
  withr::local_seed(1)
  write_events <- function(akt) {
    write_fcs(cbind(
      "FSC-A" = runif(200), erk = runif(200), akt = akt, "PE-A" = 0, Kept = rbinom(200, 1, 0.9),
      Tick = cumsum(rpois(200, 1))
    ))
  }
  kinds <- kinds_of(read_quietly(c(write_events(0), write_events(runif(200)))))
  expect_identical(names(which(kinds == "instrument")), c("Kept", "Tick"))
})

test_that("FCS 3.2's types and features decide where names cannot", {
  types <- c("Forward Scatter", "Raw_Fluorescence", "Unmixed Fluorescence", "Index", "Mass")
  path <- panel_file(
    paste0("P", 1:6), setNames(types, paste0("$P", 1:5, "TYPE")),
    "$P3ANALYTE" = "CD4", "$P6FEATURE" = "Eccentricity"
  )
  expect_identical(kinds_of(read_quietly(path)), c(
    P1 = "scatter", P2 = "raw detector", CD4 = "stain", P4 = "number", P5 = "stain",
    P6 = "image feature"
  ))
  conventional <- panel_file(c("P1", "P2"), "$P1TYPE" = types[2], "$P2TYPE" = types[2])
  expect_identical(unname(kinds_of(read_quietly(conventional))), c("stain", "stain"))
})

test_that("the reading that the spillover matrix covers is the marker", {
  path <- panel_file(c("FL1-A", "FL1-H", "FL2-A", "FL2-H"), SPILL = "2,FL1-H,FL2-H,1,0.1,0,1")
  expect_identical(names(which(kinds_of(read_quietly(path)) == "stain")), c("FL1-H", "FL2-H"))
})

test_that("markers keep their mass and detector", {
  names <- c("pS6(Yb172)Di", "150Nd_pSTAT5", "Cd163_Sm154", "CD3(Nd(141.907)-Dual)", "CD110", "P38")
  expect_identical(cell_channels(named_columns(names))$mass, c(172, 150, 154, 142, NA, NA))
  found <- cell_channels(read_quietly(panel_file(c("Yb172Di=pS6 (v)", "Comp-PE-A=erk"))))
  expect_identical(found[c("name", "mass", "detector")], data.frame(
    name = c("pS6", "erk"), mass = c(172, NA), detector = c("Yb172Di", "PE-A")
  ))
})

test_that("exported tables give their stains, under the stains' names", {
  exports <- list(
    flowjo = c("FSC-A :: ", "Comp-FITC-A :: erk", "FITC-A :: erk", "Comp-PE-A", "PE-A :: akt"),
    old_flowjo = c("<FITC-A>: erk", "<PE-A> akt", "FITC-A", "<APC-A>: Live/Dead", "Time"),
    omiq = c("Orig_Row_Number", "Er168Di___erk", "Sm152Di___akt", "Ir191Di___DNA1", "umap_1"),
    cytobank = c("Event #", "erk (v)", "akt (v)", "tSNE1", "cluster_number_2"),
    steinbock = c("Object", "erk", "akt", "DNA2", "area", "centroid-0", "axis_major_length")
  )
  for (header in exports) {
    cells <- read_quietly(text_file(c(toString(header), toString(seq_along(header)))))
    expect_identical(assign_roles(cells)$markers, c("erk", "akt"), info = toString(header))
  }
  path <- text_file(c(toString(exports$flowjo), "1,2,3,4,5"))
  spellings <- list(c("Comp-FITC-A", "Comp-PE-A"), c("FITC-A", "PE-A"), exports$flowjo[c(2, 4)])
  for (channel in spellings) {
    cells <- read_quietly(path, panel = data.frame(channel, marker = c("ERK", "AKT")))
    expect_equal(unlist(cells[assign_roles(cells)$markers]), c(ERK = 2, AKT = 4))
  }
})

test_that("panels of other programs pick their stains, and may repeat what they do not pick", {
  path <- panel_file(c("Pd102Di", "Pd104Di", "Ir191Di", "Yb172Di", "Nd150Di", "Nd142Di"))
  names <- c("BC", "BC", "DNA1", "pS6", "pSTAT5", "CD3")
  metals <- c("Pd102", "Pd104", "Ir191", "Yb172", "Nd150", "Nd142")
  sheets <- list(
    data.frame(
      fcs_colname = paste0(metals, "Di"), antigen = names,
      marker_class = c("none", "none", "state", "state", "state", "type")
    ),
    data.frame(channel = metals, name = names, keep = c(1, 1, 1, 1, 1, 0)),
    data.frame(name = paste0(metals, "Di"), desc = names, use = c(0, 0, 0, 1, 1, 0))
  )
  for (panel in sheets) {
    cells <- read_quietly(path, panel = panel)
    expect_identical(assign_roles(cells)$markers, c("pS6", "pSTAT5"))
    expect_identical(names(cells)[2:3], c("BC (Pd102Di)", "BC (Pd104Di)"))
  }
  twice <- data.frame(channel = metals[4:5], marker = "pS6")
  expect_error(read_cells(path, panel = twice), "Yb172Di.*Nd150Di.*\"pS6\"")
})

test_that("many channels that are set aside are counted, not listed", {
  path <- panel_file(unlist(panels$aurora))
  expect_message(read_cells(path), "Not learned.*AF-A.*16 raw detector channels.*cell_channels")
})

test_that("real mass cytometry gives antibodies alone, and each patient on their own", {
  cells <- read_quietly(public_data("ddpr"))
  roles <- assign_roles(cells)
  expect_length(roles$markers, 38)
  expect_false(any(grepl("^BC|DNA|tSNE|Cisplatin|blank|[(]v[)]|Time|length", roles$markers)))
  expect_identical(nlevels(roles$table[[roles$condition]]), 54L)
  expect_identical(roles$channels$mass[roles$channels$name == "pS6"], 172)
})
