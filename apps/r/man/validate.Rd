\name{validate}
\alias{validate}
\alias{test}
\title{Check a Model}
\description{
  \code{validate} predicts each fold of the data by the others' estimates, with clusters and people kept whole.
  \code{test} is a joint Wald test on the robust covariance.
}
\usage{
validate(model, data = NULL, folds = 10, ..., tables = NULL, start = NULL)
test(result, ...)
}
\arguments{
  \item{model, data, tables, start}{As for \code{\link{estimate}}.}
  \item{folds}{Their number.}
  \item{result}{A result, or its file.}
  \item{\dots}{For \code{validate}, the options of \code{\link{estimate}}. For \code{test}, equations such as
    \code{"b_bus = b_rail"}, which may be nonlinear and may use derived values.}
}
\value{
  A list that prints as a report. A validation has the \code{folds}, their summed \code{log_likelihood}, and the
  \code{result} on all the data. A test has its \code{statistic}, \code{degrees_of_freedom}, \code{p} and
  \code{differences}.
}
\examples{
validation <- validate(example("logit", tempfile(), rows = 2000), folds = 5)
test(validation$result, "b_time = 20 * b_cost")
}
