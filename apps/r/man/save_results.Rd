\name{save_results}
\alias{save_results}
\alias{load_results}
\alias{save_html}
\alias{save_table}
\alias{save_model}
\title{Write and Read Files}
\description{
  \code{save_results} writes the JSON of a result or of any report. \code{load_results}, the command and Python read a
  result's. \code{save_html} writes the report as one page with its plots. \code{save_table} writes the estimates of a
  result or a comparison. \code{save_model} writes a model file. A file is written whole or not at all.
}
\usage{
save_results(x, file)
load_results(file)
save_html(x, file)
save_table(x, file, digits = NULL)
save_model(x, file)
}
\arguments{
  \item{x}{A result or a report. For \code{save_model}, a model, a result or a search.}
  \item{file}{Its path. A table's ends in \file{.csv}, \file{.md}, \file{.html} or \file{.tex}.}
  \item{digits}{Significant digits.}
}
\value{\code{load_results} gives a \code{\link{logsum_result}}, and the others \code{x}, invisibly.}
\examples{
file <- tempfile(fileext = ".json")
save_results(estimate(example("logit", tempfile(), rows = 2000)), file)
coef(load_results(file))
}
