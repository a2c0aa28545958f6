\name{choice_model}
\alias{choice_model}
\alias{print.logsum_model}
\title{A Model as a List}
\description{
  Expands a formula, or reads a model, into a list with the keys of a model file. It prints as that file, and can be
  changed like any list.
}
\usage{
choice_model(model, data = NULL, ...)
}
\arguments{
  \item{model}{A formula, also as text; a list; the path of a model file; or a result, which gives its model starting
    at the estimates.}
  \item{data}{For a formula, the data frame.}
  \item{\dots}{For a formula, the options below.}
}
\details{
  In \code{choice ~ cost | income | time}, the first part has one coefficient for each term. The second has one for each
  alternative but the reference, and holds the constants, which a \code{0} there leaves out. The third has one for every
  alternative. A term is a column, a function such as \code{log(x)}, \code{I(expression)}, \code{factor(x)} or a product
  \code{a:b}. Text and factors get a dummy for each level but the first in ascending order. On the left,
  \code{best + second} and \code{rank(x)} are rankings, and \code{count(x)} gives counts.

  In wide data, \code{cost} of the alternative \code{car} is a column such as \code{cost_car}, \code{car_cost},
  \code{cost.car} or \code{costcar}. An alternative without one goes without the term.
}
\section{Options}{
  \describe{
    \item{\code{situation}, \code{alternative}}{The columns that make the data long.}
    \item{\code{panel}, \code{cluster}, \code{weight}}{The columns of the person and the cluster, and sampling weights.}
    \item{\code{available}}{An expression, whose variables are found as the formula's are.}
    \item{\code{alternatives}}{Their names, or their ids by name. By default they are those in the data.}
    \item{\code{reference}}{The alternative without a constant. By default it is the first.}
    \item{\code{random}}{Terms of the first part, whose tastes are then normal, or by term one of \code{"normal"},
      \code{"lognormal"}, \code{"negative-lognormal"}, \code{"uniform"} and \code{"triangular"}.}
    \item{\code{correlated}}{Whether those tastes are.}
    \item{\code{classes}}{A number of latent classes, each with all coefficients to itself.}
    \item{\code{membership}}{Terms that explain a person's class, such as \code{~ income + age}.}
    \item{\code{nests}}{A named list with the alternatives of each nest.}
  }
}
\value{A list of class \code{logsum_model}.}
\seealso{\code{\link{estimate}}, \code{\link{save_model}}}
\examples{
trips <- read.csv(sub(".toml$", "_simulated.csv", example("logit", tempfile(), rows = 2000)))
model <- choice_model(mode ~ time + cost, trips, available = "has")
model$derived$value_of_time <- "b_time / b_cost"
model
estimate(model, trips)$derived
}
