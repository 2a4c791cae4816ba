#!/bin/bash
# run.sh SECONDS [TARGET...] runs the fuzzers side by side. Each keeps its corpus, its log and any
# input that broke it in build-fuzz/work.
set -euo pipefail
cd "$(dirname "$0")/../.."
seconds=$1
shift
targets=${*:-table npy edf brainvision wave model}
unmix=$PWD/build/cli/unmix
mkdir -p build-fuzz/work/{table,npy,edf,brainvision,wave,model,samples}
cd build-fuzz/work/samples

# The seeds are small files that unmix writes, and variants of them. format.cpp takes a first byte.
seed() { (printf '\0' && cat) >"../$1/seed-$2"; }
awk 'BEGIN { print "time,Fz,Cz"; for (t = 0; t < 16; t++) print t / 8 "," sin(t)^3 "," t % 3 }' >x.csv
for extension in npy edf bdf vhdr wav; do "$unmix" convert x.csv -o x.$extension --quiet; done
"$unmix" fit x.csv -o . --quiet --no-report 2>/dev/null || [ $? = 3 ]
seed table plain <x.csv
printf '"Title"\r\n\r\nid;"a ""b""";µ\r\n;V;V\r\nx;1,5;1.234,5\r\ny;NA;-2\r\nTotal;1;2\r\n' | seed table european
printf '# a b\n1e3  2\n3\t4\n# note\n5 6\n' | seed table blanks
seed npy plain <x.npy
sed "s/<f8/>f2/; s/False/True /" x.npy | seed npy half
seed edf plain <x.edf
seed edf wide <x.bdf
sed 's/EDF+C/EDF+D/' x.edf | seed edf gaps
brainvision() { sed "$1" x.vhdr && printf '\n--\n' && cat "$2" && printf '\n--\n' && cat x.vmrk; }
brainvision '' x.eeg | seed brainvision plain
brainvision 's/IEEE_FLOAT_32/INT_16\nUseBigEndianOrder=YES/; s/MULTIPLEXED/VECTORIZED/' x.eeg | seed brainvision integers
brainvision 's/BINARY/ASCII/; $a[ASCII Infos]\nSkipLines=1\nSkipColumns=1' <(tr , ' ' <x.csv) | seed brainvision text
cp x.wav ../wave/seed
cp model.json ../model/seed
cd ..

declare -A jobs
for target in $targets; do
  ../tests/fuzz/fuzz_"$target" "$target" -max_total_time="$seconds" -max_len=4096 -timeout=60 \
    -malloc_limit_mb=256 -artifact_prefix="$target-" -print_final_stats=1 >"$target.log" 2>&1 &
  jobs[$target]=$!
done
status=0
for target in $targets; do
  if wait "${jobs[$target]}"; then
    echo "$target: $(grep '^Done' "$target.log")"
  else
    echo "$target: FAILED; see $PWD/$target.log"
    status=1
  fi
done
exit $status
