# Applying a model to data.

# A result falls back on the frames that it was estimated from.
applied_arguments <- function(object, data, tables) {
  if (!inherits(object, "logsum_result")) return(c(model_arguments(object), data_arguments(data, tables)))
  frames <- warn_if_failed(object)$frames
  arguments <- data_arguments(if (is.null(data)) frames$data else data, tables)
  kept <- frames$tables[setdiff(names(frames$tables), names(tables))]
  if (length(kept) > 0) arguments$tables <- c(arguments$tables, lapply(kept, as_table))
  c(list(results = object$held), arguments)
}

# Each as "COLUMN = EXPRESSION".
as_settings <- function(scenario) {
  if (is.null(names(scenario))) return(scenario)
  setting <- function(name, value) {
    value <- as_argument(value)
    if (!is.atomic(value) || length(value) != 1) fail("Each value in `set` must be one number or one expression.")
    if (name == "") return(value)
    sprintf("`%s` = %s", gsub("`", "", name, fixed = TRUE), if (is.character(value)) value else toml_scalar(value + 0))
  }
  unname(Map(setting, names(scenario), scenario))
}

predict.logsum_result <- function(object, newdata = data, ..., data = NULL, tables = NULL, set = NULL, given = NULL,
                                  type = c("report", "probabilities")) {
  type <- match.arg(type)
  arguments <- applied_arguments(object, newdata, tables)
  found <- engine("predict", arguments, list(set = as_settings(set), given = as_data(given), ...))
  found$figures <- c(found$figures, found$tables)
  if (!is.null(found$figures$probabilities)) {
    found$figures$probabilities <- with_row_names(found$figures$probabilities, arguments$data)
  }
  if (type == "probabilities") found$figures$probabilities else new_report(found, "logsum_prediction")
}

predict.logsum_model <- predict.logsum_result

simulate.logsum_result <- function(object, nsim = 1, seed = NULL, newdata = data, ..., data = NULL, tables = NULL) {
  if (!is.numeric(nsim) || !isTRUE(nsim >= 1)) fail("`nsim` must be a number from 1. Give data as `newdata =`.")
  if (is.null(seed)) seed <- sample.int(.Machine$integer.max, 1)
  if (!is.numeric(seed)) fail("`seed` must be a whole number.")
  arguments <- applied_arguments(object, newdata, tables)
  options <- list(...)
  sets <- lapply(seed + seq_len(nsim) - 1, function(own) {
    with_row_names(engine("simulate", arguments, list(seed = own), options), arguments$data)
  })
  if (nsim == 1) sets[[1]] else stats::setNames(sets, paste0("sim_", seq_along(sets)))
}

simulate.logsum_model <- simulate.logsum_result

calibrate <- function(result, data = NULL, targets, adjust, ..., tables = NULL) {
  arguments <- applied_arguments(as_result(result), data, tables)
  found <- engine("calibrate", arguments, list(targets = targets, adjust = adjust, ...))
  new_result(found, arguments$data, arguments$tables)
}

# Without a folder it is utils::example, whose name it takes.
example <- function(name, folder, ...) {
  if (!missing(folder)) return(engine("example", list(name = name, folder = folder, ...)))
  call <- sys.call()
  call[[1]] <- quote(utils::example)
  eval.parent(call)
}
