# A pass-or-fail exam, for the Rasch bank in this folder.
scale: 1
model: Rasch
max_exposure: 0.2

cut: 0
stop_confidence: 0.95
min_length: 70
length: 135

estimator: ml
max_step: 1
population_mean: 0.5
population_sd: 0.6

content_column: area
content:
  management: 18
  safety: 13
  prevention: 9
  psychosocial: 9
  comfort: 9
  pharmacology: 16
  risk: 12
  physiology: 14
