"""The throughput of a data pass against the machine's peak, timed by pass.cpp."""

import os
import subprocess
from pathlib import Path


def run_benchmark() -> None:
    """Builds the program and runs it, then again without AVX-512 if that changes the kernels."""
    build = Path(__file__).parents[1] / "build"
    command = ["cmake", "--build", str(build), "--target", "pass_benchmark"]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    program = build / "bench" / "pass_benchmark"
    output = subprocess.check_output([program], text=True)
    print(output, end="")
    avx2_output = subprocess.check_output(
        [program], text=True, env=os.environ | {"UNMIX_NO_AVX512": "1"}
    )
    # The title, which precedes the table, names the instruction set.
    if avx2_output.partition("|")[0] != output.partition("|")[0]:
        print(avx2_output, end="")
