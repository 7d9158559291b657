import pandas as pd

from itemcast.formula.score import score
from itemcast.tables import write_table
from itemcast.workflow.jobs import log_to, read_result

log_to(snakemake.log[0])

items = read_result(snakemake.input[0])
place = {name: snakemake.wildcards[name] for name in ("method", "pool", "theta")}
scores = score(items["k"].to_numpy(), items["k_formula"].to_numpy())
write_table(pd.DataFrame([{**place, **scores}]), snakemake.output[0])
