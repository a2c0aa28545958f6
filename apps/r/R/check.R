# Comparing, testing, validating and searching, and measuring logsum itself.

compare <- function(..., names = NULL) {
  given <- list(...)
  if (length(given) == 1 && is.list(given[[1]]) && !is.object(given[[1]])) given <- given[[1]]
  results <- lapply(given, function(each) warn_if_failed(as_result(each)))
  if (is.null(names)) {
    numbered <- sprintf("%d. %s", seq_along(results), vapply(results, function(each) each$name, ""))
    names <- base::names(self_named(given, numbered))
  }
  arguments <- list(results = lapply(results, held_by), names = names)
  found <- engine("compare", arguments)
  found$inputs <- unlist(lapply(results, function(each) each$inputs))
  structure(new_report(found, "logsum_comparison"), arguments = arguments)
}

test <- function(result, ...) {
  new_report(engine("test", list(results = held_by(result), equations = c(...))), "logsum_test")
}

validate <- function(model, data = NULL, folds = 10, ..., tables = NULL, start = NULL) {
  options <- list(folds = folds, start = held_by(start), ...)
  found <- engine("validate", problem_arguments(model, data, tables, options))
  found$figures$result <- usable(new_result(found$result, data, tables))
  failed <- found$figures$failed
  if (failed > 0) warn(sprintf("%d of the folds failed, so there is no total.", failed))
  new_report(found, "logsum_validation")
}

# Without arguments it is base::search, whose name it takes.
search <- function(model, data = NULL, ..., tables = NULL) {
  if (nargs() == 0) return(base::search())
  found <- engine("search", problem_arguments(model, data, tables, list(...)))
  found$figures$model <- as_model(found$model)
  if (found$figures$interrupted) {
    warn("The search was interrupted. Its model is the best so far.")
  } else {
    found$figures$result <- usable(new_result(found$result, data, tables))
  }
  new_report(found, "logsum_search")
}

study <- function(model, data = NULL, ..., tables = NULL, sweep = NULL, search = FALSE, trials = 100) {
  if (identical(sweep, "all")) sweep <- c("window", "threshold", "count", "factor")
  options <- list(sweep = sweep, trials = if (search) trials, ...)
  new_report(engine("study", problem_arguments(model, data, tables, options)), "logsum_study")
}

profile.logsum_model <- function(fitted, data = NULL, ..., tables = NULL, threads = NULL) {
  if (is.list(data)) fail("A profile times the reading too, so it needs the path of a data file.")
  found <- engine("profile", model_arguments(fitted), list(data = data, tables = tables, thread_counts = threads, ...))
  if (!found$figures$converged) warn("The estimation did not end at an identified optimum.")
  new_report(found, "logsum_profile")
}

profile.character <- profile.logsum_model
