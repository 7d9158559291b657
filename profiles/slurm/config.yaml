# snakemake --profile profiles/slurm
# Fill in the account and the partition. Without them, Slurm's defaults for you apply.
default-resources:
  # slurm_account: my-account
  # slurm_partition: my-partition
  mem_mb: 2000
  runtime: 30
# If the config's text section has `gpu: true`, and GPUs have a partition of their own:
# set-resources:
#   text_fine_tune: {slurm_partition: my-gpu-partition}

executor: slurm
jobs: 100
local-cores: 2 # for the rules that take a second or less
retries: 2 # each retry asks for more time
latency-wait: 60
keep-going: true
group-components: # short jobs that share one submission, side by side
  calibrate: 7
  calibrate_precisely: 8
  examples: 8
  choose: 8
  compare_limits: 8
  control: 8
