#!/bin/bash
# on_bare_debian.sh DIRECTORY USER COMMAND
# Runs a command in /tmp of a minimal Debian in DIRECTORY, which is made unless it is there already.
# /unmix holds the last commit. Needs root, for chroot.
set -euo pipefail
root=$1 user=$2 command=$3

if [ ! -d "$root/unmix" ]; then
  debootstrap --variant=minbase "$(. /etc/os-release && echo "$VERSION_CODENAME")" "$root" >/dev/null
  chmod 755 "$root"
  cp /etc/hosts "$root/etc"
  cp /etc/ssl/certs/ca-certificates.crt "$root/etc/host.crt"
  git init --quiet "$root/unmix"
fi
run_git() { git -c safe.directory="$root/unmix" -C "$root/unmix" "$@"; }
run_git fetch --quiet "$(cd "$(dirname "$0")/.." && pwd)" HEAD
run_git reset --quiet --hard FETCH_HEAD

# Like any running system it gets /proc, which the loader needs to resolve $ORIGIN, and terminals
# of its own. The mounts end with the command.
with_terminals='mount -t devpts -o newinstance devpts "$0/dev/pts" && exec "$@"'
exec unshare --mount --mount-proc="$root/proc" sh -c "$with_terminals" "$root" \
  chroot --userspec="$user" "$root" \
  env -i HOME=/tmp PATH=/usr/local/bin:/usr/sbin:/usr/bin PIP_CERT=/etc/host.crt \
  ${CMAKE_BUILD_PARALLEL_LEVEL:+CMAKE_BUILD_PARALLEL_LEVEL=$CMAKE_BUILD_PARALLEL_LEVEL} \
  sh -ec "cd /tmp; $command"
