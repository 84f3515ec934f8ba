# What instruments and analysis programs call the channels that are no stain.
#
# A pattern must match a whole name in plain form: in lower case, with single spaces for
# punctuation, and without its metal or its pulse reading (-A, Log). The first rule that matches
# decides. It reads the "label" ($PnS if there is one), since a dye's detector may hold another
# stain, or "both" the label and the channel. A name that could also be a gene or a measurement
# counts only `among` the channels of a "cytometer", the features of an "image", the nuclear
# stains of several "cycles" of imaging, or "components".
channel_rule <- function(kind, reads, among, ...) {
  c(kind = kind, reads = reads, among = among, pattern = paste(..., sep = "|"))
}

channel_rules <- rbind(
  # Beckman Coulter splits the clock in two words, and Miltenyi's is HDR-T.
  channel_rule(
    "time", "both", "any",
    "time( ?(stamp|[ml]sw|m?s|sec|[xy]|[1-4]))?", "time [0-9 ]+ sec", "time (msec|min|seconds)",
    "hdr"
  ),
  channel_rule(
    "design", "both", "any", "(dose|conc|concentration)( [^ ]{1,3}( ml)?)?",
    "minutes|hours|days?", "time ?point"
  ),
  # CellProfiler's metadata describe the experiment, unless they only locate the image.
  channel_rule(
    "number", "both", "image",
    "(image )?metadata (site|field|frame|series|channel.*|row|col(umn)?|plane|size.*|[cztxy])",
    "(.* )?(object|image) ?(no|number)( in .+)?", "field( row| col)?|plane|frame",
    "(?!.*intensity)([^ ]+ )?(parent|children|group) .+"
  ),
  channel_rule("design", "both", "image", "(image )?metadata .+"),
  channel_rule(
    "image feature", "both", "any",
    # BD FACSDiscover
    "(size|(max|total) intensity|diffusivity|correlation|delta com|center of mass) .+",
    "(radial|(long|short) axis) moment.*", "moment (long|short).*", "eccentricity.*",
    # steinbock, histoCAT, CellProfiler, Amnis, Attune CytPix and Hyperion
    "centroid.*", "(axis )?(major|minor) ?(axis)? ?length", "area ?shape .+", "location .+",
    "[xyz] (position|centroid)", "pos [xyz]", "(width|height) px", "number neighbors",
    "percent touching", "(aspect ratio|gradient rms|raw max pixel|area m[0-9]{2}).*",
    "[a-z]+(microns|percent)", "(start|end) push", "pushes duration",
    # Harmony, and CellProfiler's columns with an object's name in front
    "position [xyz]( .+)?", ".+ (area ?shape|location center)( .+)?"
  ),
  channel_rule(
    "image feature", "both", "image",
    "[xyz]", "area", "perimeter", "solidity", "extent", "orientation", "euler ?number", "label",
    "(row|column) centroid", "cell count", "num .+", "distance to .+",
    # CellProfiler's categories, and the statistics of an object's edge
    "(.+ )?(location|texture|granularity|radialdistribution|correlation|neighbors|distance) .+",
    "(.+ )?(math|classify|trackobjects|objectskeleton|imagequality|areaoccupied|threshold) .+",
    "(image )?(count|executiontime|moduleerror|scaling) .+",
    "(.+ )?intensity ([a-z]+intensityedge|massdisplacement) .+",
    "(.+ )?(area|volume|perimeter|circularity|roundness|caliper|diameter|eccentricity)( .+)?",
    ".+ (length|width)"
  ),
  channel_rule(
    "scatter", "both", "any",
    "(.* )?([0-9]{3}|[vbry]|uv|yg|ir|violet)?[fs]sc[0-9]*([ahw]|area|height|width|lin|log)?( .*)?",
    "[fs]sc(par|perp)",
    "(.* )?(forward|side|back) ?scatter.*", "light ?loss.*", "axial light loss.*"
  ),
  # Beckman Coulter, Sony and Apogee
  channel_rule(
    "scatter", "both", "cytometer",
    "[fs]s[0-9]{0,2}", "bsc", "([0-9]{3} ?)?[slm]als", "ev", "extinction"
  ),
  channel_rule(
    "instrument", "both", "any",
    "(event|cell) ?length", "hdr .*", "(trigger )?pulse( ?width)?", "bead ?dist",
    "bc separation dist", "mahalanobis dist", "flow ?(ai|cut|clean)", "good ?vs ?bad", "peacoqc.*"
  ),
  # CyTOF's Gaussian parameters, and what sorters record of each event
  channel_rule(
    "instrument", "both", "cytometer",
    "center", "offset", "width", "residual", "amplitude", "ratio", "aux", "tlsw", "tmsw", "info",
    "saturated", "sorted", "sort ?(ing|result|enable|classifier|index|status).*",
    "drop ?(phase|id).*", "phase ?offset.*", "delta ?time.*", "spectral ?event.*", "waveform.*",
    "merged.*", "reserved.*", "(row|column|tray [xy]|plate ?location.*)",
    "(protocol|packet|flow ?rate).*", "(regions?|gates?|roi bits|classifier bits|lut)[0-9 ]*",
    "event ?(label|width|info).*", "sort", "t0", "adc ?[0-9]+", "density",
    "index ?sort.*", "region ?classification", "remove from .+", "qc"
  ),
  channel_rule(
    "embedding", "both", "any",
    "(.* )?((opt|fit|bh|vi|h|t) ?sne|umap|trimap|pacmap|phate|embedsom|isomap)[0-9xy]?( .*)?",
    "(pca ?|pc |diff(usion)? ?map ?)[0-9]+", "(.* )?pseudotime|wanderlust"
  ),
  channel_rule("embedding", "both", "components", "pc[0-9]+"),
  channel_rule(
    "cluster", "both", "any",
    "(.* )?((meta ?)?cluster(s|ing|id)?[0-9]*|(flow|f)som[0-9]*|som[0-9]+|r?phenograph)( .*)?",
    "(.* )?(leiden|louvain|k ?means|x ?shift|spade|parc [0-9]+|snn res)( .*)?"
  ),
  channel_rule(
    "number", "both", "any",
    "events?( ?(id|no|num|number|index|count)[0-9]?)?", "index", "object",
    "(row|cell|object) ?(id|no|num|number|index)", "orig(inal)? ?(row ?number|id|index)",
    "file ?(scattered|event ?index)"
  ),
  channel_rule("number", "both", "cytometer", "id", "cell", "row"),
  channel_rule(
    "viability", "label", "any",
    "(.* )?(viab(ility|le)?|live ?dead|dead(?! box)|cis ?(platin|pt)|zombie)[0-9]*( .*)?",
    "(.* )?(ghost ?[a-z]{0,6} ?[0-9]{3}|via ?probe|helix np|calcein|platinum|rhodium)( .*)?",
    "(.* )?(7 ?aad|propidium|sytox|fv[sd] ?[0-9]*|viakrome|(via|ghost ?|live ?or ?)dye)( .*)?"
  ),
  channel_rule(
    "viability", "label", "cytometer",
    "(l ?d|live)( .*)?", "pi", "aqua", "amine", "to ?pro ?3", "pt"
  ),
  channel_rule(
    "DNA", "label", "any",
    "dna( ?1| 2| content)?", "(.* )?(intercalator|iridium|hoechst|draq)[0-9]*( .*)?"
  ),
  channel_rule("DNA", "label", "cytometer", "dna ?[0-9]", "(ir )?dna( ir)?", "dapi ?[0-9]*"),
  channel_rule(
    "DNA", "label", "image", "dna ?[0-9]+", "(.* )?(dapi|ha?ematoxylin)[0-9]*( .*)?",
    "(.* )?(nucleus|nuclei) dna( content)?"
  ),
  channel_rule("barcode", "label", "any", "(.* )?(barcod(es?|ing)|hashtag)[0-9]*( .*)?"),
  channel_rule(
    "barcode", "label", "cytometer", "bc|mcb|fcb|hto|pd", "(.* )?(bc|mcb|hto) ?[0-9]+(di)?"
  ),
  channel_rule("bead", "label", "any", "(.* )?(eq ?[46]? ?)?beads?[0-9]*( .*)?"),
  channel_rule("bead", "label", "cytometer", "eq ?[0-9]*"),
  channel_rule("autofluorescence", "label", "any", ".*auto ?fluo.*"),
  # Cytek's AF-A and Sony's [AF color 1], but not Alexa Fluor's AF488
  channel_rule("autofluorescence", "both", "cytometer", "af( ?(colou?r ?)?[0-9]{1,2})?"),
  channel_rule("autofluorescence", "label", "cytometer", "af [a-z]+[0-9]{0,2}", "unstained"),
  # Cyclic imaging starts with a cycle that has no antibodies.
  channel_rule(
    "autofluorescence", "label", "cycles", "af?(488|555|647|750)( ?[0-9])?", "bg ?[0-9][a-z]?"
  ),
  # A stain may be named after its background correction.
  channel_rule(
    "unused", "label", "image",
    "(?!.*(sub|corr|minus))(.* )?(background|bkgd?|blank|empty)[0-9]*( .*)?"
  ),
  channel_rule(
    "unused", "label", "cytometer",
    "(.* )?(blank|empty|unused|not used)[0-9]*( .*)?", "none", "n a", "na", "background",
    "[0-9]* ?bckg ?[0-9]*( ?di)?", "(80 ?)?arar ?(80)?( ?di)?", "environ(ment)?"
  )
)

# The rules of each context as one pattern, in which only the rules themselves are groups.
joined_rules <- tapply(channel_rules[, "pattern"], channel_rules[, "among"], function(patterns) {
  # Skipping whole words is quicker than giving back letter by letter.
  patterns <- gsub("(.* )?", "([^ ]++ )*", patterns, fixed = TRUE)
  patterns <- gsub("[(](?![?])", "(?:", patterns, perl = TRUE)
  paste0("^(?:", paste0("(", patterns, ")", collapse = "|"), ")$")
})

# The measurement types of FCS 3.2 ($PnTYPE) that are no stain, in plain form.
declared_kinds <- c(
  "forward scatter" = "scatter", "side scatter" = "scatter", "electronic volume" = "scatter",
  time = "time", index = "number", classification = "cluster", "image feature" = "image feature"
)

# The lightest and heaviest isotope that mass cytometers record of each element.
isotope_ranges <- rbind(
  Se = c(74, 82), Br = c(79, 81), Kr = c(78, 86), Sb = c(121, 123), Tl = c(203, 205),
  Ar = c(80, 80), Sr = c(84, 88), Y = c(89, 89), Mo = c(92, 100), Ru = c(96, 104), Rh = c(103, 103),
  Pd = c(102, 110), Ag = c(107, 109), Cd = c(106, 116), In = c(113, 115), Sn = c(112, 124),
  Te = c(120, 130), I = c(127, 127), Xe = c(124, 136), Cs = c(133, 133), Ba = c(130, 138),
  La = c(138, 139), Ce = c(136, 142), Pr = c(141, 141), Nd = c(142, 150), Pm = c(145, 147),
  Sm = c(144, 154), Eu = c(151, 153), Gd = c(152, 160), Tb = c(159, 159), Dy = c(156, 164),
  Ho = c(165, 165), Er = c(162, 170), Tm = c(169, 169), Yb = c(168, 176), Lu = c(175, 176),
  Hf = c(174, 180), Ta = c(181, 181), W = c(180, 186), Re = c(185, 187), Os = c(184, 192),
  Ir = c(191, 193), Pt = c(190, 198), Au = c(197, 197), Hg = c(196, 204), Pb = c(204, 208),
  Bi = c(209, 209)
)

# What the channels hold of elements that no antibody carries.
element_kinds <- c(
  Ir = "DNA", Ar = "unused", Sr = "unused", Sn = "unused", Xe = "unused", Cs = "unused",
  Ba = "unused", Os = "unused", Pb = "unused", Kr = "unused"
)

# What those of other elements usually hold, if they have no label.
bare_element_kinds <- c(
  Pd = "barcode", Pt = "viability", Rh = "viability", Ce = "bead", I = "unused", Se = "unused",
  Br = "unused", Sb = "unused", Tl = "unused"
)

barcoding_elements <- c("Pd", "Cd", "In", "Pt")

# Yb172Di, (Yb172)Dd, Yb(171.936)-Dual and 172Yb, which read.csv() turns into X172Yb. Not the gene
# Cd45, nor the tyrosine Y701.
isotope_pattern <- sprintf(
  "(?<![A-Za-z0-9])%4$s(?|()(%1$s)[(-]?(%2$s(?:[.][0-9]{3})?)|X?(%2$s)(%1$s)())%3$s(?![a-z0-9])",
  paste(rownames(isotope_ranges), collapse = "|"), "[0-9]{2,3}", "(?:[).]?(?:D[di]|-Dual))?",
  "(?!Cd(?![(-]?1[01])|Y(?!b|[(-]?8))"
)

# How a pulse was read. BD and most others write -A, -H and -W; MoFlo -Area and Log Height; Gallios
# INT LOG, PEAK and TOF; Stratedigm LinA; Guava -HLog; CyAn Log Comp; FACSDiscover -T.
reading_pattern <- paste0(
  "(?<!^HLA|^Cyclin|^Granzyme)(?:[-._][AHW]|-T|[-._ ](?i:area|height|width|int|peak|tof|comp|",
  "(?:log|lin)[ahw]?|[ahw](?:log|lin))|(?<=[0-9])(?:Area|Height|Width))+$"
)

# FlowJo writes Comp-PE-A, FJComp-PE-A or <PE-A>, CyAn PE Log Comp, and Influx *580/30.
compensated_pattern <- "^(FJ)?Comp[-._]|^[*]|^<(?=.*>$)|(?<=.)>$|[-._ ](Comp|[Cc]ompensated)$"

# A spectral cytometer's own detectors, as a laser and then a number or a wavelength: Cytek's V7,
# BD's UV379 and UV1 (375), and Sony's 405CH7.
spectral_pattern <- paste0(
  "^(?|(?:Img)?(U|UV|V|B|YG|Y|R|IR)([0-9]{1,3})(?: [(][0-9]+[)])?|", "X?([0-9]{3})CH([0-9]+))$"
)

# A conventional cytometer has fewer detectors on a laser than this, if they are numbered or named
# by wavelength, and fewer in all.
spectral_detector_counts <- c(numbered = 8, by_wavelength = 15, total = 45)
