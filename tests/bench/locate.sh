#!/usr/bin/env bash
# Fault location on seeded scenarios beside two baselines, `voting` and `likelihood`; then its time and memory on star-64k.
# `precision` and `recall` count only the part that each culprit names first; `with_alternatives` credits the others too.
set -euo pipefail
source tools/scripts/lab.sh
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

build/locate_bench accuracy 100000 "${1:-1350}" >"$scratch/accuracy"
build/starctl inventory generate star-64k -o "$scratch/plan" >/dev/null

for rows in 500000 1000000 2000000; do
  build/locate_bench records "$rows" "$scratch/records.csv" | sort >"$scratch/truth"
  for _ in 1 2 3 4 5; do
    /usr/bin/time -q -f '%e %M' -o "$scratch/time" build/starctl diagnose -i "$scratch/plan" --probes "$scratch/records.csv" --json >"$scratch/result" || true
    jq -r '.verdict.culprits[] | "\(.device):\(.port) <-> \(.peer_device):\(.peer_port)"' "$scratch/result" | sort >"$scratch/named"
    read -r seconds kibibytes <"$scratch/time"
    jq -nc --arg rows "$rows" --argjson seconds "$seconds" --argjson kib "$kibibytes" \
      --argjson right "$(comm -12 "$scratch/truth" "$scratch/named" | wc -l)" --argjson named "$(wc -l <"$scratch/named")" \
      '{($rows + "_seconds"): $seconds, ($rows + "_mb"): ($kib / 1000 * 1.024), ($rows + "_right_of_6"): $right, ($rows + "_named"): $named}'
  done
done | tee "$scratch/scale"

jq -c --slurpfile scale "$scratch/scale" "$JQ_FIGURES"'. + ($scale | spreads)' "$scratch/accuracy"
