# The report's closing sections: suggested experiments, assumptions, notes and settings.

tabulate_report_experiments <- function(fit) {
  experiments <- compute_if_available(suggest_experiments(fit, 5))
  experiments <- experiments[experiments$expected >= 0.01, ]
  if (NROW(experiments) > 0) {
    new_report_table(
      "experiments", "Suggested experiments",
      "These should settle the most unknown directions. The most informative comes first.",
      list(
        Experiment = label_experiments(experiments),
        `Directions it should settle` = sprintf("%.2f", experiments$expected),
        `Links that it tests` = experiments$links
      )
    )
  }
}

list_report_assumptions <- function(fit) {
  if (identical(fit$method, "shisma")) {
    return(
      "The lines are known interactions that were supplied for the analysis, among the genes of the
       subnetworks that it found. They were not learned from these data, and have no direction."
    )
  }
  c(
    "A link is a dependence that the other markers do not explain. It need not be physical contact:
     proteins that were not measured may lie between the two, or drive both.",
    "A missing link may just be too weak, or too noisily measured, to show in these data.",
    "Only a line with a head has a direction. A node's position says nothing else.",
    if (inherits(fit, "pdabc_dynamics")) {
      "An arc means that one node's earlier values help to forecast the other's. A process faster
       than the time between samples can be missed, or point the wrong way."
    },
    if (NROW(fit[["targets"]]) > 0) {
      "Each agent is taken to act on its declared target. One that also hits something else can make
       a false arc, or turn one round."
    },
    if (!is.null(fit[["model"]])) {
      c(
        "A slope says by how many standard deviations one marker is higher where the other is one
         standard deviation higher, under the same treatment and with its other inputs the same.",
        "A prediction is a hypothesis to test, for an inhibitor of usual strength. It trusts the
         network only as far as that predicts the study's own agents."
      )
    }
  )
}

# `notes` without the sentences and clauses that say to call a function or to set an argument. A fit
# stores its notes as text, so this also serves those of earlier releases.
remove_code_advice <- function(notes) {
  argument <- "`([a-z_.]+)`"
  code <- paste0("\\b(?:(?:in|as|set|see) ", argument, "|[a-z_.]+\\((?:fit\\b[^)]*)?\\))")
  notes <- gsub(paste(" unless named in", argument), "", as.character(notes))
  notes <- gsub(paste0("(?:; [^.;]*?|: )", code, "[^.;]*"), "", notes, perl = TRUE)
  sentences <- strsplit(notes, "(?<=\\.) ", perl = TRUE)
  notes <- vapply(sentences, function(own) {
    paste(own[!grepl(code, own, perl = TRUE)], collapse = " ")
  }, "")
  gsub(argument, "\\1", notes[notes != ""])
}

# Whether each note repeats the design or names the method. Those go in the technical record.
is_technical_note <- function(notes) grepl("^(Learned from|Design:|Estimator:|Score:) ", notes)

list_report_settings <- function(fit) {
  notes <- list(summary = paste(fit$notes[is_technical_note(fit$notes)], collapse = " "))
  settings <- c(notes[notes != ""], list(method = fit$method), fit$settings, list(seed = fit$seed))
  values <- setting_texts(settings[!duplicated(names(settings))])
  new_report_facts(stats::setNames(values, chartr("_", " ", names(values))))
}
