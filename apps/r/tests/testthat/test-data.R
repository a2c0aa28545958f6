model <- choice_model(choice ~ cost + time | income, trips)

test_that("tibbles, lists, factors and marked columns give the same estimates", {
  expect_identical(coef(estimate(model, tibble::as_tibble(trips))), coef(fit))
  expect_identical(coef(estimate(model, as.list(trips))), coef(fit))
  changed <- transform(trips, choice = factor(choice, c("rail", "none", "car", "bus")), income = I(income))
  changed$cost_bus <- matrix(changed$cost_bus)
  changed$unused <- as.list(trips$trip)
  expect_identical(coef(estimate(model, changed)), coef(fit))
})

test_that("numeric columns are not copied", {
  large <- trips[rep(seq_len(nrow(trips)), 100), ]
  before <- gc(reset = TRUE)["Vcells", "max used"]
  estimate(model, large)
  expect_lt(gc()["Vcells", "max used"] - before, nrow(large))
})

test_that("NA of every type is missing, and is never dropped silently", {
  is_lost <- trips$trip == 7
  for (values in list(trips$income, trips$trip, trips$income > 0, trips$purpose, factor(trips$purpose))) {
    trips$other <- replace(values, is_lost, NA)
    expect_equal(nobs(estimate(model, trips, keep = "not missing(other)")), nrow(trips) - 1)
  }
  trips$income[is_lost] <- NA
  expect_refusal(estimate(model, trips), "row 7")
})

test_that("dates and times compare with text", {
  trips$day <- as.Date("2024-01-01") + trips$trip %% 3
  trips$clock <- as.POSIXct("2024-01-01", tz = "Asia/Tokyo") + 1800 * trips$trip %% 3
  expect_equal(nobs(estimate(model, trips, keep = ~ day < "2024-01-03")), 1000)
  expect_equal(nobs(estimate(model, trips, keep = "clock == '2024-01-01'")), 500)
  expect_equal(nobs(estimate(model, trips, keep = "clock != '2024-01-01 00:30:00'")), 1000)
})

test_that("ids too long for doubles stay distinct", {
  trips$long_id <- bit64::as.integer64("9007199254740992") + trips$person
  model$data$cluster <- "long_id"
  expect_equal(estimate(model, trips)$clusters, max(trips$person))
})

test_that("text in any encoding matches", {
  trips$place <- iconv(ifelse(trips$trip <= 900, "Z\u00fcrich", "Bern"), "UTF-8", "latin1")
  model$data$keep <- "place == \"Z\u00fcrich\""
  expect_equal(nobs(estimate(model, trips)), 900)
})

test_that("a column that cannot be used is refused by name", {
  trips$income <- as.list(trips$income)
  expect_refusal(estimate(model, trips), "Column 'income'")
})

test_that("other tables may be frames or matrices", {
  set.seed(2)
  zones <- data.frame(zone = c(10, 20, 30, 40), size = c(1, 2, 4, 3))
  distance <- matrix(runif(16, 0, 3), 4, dimnames = list(zones$zone, zones$zone))
  pairs <- data.frame(origin = zones$zone[row(distance)], destination = zones$zone[col(distance)], km = c(distance))
  tours <- data.frame(home = sample(zones$zone, 400, TRUE), goal = sample(zones$zone, 400, TRUE))
  model <- list(
    data = list(choice = "goal", alternatives = "zones"),
    tables = list(
      zones = list(on = c(zone = "alternative")), skims = list(on = c(origin = "home", destination = "alternative"))
    ),
    parameters = c(b_km = 0, b_size = 0),
    every_alternative = list(utility = "b_km * skims.km + b_size * zones.size")
  )
  result <- estimate(model, tours, tables = list(zones = zones, skims = list(km = distance)))
  expect_equal(coef(result), coef(estimate(model, tours, tables = list(zones = zones, skims = pairs))))
  flows <- predict(result, trips = TRUE)$trips
  expect_equal(c(tapply(flows$trips, flows$origin, sum)), c(table(tours$home)))
})
