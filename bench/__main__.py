"""Runs the named benchmarks, or the default set, and writes their tables to docs/performance.md."""

import argparse
import importlib
import warnings

import unmix
from bench.results_page import PAGE_PATH, capture_tables, describe_environment, replace_region
from bench.workloads import MissingDataError

# Each key is a module of this package with a function `run_benchmark`, and a region of the page.
# Its value lists the distributions whose versions the region reports.
DEFAULT_BENCHMARKS: dict[str, str] = {
    "peak": "",
    "speed": "numpy scikit-learn python-picard",
    "separation": "numpy scikit-learn python-picard",
    "robustness": "numpy scikit-learn",
    "resources": "",
    "shapes": "numpy scikit-learn",
    "python_peers": "numpy scikit-learn python-picard mne",
    "fastica_variants": "numpy scikit-learn",
    "reading": "numpy scipy mne pandas polars pyarrow soundfile",
    "commands": "numpy scipy scikit-learn polars soundfile edfio pybv",
    "measures": "numpy scipy scikit-learn",
    "applying": "numpy scikit-learn pandas",
    "report": "",
    "stability": "numpy scikit-learn",
    "causal": "",  # lingam is in its own environment, at the version that pyproject.toml pins.
}
OPTIONAL_BENCHMARKS: dict[str, str] = {
    "avx2": "numpy scikit-learn",
    "scaling": "dask distributed",
    "amica": "numpy scikit-learn python-picard jamica jax",
}
BENCHMARKS = DEFAULT_BENCHMARKS | OPTIONAL_BENCHMARKS


def main() -> None:
    """Runs each selected benchmark. One that lacks its data is skipped, and keeps its region."""
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("names", nargs="*", help=", ".join(BENCHMARKS))
    names = parser.parse_args().names or list(DEFAULT_BENCHMARKS)
    if unknown := set(names) - BENCHMARKS.keys():
        parser.error(f"no such benchmark: {', '.join(sorted(unknown))}")
    warnings.simplefilter("ignore")
    for name in names:
        environment = describe_environment(unmix.__version__, BENCHMARKS[name].split())
        try:
            tables = capture_tables(importlib.import_module(f"bench.{name}").run_benchmark)
        except MissingDataError as error:
            print(f"\n{name}: skipped; {error}")
        else:
            replace_region(PAGE_PATH, name, "\n\n".join([*tables, environment]))


if __name__ == "__main__":
    main()
