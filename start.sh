#!/bin/sh
# Installs what is missing, make and the compiler too, then builds unmix and runs its demo.
set -eu
cd "$(dirname "$0")"
scripts/install_packages.sh build
exec make demo
