# snakemake --profile profiles/generic
# For any scheduler with a submit command that takes a script and prints a job's id.
# These lines suit PBS: fill in the account (-A) and the queue (-q). runtime is in minutes.
cluster-generic-submit-cmd: >-
  qsub -A my-account -q my-queue -V -j oe -o logs/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb -l walltime=00:{resources.runtime}:00
cluster-generic-cancel-cmd: qdel

executor: cluster-generic
default-resources:
  mem_mb: 2000
  runtime: 30
jobs: 100
local-cores: 2 # for the rules that take a second or less
retries: 2 # each retry asks for more time
latency-wait: 60
keep-going: true
group-components: # short jobs that share one submission, side by side
  calibrate: 7
  calibrate_precisely: 8
