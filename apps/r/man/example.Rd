\name{example}
\alias{example}
\title{Write a Ready Model and Simulated Data}
\description{
  Writes \file{NAME.toml} and \file{NAME_simulated.csv}. Without a folder, it calls \code{utils::example}.
}
\usage{
example(name, folder, ...)
}
\arguments{
  \item{name}{Such as \code{"london"}, \code{"logit"}, \code{"mixed"}, \code{"classes"} or \code{"ranking"}. The error
    for an unknown one lists them all.}
  \item{folder}{It is made if need be.}
  \item{\dots}{\code{rows}, the number of choice situations; \code{seed}; and \code{threads}.}
}
\value{The path of the model file.}
\examples{
estimate(example("ranking", tempfile(), rows = 500))
}
