# Draws the figure at the top of README.md.
library(pdabc)
fit <- pdabc(sachs, condition = "condition", targets = sachs_targets, seed = 1)
ggplot2::ggsave(
  "man/figures/sachs.png", plot(fit),
  width = 7, height = 4.6, dpi = 110, bg = "white"
)
