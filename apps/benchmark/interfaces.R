# For interfaces.py: Rscript interfaces.R MODEL DATA RUNS prints the median `seconds.estimate` and that of the whole call.

arguments <- commandArgs(trailingOnly = TRUE)
frame <- read.csv(arguments[2], check.names = FALSE)

time_once <- function() {
  start <- Sys.time()
  result <- logsum::estimate(arguments[1], frame)
  whole <- as.double(Sys.time() - start, units = "secs")
  c(result$seconds$estimate, whole)
}

cat(apply(replicate(as.integer(arguments[3]), time_once()), 1, median))
