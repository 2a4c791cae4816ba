"""Finds a foetus's heartbeat beside its mother's, in leads on her abdomen and chest.

The data is L. De Lathauwer's foetal_ecg.dat, from the DaISy database of KU Leuven.
"""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import unmix

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("table", type=Path, help="the time in seconds, then one column a lead")
parser.add_argument("-o", "--output", type=Path, default=Path("foetal_ecg.png"))
arguments = parser.parse_args()

table = np.loadtxt(arguments.table)
leads, rate = table[:, 1:], 1 / np.diff(table[:, 0]).mean()

sources = unmix.ICA().fit_transform(leads)

# A heartbeat is a peak in the autocorrelation of a source's power.
lags = np.arange(round(rate * 60 / 200), round(rate * 60 / 50))
labels = []
for index, source in enumerate(sources.T):
    power = np.convolve(source**2, np.ones(round(0.05 * rate)), "same")
    power -= power.mean()
    autocorrelation = np.array([power[lag:] @ power[:-lag] for lag in lags]) / (power @ power)
    best = autocorrelation.argmax()
    is_beating = best > 0 and autocorrelation[best] > 0.3  # A slow drift peaks at the shortest lag.
    labels.append(f"IC{index}" + (f", {60 * rate / lags[best]:.0f} a minute" if is_beating else ""))
print(*labels, sep="\n")

figure, (top, bottom) = plt.subplots(2, figsize=(10, 8), layout="constrained")
unmix.plot.sources(leads, rate, [f"lead {index}" for index in range(leads.shape[1])], ax=top)
unmix.plot.sources(sources, rate, labels, ax=bottom)
figure.savefig(arguments.output)
