# Reports: lists of figures that print as the command does. And writing files.

new_report <- function(found, class) {
  forms <- found[intersect(c("text", "html", "json", "inputs"), names(found))]
  structure(with_named_rows(found$figures), forms = forms, class = c(class, "logsum_report"))
}

with_named_rows <- function(figures) {
  if (is.data.frame(figures)) return(if (identical(names(figures)[1], "name")) by_name(figures) else figures)
  if (is.list(figures) && !is.object(figures)) lapply(figures, with_named_rows) else figures
}

print.logsum_report <- function(x, ...) {
  cat(attr(x, "forms")$text)
  invisible(x)
}

write_text <- function(text, file, x) {
  inputs <- if (inherits(x, "logsum_result")) x$inputs else attr(x, "forms")$inputs
  engine("save", list(text = text, file = file, inputs = inputs))
  invisible(x)
}

form_of <- function(x, form) {
  text <- attr(x, "forms")[[form]]
  if (is.null(text)) fail(sprintf("An object of class %s cannot be saved as %s.", class(x)[1], toupper(form)))
  text
}

save_results <- function(x, file) write_text(if (inherits(x, "logsum_result")) x$held else form_of(x, "json"), file, x)

save_html <- function(x, file) {
  write_text(if (inherits(x, "logsum_result")) show_result(x, "html") else form_of(x, "html"), file, x)
}

save_table <- function(x, file, digits = NULL) {
  models <- if (inherits(x, "logsum_comparison")) attr(x, "arguments") else list(result = held_by(x))
  write_text(engine("table", models, list(file = file, digits = digits)), file, x)
}

# The paths in a model file are relative to it, and those in a list to the working directory.
save_model <- function(x, file) {
  model <- choice_model(if (inherits(x, "logsum_search")) x$model else x)
  with_whole_path <- function(section) {
    if (!is.null(section[["file"]])) section$file <- normalizePath(section$file, mustWork = FALSE)
    section
  }
  model$data <- with_whole_path(model$data)
  if (!is.null(model$tables)) model$tables <- lapply(model$tables, with_whole_path)
  write_text(as_toml(model), file, x)
}
