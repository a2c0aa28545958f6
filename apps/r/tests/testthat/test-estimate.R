test_that("London, latent classes and a ranking give from a frame what they give from their files", {
  for (name in c("london", "classes", "ranking")) {
    sample <- sample_of(name, rows = if (name == "london") 20000 else 3000)
    from_frame <- estimate(sample$file, sample$data)
    expect_true(from_frame$converged)
    expect_equal(coef(from_frame), coef(estimate(sample$file)), tolerance = 1e-6)
    expect_equal(logLik(estimate(choice_model(sample$file))), logLik(from_frame))
  }
})

test_that("the usual methods agree with each other and with the report", {
  expect_output(print(fit), "Final log likelihood")
  expect_output(print(summary(fit)), "b_cost")
  expect_equal(nobs(fit), nrow(trips))
  expect_equal(c(AIC(fit), BIC(fit)), c(fit$aic, fit$bic))
  expect_equal(sqrt(vcov(fit)["b_cost", "b_cost"]), fit$parameters["b_cost", "robust_std_err"])
  expect_equal(unname(confint(fit)), cbind(fit$parameters$low, fit$parameters$high))
  expect_lt(diff(confint(fit, "b_cost", level = 0.5)[1, ]), diff(confint(fit, "b_cost")[1, ]))
  expect_equal(unname(coef(summary(fit))[, "Pr(>|z|)"]), fit$parameters$p)
  expect_equal(tidy(fit, conf.int = TRUE)$conf.low, fit$parameters$low)
  expect_equal(glance(fit)$logLik, as.numeric(logLik(fit)))

  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  plot(fit)
  expect_lt(graphics::par("usr")[1], min(fit$parameters$low, na.rm = TRUE))
})

test_that("anova tests each model against the one before", {
  smaller <- estimate(choice ~ cost + time, trips)
  table <- anova(smaller, fit)
  expect_equal(table$Df, c(NA, 2))
  expect_equal(table$Chisq[2], 2 * (fit$log_likelihood - smaller$log_likelihood))
  expect_equal(compare(small = smaller, full = fit)$tests$restricted, "small")
})

test_that("results come back from saveRDS and from a results file", {
  file <- tempfile()
  saveRDS(estimate(choice ~ cost + time | income, trips), file)
  expect_identical(coef(readRDS(file)), coef(fit))
  expect_identical(predict(readRDS(file))$shares, predict(fit)$shares)
  save_results(fit, file)
  expect_identical(vcov(load_results(file)), vcov(fit))
  expect_refusal(predict(load_results(file)), "Give data")
})

test_that("pages and tables are written, but never over an input", {
  sample <- sample_of("logit")
  result <- estimate(sample$file)
  file <- tempfile(fileext = ".csv")
  save_table(result, file)
  expect_equal(nrow(utils::read.csv(file)), length(coef(result)) + NROW(result$derived))
  save_table(compare(a = result, b = result), file, digits = 2)
  expect_match(readLines(file)[1], "a.*b")
  save_html(result, file)
  expect_match(readLines(file)[1], "html", ignore.case = TRUE)
  save_model(result, file)
  expect_equal(logLik(estimate(file)), logLik(result))
  expect_refusal(save_results(result, sample$file), "is an input")
})

test_that("errors are conditions of their own classes", {
  expect_refusal(estimate(choice ~ cost, trips, thraeds = 1), "Did you mean 'threads'")
  expect_refusal(estimate(choice ~ cost, trips, threads = -1), "whole number")
  expect_refusal(estimate(trips), "The model must be")
  expect_refusal(estimate("no such file.toml"), "no such file")
  failure <- expect_error(estimate(choice ~ cost + I(2 * cost), trips), class = "logsum_estimation_error")
  expect_false(failure$result$converged)
  expect_warning(predict(failure$result), class = "logsum_warning")
})

test_that("the results do not depend on the threads, and a start is used", {
  expect_identical(coef(estimate(choice ~ cost + time | income, trips, threads = 1)), coef(fit))
  expect_lt(estimate(choice ~ cost + time | income, trips, start = fit)$iterations, fit$iterations)
})

test_that("callbacks run, and their errors and an interrupt stop the work", {
  losses <- numeric()
  result <- estimate(choice ~ cost, trips, on_progress = function(now) losses <<- c(losses, now$loss))
  expect_equal(losses[length(losses)], -result$log_likelihood, tolerance = 1e-4)

  endless <- function(callback) estimate(choice ~ cost, trips, bootstrap = 1e5, on_progress = callback)
  expect_error(endless(function(now) stop("enough")), "enough")
  is_sent <- FALSE
  press_keys <- function(now) if (!is_sent) is_sent <<- tools::pskill(Sys.getpid(), tools::SIGINT)
  expect_equal(tryCatch(endless(press_keys), interrupt = function(condition) "stopped"), "stopped")
})
