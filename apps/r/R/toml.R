# A list as the text of a model file, with everything in the order given.

# Tables within a section are inline, because TOML would put sections of their own after all plain values.
as_toml <- function(model) {
  model <- unclass(model)
  is_section <- vapply(model, is_toml_table, NA)
  sections <- lapply(which(is_section), function(at) {
    c("", sprintf("[%s]", toml_keys(names(model)[at])), toml_pairs(model[[at]]))
  })
  paste0(c(toml_pairs(model[!is_section]), unlist(sections)), "\n", collapse = "")
}

is_toml_table <- function(value) !is.null(names(value)) || identical(value, list())

# A key whose value is NULL is left out.
toml_pairs <- function(table) {
  table <- Filter(Negate(is.null), as.list(table))
  if (length(table) == 0) return(character())
  if (is.null(names(table)) || any(names(table) == "")) fail("Each element of the model's lists needs a name.")
  paste(toml_keys(names(table)), "=", vapply(table, toml_value, ""))
}

toml_keys <- function(keys) {
  needs_quotes <- !grepl("^[A-Za-z0-9_-]+$", keys, perl = TRUE)
  replace(keys, needs_quotes, vapply(keys[needs_quotes], toml_text, ""))
}

toml_value <- function(value) {
  value <- as_argument(value)
  if (is_toml_table(value)) return(sprintf("{ %s }", paste(toml_pairs(value), collapse = ", ")))
  if (is.list(value) || (is.atomic(value) && length(value) != 1)) {
    return(sprintf("[%s]", paste(vapply(as.list(value), toml_value, ""), collapse = ", ")))
  }
  toml_scalar(value)
}

toml_scalar <- function(value) {
  if (!is.atomic(value) || is.na(value)) fail("A model can hold only text, numbers, TRUE, FALSE and lists of those.")
  if (is.logical(value)) return(tolower(value))
  if (!is.numeric(value)) return(toml_text(as.character(value)))
  short <- sprintf("%.15g", as.double(value))
  tolower(if (as.double(short) == value) short else sprintf("%.17g", value))
}

toml_text <- function(text) {
  if (Encoding(text) == "latin1" || !validUTF8(text)) text <- enc2utf8(text)
  Encoding(text) <- "UTF-8"
  escapes <- c("\\" = "\\\\", "\"" = "\\\"", "\n" = "\\n", "\r" = "\\r", "\t" = "\\t")
  for (letter in names(escapes)) text <- gsub(letter, escapes[[letter]], text, fixed = TRUE)
  paste0("\"", text, "\"")
}
