\name{study}
\alias{study}
\alias{profile.logsum_model}
\alias{profile.character}
\title{Measure the Optimisers and the Threads}
\description{
  \code{study} compares optimisers and batch schedules over repeated runs. \code{profile} measures how the time of each
  stage falls with the number of threads.
}
\usage{
study(model, data = NULL, ..., tables = NULL, sweep = NULL, search = FALSE, trials = 100)
\method{profile}{logsum_model}(fitted, data = NULL, ..., tables = NULL, threads = NULL)
}
\arguments{
  \item{model, data, tables}{As for \code{\link{estimate}}. A profile times the reading too, so it needs files.}
  \item{fitted}{A \code{\link{choice_model}}, or the path of a model file.}
  \item{\dots}{Options of \code{\link{estimate}}. In a study, \code{method} and \code{batch} may be vectors, and
    \code{seeds} is the number of runs of each. In a profile, \code{repeats} is the number of runs.}
  \item{sweep}{Those of \code{"window"}, \code{"threshold"}, \code{"count"} and \code{"factor"} to vary one at a time,
    or \code{"all"}.}
  \item{search, trials}{Whether to search for the best of those four, and among how many sets.}
  \item{threads}{The numbers to try. By default they are 1, 2, 4 and so on up to all.}
}
\value{A list that prints as a report, with the keys of the command's JSON.}
\examples{
file <- example("logit", tempfile(), rows = 2000)
study(file, method = "newton", batch = "full", seeds = 2)
profile(file, threads = 1, repeats = 2)
}
