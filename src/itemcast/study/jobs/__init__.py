"""One module a rule, named after it. `run` takes the job, and the rule's params as keywords.

A job reruns when anything that its module imports changes. So code that one job uses belongs in
its module, and what `pool`, `calibrate*` and `examples` import should hold nothing for later jobs.

`search` is the exception: a program of its own, since it runs in PySR's environment.
"""
