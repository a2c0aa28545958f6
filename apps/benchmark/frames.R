# Times a model from R's data frames beside the command: Rscript frames.R LOGSUM MODEL DATA. It needs the package.

runs <- 31
arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 3) stop("Usage: Rscript frames.R LOGSUM MODEL DATA")
model <- arguments[2]

command_seconds <- function() {
  file <- tempfile()
  system2(arguments[1], shQuote(c("estimate", model, "--data", arguments[3], "--json", file, "--quiet")))
  seconds <- logsum::load_results(file)$seconds
  c(seconds$estimate, seconds$read + seconds$estimate)
}

frame_timer <- function(frame) {
  function() {
    start <- Sys.time()
    result <- logsum::estimate(model, frame)
    whole <- as.double(Sys.time() - start, units = "secs")
    c(result$seconds$estimate, whole)
  }
}

timers <- list(
  "the command, from the file" = command_seconds,
  "R, with factors" = frame_timer(read.csv(arguments[3], check.names = FALSE, stringsAsFactors = TRUE)),
  "R, with text" = frame_timer(read.csv(arguments[3], check.names = FALSE))
)
cat("| data | seconds.estimate, ms | with reading or converting, ms |\n|---|--:|--:|\n")
for (name in names(timers)) {
  medians <- 1000 * apply(replicate(runs, timers[[name]]()), 1, median)
  cat(sprintf("| %s | %.1f | %.1f |\n", name, medians[1], medians[2]))
}
