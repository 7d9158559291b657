# Tack et al. (2024) in full, with their clinical models, for holders of the BEA 2024 shared task's data:
#
#   itemcast study --configfile examples/text/clinical.yaml --cores 4 text
#
# It needs a GPU: the stage's default has no fine-tuning, which is nearly all of the cost here.
# The models are downloaded from the Hugging Face hub, each under its own licence.
# This config is checked against the schema, but is untested with these models and data.
text:
  items: train.xlsx # NBME's training file
  test: test.xlsx # scored if it has the two targets, and predicted either way
  targets: [Difficulty, Response_Time]
  encoder: emilyalsentzer/Bio_ClinicalBERT
  answerer: null
  models: [stepwise, lasso, forest, svr, knn, ensemble] # add ridge to go beyond the paper
  # extra: ["liwc_*", "taales_*"] # your own LIWC-22 and TAALES output, as columns of both files
  folds: 10
  gpu: true # on a cluster, each fine-tuning job asks for one
  fine_tune: # 3 epochs at a learning rate of 5e-5, unless a run says otherwise
    - {name: Bio_ClinicalBERT, encoder: emilyalsentzer/Bio_ClinicalBERT}
    - {name: Bio_ClinicalBERT_emrqa, encoder: aaditya/Bio_ClinicalBERT_emrqa}
    - {name: BERT-ClinicalQA, encoder: exafluence/BERT-ClinicalQA}
    - {name: ClinicalBERT, encoder: medicalai/ClinicalBERT}
    - {name: Clinical-BigBird, encoder: yikuan8/Clinical-BigBird, batch_size: 1}
    - {name: Clinical-Longformer, encoder: yikuan8/Clinical-Longformer, batch_size: 1}
    - {name: Bio_ClinicalBERT_FTMT, encoder: emilyalsentzer/Bio_ClinicalBERT, exam_task: true, epochs: 10}
