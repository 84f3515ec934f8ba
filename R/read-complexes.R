# Nodes of a database that stand for several genes: complexes, families and logic gates.

# The signalling families whose genes cannot be derived from their names, or that panels often
# measure. The keys are in upper case.
family_genes <- list(
  AKT = c("AKT1", "AKT2", "AKT3"), ERK = c("MAPK1", "MAPK3"), GSK3 = c("GSK3A", "GSK3B"),
  JAK = c("JAK1", "JAK2", "JAK3", "TYK2"), JNK = c("MAPK8", "MAPK9", "MAPK10"),
  MEK = c("MAP2K1", "MAP2K2"), P38 = c("MAPK11", "MAPK12", "MAPK13", "MAPK14"),
  P70S6K = c("RPS6KB1", "RPS6KB2"), PKA = c("PRKACA", "PRKACB", "PRKACG"),
  PKC = c("PRKCA", "PRKCB", "PRKCG", "PRKCD", "PRKCE", "PRKCH", "PRKCQ", "PRKCI", "PRKCZ"),
  RAF = c("ARAF", "BRAF", "RAF1"), RAS = c("HRAS", "KRAS", "NRAS"), STAT5 = c("STAT5A", "STAT5B")
)

# Copies each edge of a complex or family to its members. The group stays a node, since `genes` may
# name it.
expand_groups <- function(edges, source) {
  if (!source %in% c("OmniPath", "SIGNOR")) {
    return(edges)
  }
  nodes <- as.character(unique(c(edges$from, edges$to)))
  if (source == "OmniPath") {
    members <- strsplit(sub("^COMPLEX:", "", nodes), "_", fixed = TRUE)
  } else {
    # These rows list a complex's subunits, and are no regulation.
    is_membership <- tolower(edges[["effect"]] %||% character(nrow(edges))) %in% "form complex"
    members <- get_signor_members(nodes, edges, is_membership)
    edges <- table_rows(edges, which(!is_membership))
  }
  replace_nodes(edges, nodes, Map(union, nodes, members))
}

# A list of the genes of each of `nodes`. A subunit may itself be a complex or a family.
get_signor_members <- function(nodes, edges, is_membership) {
  subunits <- split(edges$from[is_membership], factor(edges$to[is_membership], nodes))
  members <- Map(c, subunits, lapply(nodes, split_group_name))
  families <- c(
    edges$from[edges[["typea"]] %in% "proteinfamily"],
    edges$to[edges[["typeb"]] %in% "proteinfamily"]
  )
  paralogs <- split(nodes, factor(sub("[0-9]$", "", nodes), unique(families)))
  indices <- match(names(paralogs), nodes)
  members[indices] <- Map(c, members[indices], paralogs)
  groups <- which(lengths(members) > 0)
  members[groups] <- lapply(members[groups], function(direct) {
    unlist(c(direct, members[match(direct, nodes, 0)]), use.names = FALSE)
  })
  members
}

# SMAD2/3 gives SMAD2 and SMAD3, TSC1/TSC2 both parts, and ERK1/2 also MAPK1 and MAPK3.
split_group_name <- function(name) {
  genes <- family_genes[[toupper(sub("1/2$", "", name))]]
  if (!grepl("/", name, fixed = TRUE)) {
    return(genes)
  }
  parts <- strsplit(name, "/", fixed = TRUE)[[1]]
  is_suffix <- grepl("^([0-9]+|[A-Z])$", parts)
  parts[is_suffix] <- paste0(sub("([0-9]+|[A-Z])$", "", parts[1]), parts[is_suffix])
  c(genes, parts)
}

# CellNOpt routes joint inputs through nodes named and1, and2. Each input gets an edge to the
# gate's output, with the product of the two signs.
remove_gates <- function(edges) {
  is_gate <- function(nodes) matches_name(nodes, "^and[0-9]+$")
  inputs <- which(is_gate(edges$to))
  outputs <- which(is_gate(edges$from))
  paths <- merge(
    data.frame(gate = edges$to[inputs], input = inputs),
    data.frame(gate = edges$from[outputs], output = outputs)
  )
  joined <- table_rows(edges, paths$input)
  joined$to <- edges$to[paths$output]
  joined$sign <- joined$sign * edges$sign[paths$output]
  rbind(table_rows(edges, setdiff(seq_len(nrow(edges)), c(inputs, outputs))), joined)
}
