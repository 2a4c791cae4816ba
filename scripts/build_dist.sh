#!/bin/bash
# Builds the source archive, and from it a wheel that holds every library it needs, into dist/.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# manylinux allows only an old libstdc++, so each binary gets a private, static copy of the
# compiler's. Its symbols are hidden, or the loader would mix them with the system's copy that NumPy
# loads. Exceptions still cross between the binaries: they share libgcc_s, and match types by name.
# std::format converts bfloat16 with a function that Debian 12's libgcc_s lacks, so that is static too.
static_runtime="-static-libstdc++ -Wl,--exclude-libs,libstdc++.a,--undefined=__extendbfsf2 -lgcc"
LDFLAGS="${LDFLAGS:-} $static_runtime" \
  python -m build --outdir "$scratch"
# The platform is named, so that a wheel which needs a newer system is an error.
auditwheel repair --plat "manylinux_2_35_$(uname -m)" --wheel-dir "$scratch/repaired" "$scratch"/*.whl
wheel unpack --dest "$scratch/unpacked" "$scratch"/repaired/*.whl
contents=$(echo "$scratch"/unpacked/*)

# The notices of what is compiled in, and of each library that auditwheel has copied.
notices=$(echo "$contents"/*.dist-info)/licenses
packages=$(awk '$1 == "build" && $2 ~ /-dev$/ { print $2 }' debian-packages.txt)
for library in "$contents"/unmix.libs/*; do
  name=$(basename "$library" | sed -E 's/-[0-9a-f]{8}\././')
  packages+=" $(dpkg-query --search "*/$name" | sed -n '1s/:.*//p')"
done
for package in $packages; do
  cp "/usr/share/doc/$package/copyright" "$notices/$package.txt"
done
cp -rL /usr/share/common-licenses "$notices"
pip install --quiet --no-deps --target "$scratch/nanobind" nanobind
cp "$scratch"/nanobind/*.dist-info/licenses/LICENSE "$notices/nanobind.txt"

rm -rf dist && mkdir dist
wheel pack --dest-dir dist "$contents"
mv "$scratch"/*.tar.gz dist
