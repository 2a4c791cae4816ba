#!/bin/bash
# Installs unmix in each of the three ways on a bare Debian, and runs it. Needs root, for chroot.
# pip and start.sh build the last commit; the wheel is the one in dist/, and runs without GCC 16.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf --one-file-system "$scratch"' EXIT

run_as() { scripts/on_bare_debian.sh "$scratch/pip" "$@"; }
install="DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends"

# check_with_pip NAME REQUIREMENT, as a user without root.
check_with_pip() {
  run_as nobody "python3 -m venv $1; $1/bin/pip install --quiet $2; $1/bin/unmix demo -o $1/demo
    $1/bin/python -c 'import numpy, unmix
data = numpy.random.default_rng(0).laplace(size=(5000, 2)) @ [[1, 1], [0.5, 2]]
assert unmix.ICA().fit(data).converged_'"
  echo "== $1: passed"
}

run_as root "apt-get update -qq; $install python3-venv" >/dev/null
cp dist/*.whl "$scratch/pip/tmp"
check_with_pip wheel "*.whl"
cp scripts/check_wheel.py "$scratch/pip/tmp"
run_as nobody "wheel/bin/python check_wheel.py"

run_as root "$install python3-dev g++ git; chown -R nobody /unmix" >/dev/null
scripts/copy_toolchain.sh "$scratch/pip"
check_with_pip source git+file:///unmix

# A second Debian, so that nothing installed above can hide a package that the README's commands omit.
scripts/on_bare_debian.sh "$scratch/readme" root true
scripts/copy_toolchain.sh "$scratch/readme"
scripts/on_bare_debian.sh "$scratch/readme" root "cd /unmix; ./start.sh; make test"
echo "== start.sh and make test: passed"
