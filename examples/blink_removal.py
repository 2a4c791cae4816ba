"""Removes eye blinks from an EEG recording. All steps except the fit use MNE."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
import mne

import unmix

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("recording", type=Path, help="a file that MNE reads")
parser.add_argument("--eyes", default="Fp1", help="the name of a channel near the eyes")
parser.add_argument("-o", "--output", type=Path, default=Path("blink_removal.png"))
arguments = parser.parse_args()

mne.set_log_level("warning")
raw = mne.io.read_raw(arguments.recording, preload=True).filter(1, None)

ica = unmix.mne.fit(raw)

ica.exclude, _ = ica.find_bads_eog(raw, ch_name=arguments.eyes)
cleaned = ica.apply(raw.copy())

before, after = (each.get_data(arguments.eyes)[0] * 1e6 for each in (raw, cleaned))
print(f"Removed the components {sorted(map(int, ica.exclude))}.")
print(f"{arguments.eyes} fell from {before.std():.0f} to {after.std():.0f} microvolts.")

is_plotted = raw.times < 30
figure, ax = plt.subplots(figsize=(10, 3), layout="constrained")
ax.plot(raw.times[is_plotted], before[is_plotted], linewidth=0.6, label="recorded")
ax.plot(raw.times[is_plotted], after[is_plotted], linewidth=0.6, label="cleaned")
ax.set(xlabel="Time (s)", ylabel=f"{arguments.eyes} (µV)")
ax.legend()
figure.savefig(arguments.output)
