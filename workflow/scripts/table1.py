import pandas as pd

from itemcast.tables import write_table
from itemcast.workflow.jobs import log_to, read_result

log_to(snakemake.log[0])

write_table(pd.concat(map(read_result, snakemake.input)), snakemake.output[0])
