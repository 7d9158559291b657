# Host a test in mirtCAT under a k file from itemcast, and log it for `itemcast monitor`.
#
#   itemcast calibrate examples/bank.csv --scale 1.7 -o k.csv
#   Rscript examples/mirtcat.R k.csv log.csv 8000    # serves http://127.0.0.1:8000
#
# The design is itemcast's default: 20 items, maximum information, EAP under N(0, 1).

suppressPackageStartupMessages(library(mirtCAT))

test_length <- 20

arguments <- commandArgs(trailingOnly = TRUE)
items <- read.csv(arguments[1], colClasses = c(id = "character"), na.strings = "")
items <- items[order(items$bank_row), ]
log_file <- arguments[2]

# The k file carries the item parameters, so the model and k are sure to be in one order.
stopifnot(all(items$model %in% c("2PL", "3PL", "4PL")))
slope <- items$scale * items$a # mirt has no scaling constant
model <- generate.mirt_object(
  data.frame(a1 = slope, d = -slope * items$b, g = items$c, u = items$d),
  itemtype = "4PL"
)

# Put your own questions here, in the order of `items`.
questions <- data.frame(
  Question = paste("Item", items$id),
  Option.1 = "right", Option.2 = "wrong", Answer = "right", Type = "radio"
)

# mirtCAT's own `exposure` always takes the first of the items that tie.
select_item <- function(person, design, test) {
  information <- computeCriteria(person = person, design = design, test = test, criteria = "MI")
  repeat {
    available <- which(person$valid_item & is.na(person$raw_responses))
    tied <- available[information[available] >= max(information[available]) * (1 - 1e-6)]
    item <- tied[if (items$ties[1] == "random") sample.int(length(tied), 1) else 1]
    if (runif(1) <= items$k[item]) return(item)
    person$valid_item[item] <- FALSE # gone for the rest of this test
  }
}

# mirtCAT_preamble() draws the first item, so every examinee needs a call of their own.
new_test <- function(next_item) {
  mirtCAT_preamble(
    df = questions, mo = model,
    method = "EAP", # the default is MAP
    start_item = "custom", # the default, item 1, is given to everyone whatever its k
    design = list(
      customNextItem = next_item,
      min_items = test_length, # the default stops once the SE is below 0.3
      max_items = test_length
    ),
    shinyGUI = list(firstpage = list(), begin_message = "")
  )
  createShinyGUI()
}

server <- function(input, output, session) {
  shown <- integer()
  examinee <- NULL
  test <- new_test(function(person, design, test) {
    examinee <<- person
    shown <<- c(shown, select_item(person, design, test))
    tail(shown, 1)
  })
  # Abandoned tests are logged too, since their items were exposed.
  session$onSessionEnded(function() {
    rows <- data.frame(
      examinee = session$token, position = seq_along(shown), id = items$id[shown],
      response = examinee$responses[shown], date = format(Sys.time(), "%Y-%m-%d %H:%M:%S")
    )
    started <- file.exists(log_file)
    write.table(rows, log_file, started, sep = ",", row.names = FALSE, col.names = !started)
  })
  test$serverFuncSource()(input, output, session)
}

app <- new_test(select_item)
app$serverFuncSource <- function() server
shiny::runApp(app, port = as.integer(arguments[3]))
