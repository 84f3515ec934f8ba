# Base R has this only from version 4.4.
`%||%` <- function(x, fallback) if (is.null(x)) fallback else x
