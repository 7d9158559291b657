import pandas as pd

from itemcast.formula.choose import choose_formula
from itemcast.tables import write_table
from itemcast.workflow.jobs import log_to, read_result
from itemcast.workflow.samples import read_samples

log_to(snakemake.log[0])
files, params, theta = snakemake.input, snakemake.params, snakemake.wildcards.theta

formula, front = choose_formula(
    pd.concat(map(read_result, files.searches), ignore_index=True),
    snakemake.wildcards.method,
    read_samples(params.learn_designs, files.learn_pools, files.learn_k, theta),
    read_samples(params.validation_designs, files.validation_pools, files.validation_k, theta),
)
write_table(front, snakemake.output.front)
formula.save(snakemake.output.formula)
