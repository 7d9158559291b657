from itemcast.formula.examples import example_table
from itemcast.tables import write_table
from itemcast.workflow.jobs import log_to
from itemcast.workflow.samples import read_samples

log_to(snakemake.log[0])
files, wildcards = snakemake.input, snakemake.wildcards

samples = read_samples(snakemake.params.designs, files.pools, files.k, wildcards.theta)
write_table(example_table(wildcards.method, samples), snakemake.output[0])
