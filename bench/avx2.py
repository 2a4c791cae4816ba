"""The benchmark against scikit-learn's defaults, with both libraries limited to AVX2."""

import io
import multiprocessing
import os
import warnings
from contextlib import redirect_stdout
from unittest import mock

import numpy as np

from bench import speed


def _capture_comparison() -> str:
    warnings.simplefilter("ignore")
    with redirect_stdout(io.StringIO()) as output:
        speed.compare_defaults()
    return output.getvalue()


def run_benchmark() -> None:
    """Runs in a new process, since the libraries read these environment variables on load."""
    features = np.show_config(mode="dicts")["SIMD Extensions"]["found"]
    avx512_features = [name for name in features if name.startswith(("AVX512", "X86_V4"))]
    limits = {
        "UNMIX_NO_AVX512": "1",
        "OPENBLAS_CORETYPE": "Haswell",
        "NPY_DISABLE_CPU_FEATURES": " ".join(avx512_features),
    }
    with mock.patch.dict(os.environ, limits), multiprocessing.get_context("spawn").Pool(1) as pool:
        print(pool.apply(_capture_comparison), end="")
