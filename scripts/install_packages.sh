#!/bin/sh
# Installs the Debian packages that the named jobs need and the machine lacks.
set -eu
list=$(dirname "$0")/../debian-packages.txt

if ! command -v apt-get >/dev/null; then
  echo "No apt-get here: install the equivalents of $list yourself." >&2
  exit 0
fi

missing=
for job in "$@"; do
  for package in $(awk -v job="$job" '$1 == job { print $2 }' "$list"); do
    if [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" != installed ]; then
      missing="$missing $package"
    fi
  done
done
[ -n "$missing" ] || exit 0

echo "Installing$missing"
if [ "$(id -u)" = 0 ]; then
  as_root=
elif command -v sudo >/dev/null; then
  as_root=sudo
else
  echo "That takes root, and there is no sudo. Run this as root first: $0 $*" >&2
  exit 1
fi
# A third party's repository that is down must not stop the installation.
$as_root apt-get update -qq || true
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends $missing
