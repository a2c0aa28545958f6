test_that("a formula's model can be printed, grown and saved", {
  model <- choice_model(choice ~ cost + time | income, trips)
  expect_output(print(model), "b_cost * cost_car + b_time * time.car", fixed = TRUE)
  model$derived$value_of_time <- "b_time / b_cost"
  file <- tempfile(fileext = ".toml")
  save_model(model, file)
  expect_equal(estimate(file, trips)$derived["value_of_time", "value"], coef(fit)[["b_time"]] / coef(fit)[["b_cost"]])
})

test_that("the arguments reach the model", {
  model <- choice_model(
    choice ~ cost + time, trips, panel = "person", random = c("time", cost = "-ln"), correlated = TRUE,
    reference = "car", nests = list(transit = c("bus", "rail")), classes = 2, membership = ~income
  )
  expect_match(model$definitions$taste_cost, "^-exp")
  expect_match(model$definitions$taste_time, "z_cost.*z_time")
  expect_equal(model$parameters$asc$base, list("car", "*"))
  expect_equal(model$nests$transit$members, list("bus", "rail"))
  expect_match(model$classes$membership, "income")
  expect_named(choice_model(choice ~ cost + time, trips, random = ~time)$draws, "z_time")
})

test_that("alternatives may be listed, or given by their codes", {
  listed <- estimate(choice ~ cost + time | income, trips, alternatives = factor(c("bus", "car", "rail")))
  expect_identical(coef(listed), coef(fit))
  codes <- c(bus = 10, car = 20, rail = 30)
  trips$code <- codes[trips$choice]
  expect_equal(coef(estimate(code ~ cost + time | income, trips, alternatives = codes)), coef(fit))
})

test_that("classes with their own constants fit a little better than the example's, which share them", {
  sample <- sample_of("classes", rows = 3000)
  shared <- estimate(sample$file)
  own <- estimate(
    mode ~ time + cost, sample$data, panel = "person", classes = 1:2, membership = ~ log(income / 40), available = "has"
  )
  expect_equal(own$class_counts$count, 1:2)
  expect_equal(own$degrees_of_freedom, shared$degrees_of_freedom + 2)
  expect_gte(own$log_likelihood, shared$log_likelihood)
  expect_lt(own$log_likelihood, shared$log_likelihood + 5)
})

test_that("a formula may be text, and needs a frame", {
  expect_identical(coef(estimate("choice ~ cost + time | income", trips)), coef(fit))
  expect_refusal(estimate(choice ~ cost), "data frame")
  expect_refusal(estimate(choice ~ cost + income, trips), "same for all alternatives")
})

test_that("an expression may use R's own words for logic", {
  trips <- make_trips()
  fit <- estimate(choice ~ cost, trips)
  in_r <- list(cost_bus = ~ ifelse(!(income > 0) & purpose %in% c("work", "shop") | trip == 1, 0, cost_bus))
  as_text <- list(cost_bus = "if(not income > 0 and purpose in ('work', 'shop') or trip == 1, 0, cost_bus)")
  expect_equal(predict(fit, set = in_r)$shares, predict(fit, set = as_text)$shares)
  expect_equal(fitted(fit), predict(fit)$probabilities)
})

test_that("a table is headed by the names given, and a model that may grow has not the formula for a name", {
  trips <- make_trips()
  model <- choice_model(choice ~ cost + time, trips)
  expect_null(model$name)
  file <- tempfile(fileext = ".md")
  save_table(compare(list(Base = estimate(choice ~ cost, trips), Time = estimate(model, trips))), file)
  expect_true(any(grepl("| Base | Time |", readLines(file), fixed = TRUE)))
})
