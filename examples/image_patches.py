"""Learns the independent components of patches of photographs. They are edge filters."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from PIL import Image

import unmix

SIDE = 12
GRID = 8

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("images", nargs="+", type=Path)
parser.add_argument("--patches", type=int, default=10_000, help="how many to draw from each image")
parser.add_argument("-o", "--output", type=Path, default=Path("image_patches.png"))
arguments = parser.parse_args()

rng = np.random.default_rng(0)
patches = []
for path in arguments.images:
    image = np.asarray(Image.open(path).convert("L"))
    windows = np.lib.stride_tricks.sliding_window_view(image, (SIDE, SIDE))
    rows, columns = rng.integers(windows.shape[:2], size=(arguments.patches, 2)).T
    patches.append(windows[rows, columns].reshape(-1, SIDE * SIDE))

# The bytes are read as they are, without a copy in floating point.
ica = unmix.ICA(n_components=GRID * GRID).fit(np.vstack(patches))
variance_fraction = ica.explained_variance_ratio_.sum()
print(f"{ica.n_components_} components hold {variance_fraction:.1%} of the variance.")

figure, axes = plt.subplots(GRID, GRID, figsize=(6, 6), layout="constrained")
for ax, weights in zip(axes.flat, ica.components_, strict=False):
    limit = abs(weights).max()
    ax.imshow(weights.reshape(SIDE, SIDE), cmap="gray", vmin=-limit, vmax=limit)
    ax.set_axis_off()
figure.savefig(arguments.output)
