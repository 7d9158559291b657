# Applies to every run, and overrides --profile key by key: keep executors and resources out.
software-deployment-method: conda
scheduler: greedy
rerun-incomplete: true
show-failed-logs: true
# The workflow takes a lock of its own, which a killed run doesn't leave behind.
nolock: true
