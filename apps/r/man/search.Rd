\name{search}
\alias{search}
\title{Search for a Specification}
\description{
  Finds those optional terms and segments of the model's \code{search} that earn their place. An interrupt ends it with
  the best model so far. Without arguments, it calls \code{base::search}.
}
\usage{
search(model, data = NULL, ..., tables = NULL)
}
\arguments{
  \item{model, data, tables}{As for \code{\link{estimate}}.}
  \item{\dots}{The \code{criterion}, \code{"bic"} or \code{"aic"}; \code{max_parameters}; \code{holdout}, the share of
    the clusters that the first rounds do not see; and \code{keep}, \code{draws}, \code{seed}, \code{threads} and
    \code{on_status}, as for \code{\link{estimate}}.}
}
\value{
  A list that prints as a report, with the \code{model} that was found, its \code{result}, and the data frames
  \code{terms}, \code{front} and \code{rounds}. The terms were chosen for their fit, so their t and p look better than
  they are.
}
\examples{
model <- choice_model(example("segments", tempfile(), rows = 2000))
model$search <- list(split = "b_cost", segments = "purpose")
search(model)
}
