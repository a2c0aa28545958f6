# Calling the library, and the conditions that come of it.

engine <- function(command, ...) {
  value <- .Call(logsum_entry, command, lapply(c(...), as_argument))
  if (inherits(value, "logsum_failure")) fail(value$message, value$class)
  value
}

# An expression may be written as a formula without a left side.
as_argument <- function(value) {
  if (!inherits(value, "formula")) return(value)
  if (length(value) == 2) in_logsums_words(value[[2]]) else as_text(value)
}

# R cannot parse `and`, `or`, `not`, `in` or `if(a, b, c)`, so its own forms stand for them.
in_logsums_words <- function(code) {
  stand_ins <- c(
    `&` = "%and%", `&&` = "%and%", `|` = "%or%", `||` = "%or%", `!` = "logsum_not",
    ifelse = "logsum_if", `if` = "logsum_if"
  )
  text <- as_text(do.call(substitute, list(code, lapply(stand_ins, as.name))))
  text <- gsub(" %in% c(", " in (", text, fixed = TRUE)
  gsub(" %(and|or)% ", " \\1 ", gsub("logsum_(not|if)\\(", "\\1(", text))
}

as_text <- function(code) paste(trimws(deparse(code, width.cutoff = 500, backtick = TRUE)), collapse = " ")

fail <- function(message, class = "logsum_input_error", ...) {
  stop(errorCondition(message, ..., class = c(class, "logsum_error")))
}

warn <- function(message) warning(warningCondition(message, class = "logsum_warning"))

is_text <- function(value) is.character(value) && length(value) == 1 && !is.na(value)

# Gives each element without a name its own value as one.
self_named <- function(values, names = values) {
  own <- if (is.null(names(values))) character(length(values)) else names(values)
  stats::setNames(values, ifelse(own == "", as.character(names), own))
}
