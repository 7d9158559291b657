from pathlib import Path

from itemcast.files import write_atomically
from itemcast.reporting.study.figures import draw_figures
from itemcast.reporting.study.page import study_page
from itemcast.reporting.style import save_figure
from itemcast.workflow.findings import read_findings
from itemcast.workflow.jobs import log_to
from itemcast.workflow.plan import Study

log_to(snakemake.log[0])
files, outputs = snakemake.input, snakemake.output

findings = read_findings(Study.check(snakemake.params.config), files)
figure_files = {Path(path).stem: path for path in outputs.figures}
for name, figure in draw_figures(findings).items():
    save_figure(figure, figure_files[name])
write_atomically(outputs.page, study_page(findings, figure_files, Path(files.template)))
