# Tack et al. (2024) with their clinical models, for holders of the BEA 2024 shared task's data:
#
#   itemcast study --configfile examples/text/clinical.yaml --cores 4 text
#
# Run it on a GPU. The models are downloaded from the Hugging Face hub, each under
# its own licence. This config is checked against the schema, but has not been run with them.
text:
  items: train.xlsx # NBME's training file
  test: test.xlsx # scored if it has the two targets, and predicted either way
  targets: [Difficulty, Response_Time]
  encoder: emilyalsentzer/Bio_ClinicalBERT
  answerer: null
  models: [stepwise, lasso, forest, svr, knn, ensemble] # add ridge to go beyond the paper
  # extra: ["liwc_*", "taales_*"] # your own LIWC-22 and TAALES output, as columns of both files
  fine_tune:
    - {name: Bio_ClinicalBERT, encoder: emilyalsentzer/Bio_ClinicalBERT}
    - {name: Bio_ClinicalBERT_emrqa, encoder: aaditya/Bio_ClinicalBERT_emrqa}
    - {name: BERT-ClinicalQA, encoder: exafluence/BERT-ClinicalQA}
    - {name: ClinicalBERT, encoder: medicalai/ClinicalBERT}
    - {name: Clinical-BigBird, encoder: yikuan8/Clinical-BigBird, batch_size: 1}
    - {name: Clinical-Longformer, encoder: yikuan8/Clinical-Longformer, batch_size: 1}
    - {name: Bio_ClinicalBERT_FTMT, encoder: emilyalsentzer/Bio_ClinicalBERT, exam_task: true, epochs: 10}
