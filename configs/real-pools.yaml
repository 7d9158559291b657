# The study on three parallel pools of your own, and one further bank. Paths are relative
# to the study's directory: itemcast study --directory DIR --configfile configs/real-pools.yaml
# Any bank that itemcast reads will do, if its items are 1PL, 2PL or 3PL.
pools:
  training: {file: banks/naep_pool_training.csv, scale: 1.7}
  test1: {file: banks/naep_pool_test1.csv, scale: 1.7}
  test2: {file: banks/naep_pool_test2.csv, scale: 1.7}
controls:
  pools: [training, test1, test2, real_naep_math8]
report:
  real_pools:
    naep_math8: {file: banks/naep_math8.csv, scale: 1.7}
