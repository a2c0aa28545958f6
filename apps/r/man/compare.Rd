\name{compare}
\alias{compare}
\title{Put Models Side by Side}
\description{
  Gives the fit of each model, and tests each pair: by the likelihood ratio, which assumes that one restricts the other,
  or else by Ben-Akiva and Swait's test.
}
\usage{
compare(..., names = NULL)
}
\arguments{
  \item{\dots}{Results or their files, or one list of them, with names if you like.}
  \item{names}{In place of those names.}
}
\value{
  A list that prints as a report, with the data frames \code{models}, \code{tests} and \code{non_nested_tests}.
  \code{\link{save_table}} makes a paper's table of it.
}
\examples{
trips <- read.csv(sub(".toml$", "_simulated.csv", example("logit", tempfile(), rows = 2000)))
compare(
  cost = estimate(mode ~ cost, trips, available = "has"),
  both = estimate(mode ~ cost + time, trips, available = "has")
)
}
