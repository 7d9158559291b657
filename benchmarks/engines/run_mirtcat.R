# mirtCAT with Sympson-Hetter. It takes the arguments and prints the lines that timing.py describes.

suppressMessages(library(mirtCAT))

arguments <- commandArgs(trailingOnly = TRUE)
items <- read.csv(arguments[1])
examinees <- as.integer(arguments[3])
repeats <- as.integer(arguments[4])

slopes <- 1.7 * items$a
model <- generate.mirt_object(data.frame(a1 = slopes, d = -slopes * items$b, g = items$c), "3PL")
design <- list(min_SEM = 0, max_items = 20, exposure = items$k_normal)

simulate <- function(answers) {
  mirtCAT(mo = model, local_pattern = answers, method = "EAP", criteria = "MI",
          start_item = "MI", design = design)
}

set.seed(1)
invisible(simulate(generate_pattern(model, matrix(rnorm(2)))))
for (run in seq_len(repeats)) {
  thetas <- rnorm(examinees)
  answers <- generate_pattern(model, matrix(thetas))
  seconds <- system.time(results <- simulate(answers))[["elapsed"]]
  lengths <- sapply(results, function(result) length(result$items_answered))
  estimates <- sapply(results, function(result) result$thetas[1])
  cat(sprintf('{"seconds": %f, "length": %f, "rmse": %f}\n',
              seconds, mean(lengths), sqrt(mean((estimates - thetas)^2))))
}
