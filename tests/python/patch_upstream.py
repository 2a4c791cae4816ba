"""A pytest plugin that patches in unmix's drop-in replacements before tests import them."""

import picard
from sklearn import decomposition

import unmix

decomposition.FastICA, decomposition.fastica = unmix.FastICA, unmix.fastica
picard.Picard, picard.picard = unmix.Picard, unmix.picard
