test_that("predictions are the logit's probabilities, under the data's row names", {
  some <- trips[c(9, 4, 30), names(trips) != "choice"]
  rows <- predict(fit, some, type = "probabilities")
  b <- coef(fit)
  lead <- with(some, b[["asc[car]"]] + b[["b_income[car]"]] * income + b[["b_cost"]] * (cost_car - cost_bus) +
                 b[["b_time"]] * (time.car - time.bus))
  expect_equal(log(rows$p_car / rows$p_bus), lead)
  expect_equal(row.names(rows), c("9", "4", "30"))
  kept <- predict(fit, where = ~ income > 0, ids = "trip")$probabilities
  expect_equal(kept$trip, trips$trip[trips$income > 0])
  expect_equal(predict(choice_model(fit), trips)$shares$value, predict(fit)$shares$value)
})

test_that("a scenario has changes, elasticities, a surplus and segments", {
  dearer <- predict(
    fit, set = list(cost_car = ~ cost_car + 0.001), elasticities = "cost_car", surplus = "cost_car", by = "purpose"
  )
  expect_output(print(dearer), "car")
  expect_equal(dearer$shares$value - dearer$shares$base, dearer$shares$change)
  expect_equal(dearer$surplus$value, -0.001 * dearer$shares["car", "base"], tolerance = 1e-3)
  expect_equal(sign(dearer$elasticities$value), c(1, -1, 1))
  expect_equal(dearer$segments$work$observations, sum(trips$purpose == "work"))
})

test_that("simulated choices follow the seed and the model", {
  set.seed(3)
  first <- simulate(fit)
  set.seed(3)
  expect_identical(simulate(fit), first)
  sets <- simulate(fit, nsim = 2, seed = 1)
  expect_false(identical(sets$sim_1$choice, sets$sim_2$choice))
  again <- estimate(choice_model(fit), sets$sim_1)
  expect_lt(max(abs(coef(again) - coef(fit)) / fit$parameters$std_err, na.rm = TRUE), 4)
})

test_that("calibration meets its targets", {
  targets <- c(bus = 0.2, car = 0.5, rail = 0.3)
  expect_equal(predict(calibrate(fit, targets = targets, adjust = "asc"))$shares$value, unname(targets))
})

test_that("a Wald test of one parameter is its t squared", {
  expect_equal(test(fit, "b_cost = 0")$statistic, fit$parameters["b_cost", "t"]^2)
  expect_equal(test(fit, "b_cost = 0", "b_time = 0")$degrees_of_freedom, 2)
})

test_that("validation adds up its folds", {
  validation <- validate(choice ~ cost + time | income, trips, folds = 3)
  expect_equal(nrow(validation$folds), 3)
  expect_equal(sum(validation$folds$log_likelihood), validation$log_likelihood)
  expect_lt(validation$log_likelihood, validation$result$log_likelihood)
})

test_that("a search finds the term that matters", {
  model <- choice_model(choice ~ cost + time, trips)
  model$search <- list(optional = "b_time", segments = character())
  found <- search(model, trips)
  expect_equal(found$terms$parameter, "b_time")
  expect_equal(logLik(estimate(found$model, trips)), logLik(found$result))
})

test_that("study and profile measure what they are asked to", {
  sample <- sample_of("logit")
  expect_equal(study(sample$file, method = "newton", batch = c("full", "auto"), seeds = 2)$cells$converged, c(2, 2))
  measured <- profile(sample$file, threads = 1, repeats = 2)
  expect_length(measured$stages[[1]]$runs[[1]], 2)
})

test_that("search and example still do what R's own do", {
  expect_identical(search(), base::search())
  expect_identical(example(sum, give.lines = TRUE), utils::example(sum, give.lines = TRUE))
})
