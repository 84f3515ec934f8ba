# Builds the bundled Sachs data. Run it from the top folder; it needs the package gss, which holds
# the first nine conditions in log10.
source_data <- new.env()
data("Sachs", package = "gss", envir = source_data)
logged <- source_data$Sachs

markers <- c(
  raf = "praf", mek = "pmek", plcg = "plcg", pip2 = "pip2", pip3 = "pip3", erk = "p44.42",
  akt = "pakts473", pka = "pka", pkc = "pkc", p38 = "p38", jnk = "pjnk"
)
conditions <- c(
  "cd3cd28", "cd3cd28icam2", "cd3cd28+aktinhib", "cd3cd28+g0076", "cd3cd28+psitect",
  "cd3cd28+u0126", "cd3cd28+ly", "pma", "b2camp"
)

# Rounding undoes the error of taking logarithms, and so restores the published numbers.
sachs <- data.frame(
  condition = factor(logged$grp, levels = seq_along(conditions), labels = conditions),
  lapply(markers, function(column) as.numeric(sprintf("%.8g", 10^logged[[column]])))
)

sachs_targets <- data.frame(
  condition = conditions[c(3:6, 8:9)],
  target = c("akt", "pkc", "pip2", "mek", "pkc", "pka"),
  effect = rep(c("inhibit", "activate"), c(4, 2))
)

arcs_to_children <- function(...) {
  children <- list(...)
  data.frame(from = rep(names(children), lengths(children)), to = unname(unlist(children)))
}

sachs_network <- arcs_to_children(
  erk = "akt",
  mek = "erk",
  pip3 = "pip2",
  pka = c("akt", "erk", "jnk", "mek", "p38", "raf"),
  pkc = c("jnk", "mek", "p38", "pka", "raf"),
  plcg = c("pip2", "pip3"),
  raf = "mek"
)

sachs_consensus <- arcs_to_children(
  erk = "akt",
  mek = "erk",
  pip2 = "pkc",
  pip3 = c("akt", "pip2", "plcg"),
  pka = c("akt", "erk", "jnk", "mek", "p38", "raf"),
  pkc = c("jnk", "mek", "p38", "pka", "raf"),
  plcg = c("pip2", "pkc"),
  raf = "mek"
)

for (name in c("sachs", "sachs_targets", "sachs_network", "sachs_consensus")) {
  save(list = name, file = file.path("data", paste0(name, ".rda")), compress = "xz")
}
