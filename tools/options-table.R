# Prints the fields of SemOptions as a Markdown table, for ?pdabc_methods. Each field's description
# is the comment above it.

header <- paste(readLines("src/core/sem/options.h"), collapse = "\n")
pattern <- "((?:  // .*\n)+)  \\S+ (\\w+) = (.*);"
fields <- regmatches(header, gregexec(pattern, header, perl = TRUE))[[1]]
writeLines(c(
  "| Constant | Value | Meaning |",
  "|---|---|---|",
  sprintf(
    "| `%s` | %s | %s |", fields[3, ], gsub("'", ",", fields[4, ]),
    trimws(gsub("\\s*//\\s*", " ", fields[2, ]))
  )
))
