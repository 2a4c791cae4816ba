#!/bin/bash
# copy_toolchain.sh ROOT
# Gives the minimal Debian in ROOT this machine's GCC and CMake, where those are not Debian's own.
set -euo pipefail
root=$1

# copy_tool PREFIX PROGRAM...
copy_tool() {
  local prefix
  prefix=$(realpath "$1")
  shift
  [ "$prefix" != /usr ] || return 0
  mkdir -p "$root$prefix"
  cp -a "$prefix/." "$root$prefix"
  for program in "$@"; do
    cp -P --remove-destination "$(command -v "$program")" "$root/usr/local/bin"
  done
}

# GCC's own files are in PREFIX/lib/gcc/TARGET/VERSION.
copy_tool "$(g++ -print-search-dirs | sed -n 's/^install: //p')/../../../.." g++ c++
copy_tool "$(dirname "$(realpath "$(command -v cmake)")")/.." cmake ctest
dirname "$(realpath "$(g++ -print-file-name=libstdc++.so)")" >"$root/etc/ld.so.conf.d/00-gcc.conf"
chroot "$root" ldconfig
