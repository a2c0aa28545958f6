test_that("a logit agrees with survival::clogit, from wide and from long data", {
  library(survival)
  long <- transform(lengthened(trips), car = as.numeric(mode == "car"), rail = as.numeric(mode == "rail"))
  peer <- clogit(chosen ~ car + rail + cost + time + I(car * income) + I(rail * income) + strata(trip), long)
  terms <- c("asc[car]", "asc[rail]", "b_cost", "b_time", "b_income[car]", "b_income[rail]")
  from_long <- estimate(chosen ~ cost + time | income, long, situation = "trip", alternative = "mode")
  for (own in list(fit, from_long)) {
    expect_equal(unname(coef(own)[terms]), unname(coef(peer)), tolerance = 1e-4)
    expect_equal(unname(vcov(own, robust = FALSE)[terms, terms]), unname(vcov(peer)), tolerance = 1e-4)
    expect_equal(AIC(own), AIC(peer), tolerance = 1e-8)
  }
})

test_that("an ordered logit with frequencies and factors agrees with MASS::polr", {
  housing <- MASS::housing
  peer <- MASS::polr(Sat ~ Infl + Cont, housing, weights = Freq, Hess = TRUE, control = list(reltol = 1e-14))
  model <- list(
    data = list(frequency = "Freq"),
    parameters = list(medium = 0, high = 0, contact = 0),
    outcomes = list(sat = list(
      family = "ordered-logit", observed = "Sat", levels = levels(housing$Sat),
      index = ~ medium * (Infl == "Medium") + high * (Infl == "High") + contact * (Cont == "High")
    ))
  )
  own <- estimate(model, housing)
  expect_equal(unname(coef(own)), unname(c(coef(peer), peer$zeta)), tolerance = 1e-4)
  expect_equal(unname(vcov(own, robust = FALSE)), unname(vcov(peer)), tolerance = 1e-3)
  expect_equal(BIC(own), BIC(peer), tolerance = 1e-8)
})
