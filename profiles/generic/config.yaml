# snakemake --profile profiles/generic
# For any scheduler with a submit command that takes a script and prints a job's id.
# These lines suit PBS: fill in the account (-A) and the queue (-q). runtime is in minutes.
# Only a job that needs a GPU names ngpus, which not every site defines.
cluster-generic-submit-cmd: >-
  qsub -A my-account -q my-queue -V -j oe -o logs/
  -l select=1:ncpus={threads}:mem={resources.mem_mb}mb$([ {resources.gpu} = 0 ] || echo :ngpus={resources.gpu})
  -l walltime=00:{resources.runtime}:00
# A job has ended if qstat exits with 153 (unknown job) or 35 (finished), or shows Torque's state C.
# If its files are missing, it is then retried. After any other error, as in an outage, the run waits.
cluster-generic-status-cmd: >-
  sh -c 'said=$(qstat "$0" 2>&1); case $? in
  35|153) echo success;;
  0) echo "$said" | grep -E " C +[^ ]+ *$" > /dev/null && echo success || echo running;;
  126|127) echo "$said" >&2; exit 1;;
  *) echo "$said" >&2; echo running;;
  esac'
cluster-generic-cancel-cmd: qdel

executor: cluster-generic
default-resources:
  gpu: 0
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
  examples: 8
  choose: 8
  compare_limits: 8
  control: 8
