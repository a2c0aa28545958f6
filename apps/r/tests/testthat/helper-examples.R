# An example's model file and data.
sample_of <- function(name, rows = 2000) {
  folder <- tempfile()
  file <- logsum::example(name, folder, rows = rows)
  list(file = file, folder = folder, data = utils::read.csv(file.path(folder, paste0(name, "_simulated.csv"))))
}

# Choices among bus, car and rail from a logit, in wide form, five for each person.
make_trips <- function(rows = 1500) {
  set.seed(1)
  modes <- c("bus", "car", "rail")
  cost <- matrix(runif(3 * rows, 1, 4), rows, dimnames = list(NULL, paste0("cost_", modes)))
  time <- matrix(runif(3 * rows, 0, 2), rows, dimnames = list(NULL, paste0("time.", modes)))
  person <- (seq_len(rows) - 1L) %/% 5L + 1L
  income <- rnorm(rows / 5)[person]
  utility <- -0.8 * cost - time + income %o% c(0, 0.5, 0.2) - log(-log(runif(3 * rows)))
  purpose <- sample(c("work", "shop", "leisure"), rows, replace = TRUE)
  data.frame(trip = seq_len(rows), person, income, purpose, cost, time, choice = modes[max.col(utility, "first")])
}

lengthened <- function(wide) {
  do.call(rbind, lapply(c("bus", "car", "rail"), function(mode) {
    data.frame(
      wide[c("trip", "person", "income", "purpose")], mode, chosen = wide$choice == mode,
      cost = wide[[paste0("cost_", mode)]], time = wide[[paste0("time.", mode)]]
    )
  }))
}

expect_refusal <- function(code, words) testthat::expect_error(code, words, class = "logsum_input_error")

trips <- make_trips()
fit <- logsum::estimate(choice ~ cost + time | income, trips)
