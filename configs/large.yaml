# A study for a cluster: snakemake --profile profiles/slurm --configfile configs/large.yaml
# Hundreds of pools, abilities in half steps, and many long searches for each formula.
abilities: [-3, -2.5, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 2.5, 3]
pool_counts: {learn: 200, validation: 100, fresh: 400}
calibration: {precise_examinees: 1000000}
controls: {examinees: 1000000}
search:
  paper: {searches: 24, iterations: 400}
  relative: {searches: 64, iterations: 400}
