# Give tests in mirtCAT under a k file from itemcast, and measure each item's exposure.
#
#   itemcast calibrate examples/bank.csv --scale 1.7 -o k.csv
#   Rscript examples/mirtcat.R k.csv 1000 exposure.csv
#
# The settings are itemcast's defaults: 20 items, maximum information, EAP under N(0, 1).

suppressPackageStartupMessages(library(mirtCAT))

test_length <- 20

# The k file carries the item parameters, so the model and k are sure to be in one order.
build_model <- function(items) {
  stopifnot(all(items$model %in% c("2PL", "3PL", "4PL")))
  slope <- items$scale * items$a # mirt has no scaling constant
  parameters <- data.frame(a1 = slope, d = -slope * items$b, g = items$c, u = items$d)
  generate.mirt_object(parameters, itemtype = "4PL")
}

# One examinee's test. `answer` takes an item's row number and returns its score.
give_test <- function(model, k, answer) {
  session <- mirtCAT(
    mo = model,
    criteria = "MI",
    start_item = "MI", # the default, item 1, is given to everyone whatever its k
    method = "EAP", # the default is MAP
    design = list(
      exposure = k,
      min_items = test_length, # the default stops once the SE is below 0.3
      max_items = test_length
    ),
    design_elements = TRUE
  )
  while (!session$design@stop_now) {
    item <- findNextItem(session)
    session <- updateDesign(session, new_item = item, new_response = answer(item))
  }
  session$person
}

arguments <- commandArgs(trailingOnly = TRUE)
items <- read.csv(arguments[1], colClasses = c(id = "character"), na.strings = "")
examinees <- as.integer(arguments[2])
model <- build_model(items)

set.seed(1)
scores <- generate_pattern(model, Theta = matrix(rnorm(examinees)))
times_given <- integer(nrow(items))
for (examinee in seq_len(examinees)) {
  person <- give_test(model, items$k, function(item) scores[examinee, item])
  times_given <- times_given + !is.na(person$responses)
}

rates <- data.frame(items[c("id", "k", "exposure_rate")], mirtcat_rate = times_given / examinees)
write.csv(rates, arguments[3], row.names = FALSE)
controlled <- rates[rates$k < 0.9, ]
cat(sprintf(
  "Mean exposure of the %d items with k < 0.9: %.4f in mirtCAT, %.4f in itemcast\n",
  nrow(controlled), mean(controlled$mirtcat_rate), mean(controlled$exposure_rate)
))
cat(sprintf("Highest in mirtCAT: %.3f, of %d examinees\n", max(rates$mirtcat_rate), examinees))
