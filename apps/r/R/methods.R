# R's usual questions to a fitted model.

coef.logsum_result <- function(object, ...) {
  stats::setNames(as.double(object$parameters$value), object$parameters$name)
}

vcov.logsum_result <- function(object, robust = TRUE, ...) {
  if (robust) object$robust_covariance else object$covariance
}

confint.logsum_result <- function(object, parm = NULL, level = 0.95, robust = TRUE, ...) {
  limits <- intervals(object$parameters, level, robust)
  if (is.null(parm)) limits else limits[parm, , drop = FALSE]
}

errors_of <- function(estimates, robust) if (robust) estimates$robust_std_err else estimates$std_err

intervals <- function(estimates, level, robust) {
  if (!is.numeric(level) || !isTRUE(level > 0 & level < 1)) fail("The level must be between 0 and 1.")
  tails <- c(1 - level, 1 + level) / 2
  limits <- estimates$value + errors_of(estimates, robust) %o% stats::qnorm(tails)
  dimnames(limits) <- list(estimates$name, paste(signif(100 * tails, 4), "%"))
  limits
}

logLik.logsum_result <- function(object, ...) {
  structure(object$log_likelihood, df = object$degrees_of_freedom, nobs = object$sample_size, class = "logLik")
}

fitted.logsum_result <- function(object, ...) stats::predict(object, type = "probabilities", ...)

nobs.logsum_result <- function(object, ...) object$sample_size

tests_of <- function(estimates, robust) {
  error <- errors_of(estimates, robust)
  statistic <- (estimates$value - estimates$tested_against) / error
  data.frame(
    term = estimates$name, estimate = estimates$value, std.error = error, statistic = statistic,
    p.value = 2 * stats::pnorm(-abs(statistic))
  )
}

summary.logsum_result <- function(object, robust = TRUE, ...) {
  coefficients <- as.matrix(tests_of(object$parameters, robust)[-1])
  dimnames(coefficients) <- list(object$parameters$name, c("Estimate", "Std. Error", "z value", "Pr(>|z|)"))
  figures <- list(coefficients = coefficients, robust = robust, fit = glance(object))
  new_report(list(figures = figures, text = show_result(object, "text")), "logsum_summary")
}

tidy.logsum_result <- function(x, conf.int = FALSE, conf.level = 0.95, # nolint: object_name_linter.
                               robust = TRUE, derived = FALSE, ...) {
  estimates <- if (derived && length(x$derived) > 0) rbind(x$parameters, x$derived) else x$parameters
  tests <- tests_of(estimates, robust)
  if (conf.int) tests[c("conf.low", "conf.high")] <- unname(intervals(estimates, conf.level, robust))
  tests
}

glance.logsum_result <- function(x, ...) {
  data.frame(
    logLik = x$log_likelihood, null.logLik = x$null_log_likelihood, rho2 = x$rho_squared,
    adj.rho2 = x$adjusted_rho_squared, AIC = x$aic, BIC = x$bic, df = x$degrees_of_freedom, nobs = x$sample_size,
    converged = x$converged
  )
}

anova.logsum_result <- function(object, ...) {
  comparison <- compare(object, ...)
  names <- comparison$models$name
  tests <- comparison$tests
  after <- function(at) which(tests$restricted %in% names[at - 0:1] & tests$unrestricted %in% names[at - 0:1])[1]
  steps <- tests[c(NA_integer_, vapply(seq_along(names)[-1], after, 0L)), ]
  steps$degrees_of_freedom[is.na(steps$p)] <- NA
  table <- data.frame(
    comparison$models$degrees_of_freedom, comparison$models$log_likelihood, steps$degrees_of_freedom, steps$statistic,
    steps$p
  )
  names(table) <- c("Parameters", "logLik", "Df", "Chisq", "Pr(>Chisq)")
  remarks <- setdiff(c(steps$withheld, steps$caution), c("", NA))
  heading <- c("Likelihood-ratio tests\n", names, remarks, "")
  structure(table, heading = heading, class = c("anova", "data.frame"))
}

plot.logsum_result <- function(x, parm = NULL, level = 0.95, robust = TRUE, main = x$name, ...) {
  if (is.null(parm)) parm <- x$parameters$status != "fixed"
  limits <- stats::confint(x, parm, level, robust)
  values <- stats::coef(x)[parm]
  places <- rev(seq_along(values))
  margins <- graphics::par("mai")
  margins[2] <- min(max(graphics::strwidth(names(values), "inches")) + 0.4, graphics::par("fin")[1] / 2)
  before <- graphics::par(mai = margins)
  on.exit(graphics::par(before))
  graphics::plot(
    values, places, xlim = range(0, values, limits, finite = TRUE), yaxt = "n", ylab = "", main = main,
    xlab = sprintf("Estimate, with its %s %% interval", 100 * level), pch = 19, ...
  )
  graphics::axis(2, places, names(values), las = 1)
  graphics::abline(v = 0, lty = "dotted")
  graphics::segments(limits[, 1], places, limits[, 2])
  invisible(x)
}
