\name{estimate}
\alias{estimate}
\alias{logsum}
\alias{logsum-package}
\title{Estimate a Discrete Choice Model}
\description{Finds the maximum likelihood estimates, with classical and robust errors.}
\usage{
estimate(model, data = NULL, ..., tables = NULL, start = NULL)
}
\arguments{
  \item{model}{A formula, a list or the path of a model file. See \code{\link{choice_model}}.}
  \item{data}{A data frame, a list of columns or the path of a data file. \code{NULL} is the model's own file.}
  \item{\dots}{The options below and, with a formula, those of \code{\link{choice_model}}.}
  \item{tables}{A list of the model's other tables, each like \code{data}. Skims may be a list of matrices, whose zones
    are its elements \code{origin} and \code{destination}, or else the dimnames, or else count from 1.}
  \item{start}{An earlier result, or its file. Parameters that it has start at its values.}
}
\section{Options}{
  \describe{
    \item{\code{keep}}{An expression for the rows to use, in place of the model's own.}
    \item{\code{draws}}{For each person. By default there are as many as accuracy needs.}
    \item{\code{classes}}{The number of latent classes. Of several, the best by BIC is kept.}
    \item{\code{starts}}{The number of starts to run in full. By default there are as many as the model needs.}
    \item{\code{bootstrap}}{The number of resamples for bootstrap errors and intervals.}
    \item{\code{seed}}{Of all random numbers. It is 1 by default, whatever \code{set.seed} says.}
    \item{\code{threads}}{By default all. The results do not depend on it.}
    \item{\code{method}, \code{batch}, \code{max_epochs}, \code{batch_size}, \code{preset}, \code{window},
      \code{threshold}, \code{count}, \code{factor}}{The optimiser's settings, as for the command.}
    \item{\code{on_progress}}{A function of a list with each iteration's \code{number}, \code{epochs}, \code{passes},
      \code{seconds}, \code{share} of the data and \code{loss}.}
    \item{\code{on_status}}{A function of a line of text on how far a long run has come.}
  }
  An expression is text, or a formula without a left side, in logsum's own language.
}
\section{Data}{
  Columns of doubles are not copied. Text and factors are labels, and so are dates, in ISO form. \code{NA} is a missing
  value, which is an error once the model uses it: drop such rows with \code{keep = "not missing(x)"}.
}
\section{Errors}{
  Each is a \code{logsum_error}. A \code{logsum_input_error} says what is wrong with the options, the model or the data.
  A \code{logsum_estimation_error} means that the run ended, but not at an identified optimum, and has the
  \code{result}. A \code{logsum_machine_error} means that memory ran out or a file could not be written.
}
\value{A \code{\link{logsum_result}}.}
\examples{
trips <- read.csv(sub(".toml$", "_simulated.csv", example("logit", tempfile(), rows = 2000)))
estimate(mode ~ time + cost | income, trips, available = "has")
}
