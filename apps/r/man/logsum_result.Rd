\name{logsum_result}
\alias{logsum_result}
\alias{tidy}
\alias{glance}
\alias{anova.logsum_result}
\alias{as.list.logsum_result}
\alias{coef.logsum_result}
\alias{confint.logsum_result}
\alias{glance.logsum_result}
\alias{logLik.logsum_result}
\alias{nobs.logsum_result}
\alias{fitted.logsum_result}
\alias{plot.logsum_result}
\alias{print.logsum_result}
\alias{summary.logsum_result}
\alias{tidy.logsum_result}
\alias{vcov.logsum_result}
\title{An Estimated Model}
\description{
  A result has R's usual methods, and so \code{AIC} and \code{BIC} too. \code{$} gives each key of the results file,
  such as \code{parameters}, \code{derived}, \code{classes}, \code{tastes}, \code{problems} and \code{seconds}. A number
  that does not exist, or cannot be trusted, is \code{NA}.
}
\usage{
\method{summary}{logsum_result}(object, robust = TRUE, ...)
\method{coef}{logsum_result}(object, ...)
\method{vcov}{logsum_result}(object, robust = TRUE, ...)
\method{confint}{logsum_result}(object, parm = NULL, level = 0.95, robust = TRUE, ...)
\method{logLik}{logsum_result}(object, ...)
\method{nobs}{logsum_result}(object, ...)

\method{fitted}{logsum_result}(object, ...)
\method{anova}{logsum_result}(object, ...)
\method{plot}{logsum_result}(x, parm = NULL, level = 0.95, robust = TRUE, main = x$name, ...)
\method{tidy}{logsum_result}(x, conf.int = FALSE, conf.level = 0.95, robust = TRUE,
     derived = FALSE, ...)
\method{glance}{logsum_result}(x, ...)
}
\arguments{
  \item{object, x}{A result.}
  \item{robust}{Whether to use the sandwich errors, clustered if the model has clusters or a panel, or the classical ones.}
  \item{parm}{Parameters, by name or position. By default all, and in a plot all that are not fixed.}
  \item{level, conf.level}{The confidence level.}
  \item{conf.int}{Whether to add the intervals.}
  \item{derived}{Whether to add the model's derived values.}
  \item{main}{The plot's title.}
  \item{\dots}{For \code{anova}, further results, each of which is tested against the one before. For \code{plot},
    graphical parameters.}
}
\details{
  Fixed parameters are among the coefficients, with a variance of 0. A nest's \eqn{\lambda}{lambda} and a scale are tested
  against 1. \code{nobs} counts choice situations, with their frequencies. \code{fitted} gives the probabilities.

  A result refers to the frames that it was estimated from, so \code{saveRDS} saves them too.
  \code{\link{save_results}} does not.
}
\value{
  What these functions give for other models. The summary prints the report, and has the \code{coefficients} as a matrix.
}
\examples{
fit <- estimate(example("logit", tempfile(), rows = 2000))
confint(fit, "b_time")
tidy(fit)
plot(fit)
}
