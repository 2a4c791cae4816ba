"""Finds groups of genes that are regulated together, and measures their stability.

It was written for the Staphylococcus aureus compendium of Poudel et al. (2020), from pymodulon.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

import unmix

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="a CSV file of genes x conditions, names first")
parser.add_argument("--published", type=Path, help="a CSV file of genes x modules, to compare with")
parser.add_argument("-o", "--output", type=Path, default=Path("gene_modules.html"))
arguments = parser.parse_args()

expression = pd.read_csv(arguments.table, index_col=0)

# The genes are the complete genome, not a sample, so each run uses all rows. Their large values are
# the modules, not glitches.
ica = unmix.ICA(
    "auto", "picard-o", n_runs=40, resample="none", sweep=[20, 40, 60, 80], screen_glitches=False
)
weights = pd.DataFrame(ica.fit_transform(expression), index=expression.index)
ica.report(expression, arguments.output)

stable = np.flatnonzero(ica.stability_ >= 0.8)
print(f"{len(stable)} of {ica.n_components_} components are stable")
for component in stable:
    members = weights[component].abs().loc[lambda size: size > 4].sort_values(ascending=False)
    names = ", ".join(map(str, members.index[:3]))
    print(f"IC{component}: {ica.stability_[component]:.2f}, {len(members)} genes, led by {names}")

if arguments.published:
    published = pd.read_csv(arguments.published, index_col=0)
    best = published.apply(lambda module: weights.corrwith(module).abs().max())
    print(f"{(best > 0.7).sum()} of {len(best)} published modules come back")
