\name{calibrate}
\alias{calibrate}
\title{Make a Model Meet Known Shares}
\description{Moves some parameters until the predicted shares meet the targets.}
\usage{
calibrate(result, data = NULL, targets, adjust, ..., tables = NULL)
}
\arguments{
  \item{result}{A result, or its file.}
  \item{data, tables}{As for \code{\link{estimate}}. By default they are the estimation's.}
  \item{targets}{Shares, named by their alternatives. If all have one, they may be counts.}
  \item{adjust}{The parameters, members of families or whole families to move.}
  \item{\dots}{\code{keep}, \code{where}, \code{draws} and \code{threads}, as for \code{\link{predict.logsum_result}}.}
}
\value{A \code{\link{logsum_result}} without a fit and without errors.}
\examples{
fit <- estimate(example("logit", tempfile(), rows = 2000))
predict(calibrate(fit, targets = c(car = 0.5), adjust = "asc_car"))
}
