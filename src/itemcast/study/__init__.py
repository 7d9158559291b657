"""The study of formulas for k. A wheel carries its Snakemake workflow in this folder too."""
