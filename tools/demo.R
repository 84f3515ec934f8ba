library(pdabc)

fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
print(fit)

cat("\nAgainst the two reference networks:\n")
print(digits = 2, rbind(
  `17 arcs` = compare_networks(fit, sachs_network),
  `20-arc consensus` = compare_networks(fit, sachs_consensus)
))
