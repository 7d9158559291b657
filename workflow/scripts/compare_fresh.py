import pandas as pd

from itemcast.tables import write_table
from itemcast.workflow.comparisons import read_formulas, score_formulas
from itemcast.workflow.jobs import log_to
from itemcast.workflow.samples import read_samples

log_to(snakemake.log[0])
files = snakemake.input

scores = [
    score_formulas(formulas, sample, theta)
    for theta, formulas in read_formulas(files.formulas).items()
    for sample in read_samples(snakemake.params.designs, files.pools, files.k, theta)
]
write_table(pd.concat(scores), snakemake.output[0])
