"""Mixes sound files into simulated microphone signals, then separates them."""

import argparse
from pathlib import Path

import numpy as np
import soundfile

import unmix

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("clips", nargs="+", type=Path, help="sound files of one sampling rate")
parser.add_argument("-o", "--output", type=Path, default=Path("cocktail-party"))
arguments = parser.parse_args()

rate = soundfile.info(arguments.clips[0]).samplerate
clips = [soundfile.read(path, always_2d=True)[0].mean(axis=1) for path in arguments.clips]
length = min(map(len, clips))
voices = np.column_stack([clip[:length] for clip in clips])
microphones = voices @ np.random.default_rng(0).uniform(0.2, 1, size=(len(clips), len(clips)))

sources = unmix.ICA().fit_transform(microphones)

arguments.output.mkdir(parents=True, exist_ok=True)
for name, signals in {"microphone": microphones, "source": sources}.items():
    for index, signal in enumerate(signals.T):
        soundfile.write(arguments.output / f"{name}{index}.wav", signal / abs(signal).max(), rate)

correlations = abs(np.corrcoef(voices.T, sources.T)[: len(clips), len(clips) :])
for path, row in zip(arguments.clips, correlations, strict=True):
    print(f"{path.name} is source{row.argmax()}.wav, with a correlation of {row.max():.5f}")
