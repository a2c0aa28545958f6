\name{simulate.logsum_result}
\alias{simulate.logsum_result}
\alias{simulate.logsum_model}
\title{Draw Choices from a Model}
\description{Draws choices and outcomes from a result, or from a \code{\link{choice_model}} at its starting values.}
\usage{
\method{simulate}{logsum_result}(object, nsim = 1, seed = NULL, newdata = data, ...,
         data = NULL, tables = NULL)
}
\arguments{
  \item{object}{A result or a model.}
  \item{nsim}{The number of data sets.}
  \item{seed}{That of the first set. By default it is drawn from R's generator, so it follows \code{set.seed}.}
  \item{newdata, data}{Either name gives the data, as for \code{\link{estimate}}. By default it is the estimation's.}
  \item{\dots}{\code{keep}, \code{threads}, and \code{ids} for further columns to carry over.}
  \item{tables}{As for \code{\link{estimate}}.}
}
\value{A data frame of the rows kept, with the model's columns and the drawn choices, or a list of \code{nsim} of them.}
\examples{
fit <- estimate(example("logit", tempfile(), rows = 2000))
table(simulate(fit, seed = 1)$mode)
}
