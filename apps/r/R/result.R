# Estimating, and what an estimation found.

estimate <- function(model, data = NULL, ..., tables = NULL, start = NULL) {
  found <- engine("estimate", problem_arguments(model, data, tables, list(...)), list(start = held_by(start)))
  usable(new_result(found, data, tables))
}

load_results <- function(file) usable(as_result(file))

# `cache` gets the figures when they are first asked for.
new_result <- function(found, data = NULL, tables = NULL) {
  frames <- list(data = if (is.list(data)) data, tables = Filter(is.list, tables))
  structure(c(found, list(frames = frames, cache = new.env(parent = emptyenv()))), class = "logsum_result")
}

as_result <- function(given) {
  if (inherits(given, "logsum_result")) return(given)
  if (!is_text(given)) fail("This needs the result of an estimation, or the path of a results file.")
  new_result(engine("load", list(file = given)))
}

held_by <- function(given) if (!is.null(given)) as_result(given)$held

usable <- function(result) {
  if (!result$converged) fail(paste(result$problems, collapse = "\n"), "logsum_estimation_error", result = result)
  result
}

warn_if_failed <- function(result) {
  if (!result$converged) {
    warn(sprintf("The estimation of '%s' did not end at an identified optimum, so it cannot be trusted.", result$name))
  }
  result
}

show_result <- function(result, form) engine("results", list(results = result$held, form = form))

as.list.logsum_result <- function(x, ...) {
  cache <- x$cache
  if (is.null(cache$figures)) {
    figures <- show_result(x, "figures")
    for (key in c("parameters", "derived")) figures[[key]] <- by_name(figures[[key]])
    cache$figures <- c(list(name = figures$model$name), figures)
  }
  cache$figures
}

by_name <- function(rows) {
  if (is.data.frame(rows) && !is.null(rows[["name"]]) && !anyDuplicated(rows$name)) row.names(rows) <- rows$name
  rows
}

`[[.logsum_result` <- function(x, i, ...) {
  if (is.numeric(i) || i %in% names(x)) .subset2(x, i) else as.list(x)[[i]]
}

`$.logsum_result` <- function(x, name) x[[name]]

.DollarNames.logsum_result <- function(x, pattern = "") { # nolint: object_name_linter.
  grep(pattern, names(as.list(x)), value = TRUE)
}

print.logsum_result <- function(x, ...) {
  cat(show_result(x, "text"))
  invisible(x)
}
