from snakemake.utils import min_version

min_version("9.27")


# The shipped config supplies whatever the working directory's own leaves out.
configfile: Path(workflow.basedir, "config.yaml")


if Path("config.yaml").exists():

    configfile: "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/pools.smk"
include: "workflow/rules/calibrate.smk"
include: "workflow/rules/regress.smk"
include: "workflow/rules/score.smk"
include: "workflow/rules/compare.smk"
include: "workflow/rules/controls.smk"
include: "workflow/rules/report.smk"
include: "workflow/rules/text.smk"


rule all:
    default_target: True
    input:
        final_outputs(),


track_job_code()
