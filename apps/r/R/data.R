# A caller's data as the library takes it.

data_arguments <- function(data, tables) {
  if (!is.null(tables) && (!is.list(tables) || is.data.frame(tables))) {
    fail("`tables` must be a list, such as list(zones = zones).")
  }
  list(data = as_data(data), tables = if (length(tables) > 0) lapply(tables, as_table))
}

as_data <- function(data) {
  if (is.null(data) || is.data.frame(data) || is_text(data)) return(data)
  if (!is.list(data)) fail("The data must be a data frame, a list of columns or the path of a file.")
  if (length(unique(lengths(data))) > 1) fail("The columns of the data differ in length.")
  list2DF(data)
}

# The zones of a list of matrices are its `origin` and `destination`, or else the names of the rows and columns.
as_table <- function(table) {
  matrices <- if (is.list(table) && !is.data.frame(table)) Filter(is.matrix, table)
  if (length(matrices) == 0) return(as_data(table))
  first <- matrices[[1]]
  origin <- zone_numbers(table[["origin"]], rownames(first), seq_len(nrow(first)))
  otherwise <- if (nrow(first) == ncol(first)) origin else seq_len(ncol(first))
  destination <- zone_numbers(table[["destination"]], colnames(first), otherwise)
  for (name in names(matrices)) {
    if (!identical(dim(matrices[[name]]), c(length(origin), length(destination)))) {
      fail(sprintf("The matrix '%s' is not %d by %d.", name, length(origin), length(destination)))
    }
  }
  structure(matrices, origin = origin, destination = destination)
}

zone_numbers <- function(...) {
  numbers <- suppressWarnings(as.double(as.vector(Find(Negate(is.null), list(...)))))
  if (anyNA(numbers)) fail("The zones of a matrix must be numbers. Give them as `origin` and `destination`.")
  numbers
}

# The library calls this for a column that it uses, unless that is plain numbers, text or a factor.
plain_column <- function(column, name, is_of_matrices) {
  if (is_of_matrices) return(as.double(t(column)))
  if (inherits(column, c("Date", "POSIXt"))) return(iso_texts(column))
  if (inherits(column, "integer64")) return(long_integers(column))
  if (NCOL(column) != 1 || !typeof(column) %in% c("logical", "integer", "double", "character")) {
    fail(sprintf("Column '%s' (%s) cannot be used. Convert it to numbers, text or dates.", name, class(column)[1]))
  }
  as.vector(unclass(column))
}

# YYYY-MM-DD at midnight, and else YYYY-MM-DD HH:MM:SS by the clock of the column's own zone.
iso_texts <- function(times) {
  if (inherits(times, "POSIXlt")) times <- as.POSIXct(times)
  distinct <- unique(times)
  texts <- format(distinct, if (inherits(times, "Date")) "%Y-%m-%d" else "%Y-%m-%d %H:%M:%OS6")
  texts <- sub(" 00:00:00$", "", sub("(\\.000000|000)$", "", texts))
  texts[match(unclass(times), unclass(distinct))]
}

# From 16 digits on they go in as text, since doubles may not tell them apart.
long_integers <- function(column) {
  loadNamespace("bit64")
  texts <- as.character(column)
  if (any(nchar(texts) > 15, na.rm = TRUE)) texts else as.double(texts)
}

# Gives rows that come back from the library the names that they have in the data.
with_row_names <- function(rows, data) {
  positions <- as.integer(rows[["(row position)"]])
  rows[["(row position)"]] <- NULL
  row.names(rows) <- if (is.data.frame(data)) attr(data, "row.names")[positions] else positions
  rows
}
