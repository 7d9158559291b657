from itemcast.bank.generate import PoolRecipe, generate_bank
from itemcast.tables import write_table
from itemcast.workflow.jobs import log_to
from itemcast.workflow.pools import pool_table, read_pool_file

log_to(snakemake.log[0])
origin, scale = snakemake.params.origin, snakemake.params.scale

if snakemake.input:
    bank = read_pool_file(snakemake.input[0], origin["scale"])
else:
    bank = generate_bank(PoolRecipe(**origin["recipe"]), origin["seed"], scale)
write_table(pool_table(bank, scale), snakemake.output[0])
