\name{predict.logsum_result}
\alias{predict.logsum_result}
\alias{predict.logsum_model}
\title{Apply a Model to Data}
\description{
  Gives shares, probabilities, scenarios, elasticities and consumer surplus. The data needs no choices. A
  \code{\link{choice_model}} is applied at its starting values, without intervals.
}
\usage{
\method{predict}{logsum_result}(object, newdata = data, ..., data = NULL, tables = NULL,
        set = NULL, given = NULL, type = c("report", "probabilities"))
}
\arguments{
  \item{object}{A result or a model.}
  \item{newdata, data}{Either name gives the data, as for \code{\link{estimate}}. By default it is the estimation's.}
  \item{\dots}{The options below.}
  \item{tables}{As for \code{\link{estimate}}.}
  \item{set}{A scenario, such as \code{list(fare = ~ 1.1 * fare, has_car = 0)}. It may also give a parameter a number.}
  \item{given}{Earlier choices, like the data, to condition each person's tastes or class on.}
  \item{type}{Whether to return everything, or only the probabilities.}
}
\section{Options}{
  \describe{
    \item{\code{keep}, \code{where}, \code{by}}{Expressions that replace the model's \code{keep}, narrow it, and make
      segments.}
    \item{\code{elasticities}, \code{effects}}{Columns. \code{"COLUMN@ALTERNATIVE"} changes one for one alternative.}
    \item{\code{surplus}}{The column of money to measure a scenario's change in consumer surplus in.}
    \item{\code{total}}{An expression to add up by alternative, such as 1 or a fare.}
    \item{\code{individual}}{Whether to find each person's mean tastes and class probabilities.}
    \item{\code{trips}, \code{trips_file}, \code{origin}}{Whether to find the trips by origin and destination, a CSV or
      OMX file to write them to, and an expression for their origin.}
    \item{\code{ids}}{Further columns to carry into the probabilities.}
    \item{\code{new_labels}}{Whether to allow labels that the estimation never saw.}
    \item{\code{draws}, \code{seed}, \code{threads}}{As for \code{\link{estimate}}.}
  }
}
\value{
  A list that prints as a report. Where they apply, it has the data frames \code{shares}, \code{amounts},
  \code{participation}, \code{logsum}, \code{surplus}, \code{totals}, \code{elasticities} and \code{effects}, each with a
  \code{value}, its errors and a 95\% interval. A scenario adds the \code{base} and the \code{change}. \code{segments}
  and \code{outcomes} have the same for each level and each outcome. \code{probabilities} has the rows kept, under the
  data's row names. \code{individual}, \code{trips} and \code{origins} are there if they were asked for.
}
\examples{
fit <- estimate(example("logit", tempfile(), rows = 2000))
predict(fit, set = list(train_cost = ~ 1.1 * train_cost))$shares
}
