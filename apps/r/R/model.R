# Models as formulas, lists and files.

choice_model <- function(model, data = NULL, ...) {
  if (is_formula(model)) {
    expanded <- expand_formula(model, data, list(...))
    expanded$name <- NULL  # It is the formula, which a model that grows would belie.
    return(expanded)
  }
  source <- if (inherits(model, "logsum_result")) list(results = model$held) else model_arguments(model)
  if (!is.null(data) || ...length() > 0) fail("Only a formula takes data and further arguments here.")
  as_model(engine("model", source))
}

as_model <- function(members) structure(members, class = "logsum_model")

is_formula <- function(model) {
  inherits(model, "formula") || (is_text(model) && grepl("^[^/~]+~.", model) && !file.exists(model))
}

formula_options <- c(
  "situation", "alternative", "panel", "cluster", "weight", "available", "alternatives", "reference", "nests", "random",
  "correlated", "membership"
)

# A term without a distribution is normal.
as_distributions <- function(random) {
  if (inherits(random, "formula")) random <- labels(stats::terms(random))
  if (!is.character(random)) return(random)
  is_bare <- if (is.null(names(random))) rep(TRUE, length(random)) else names(random) == ""
  replace(self_named(random), is_bare, "normal")
}

expand_formula <- function(formula, data, options) {
  options[["random"]] <- as_distributions(options[["random"]])
  if (length(options[["alternatives"]]) > 0) options[["alternatives"]] <- self_named(options[["alternatives"]])
  as_model(engine("formula", list(formula = formula, data = as_data(data)), options))
}

model_arguments <- function(model) {
  if (is_text(model)) return(list(model_file = model))
  if (!is.list(model) || is.data.frame(model) || (is.object(model) && !inherits(model, "logsum_model"))) {
    fail("The model must be a formula, a list or the path of a model file.")
  }
  list(model_text = as_toml(model))
}

# All that the library needs to fit a model. A formula takes its own share of the options.
problem_arguments <- function(model, data, tables, options) {
  if (is_formula(model)) {
    is_own <- seq_along(options) %in% which(names(options) %in% formula_options)
    classes <- options[["classes"]]
    most_classes <- list(classes = if (is.numeric(classes)) max(classes) else classes)
    model <- expand_formula(model, data, c(options[is_own], most_classes))
    options <- options[!is_own]
  }
  c(model_arguments(model), data_arguments(data, tables), options)
}

print.logsum_model <- function(x, ...) {
  cat(as_toml(x))
  invisible(x)
}
