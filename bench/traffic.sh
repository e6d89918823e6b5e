#!/usr/bin/env bash
# What `plan ranks` and `plan paths` are worth, against a random order of hosts with the switches' own hashing: the
# built-in collectives over TCP, on a fabric without oversubscription whose cables are held to 40 Mbit/s.
set -euo pipefail
source scripts/lab.sh
seeds=${1:-5}
designs=$(mktemp -d)
build/starctl inventory generate clos --servers 16 --rails 2 --radix 16 --transport ethernet --os linux -o "$designs/lab" -q >/dev/null
build/starctl inventory generate star-64k -o "$designs/large" -q >/dev/null

began=$EPOCHREALTIME
for part in ranks slurm 'paths --calculate'; do
  # shellcheck disable=SC2086
  build/starctl plan $part -i "$designs/large" --state-dir "$designs" -q >/dev/null
done
planning=$(jq -n "$EPOCHREALTIME - $began")

start_own_lab --inventory "$designs/lab" --speed 40M
rm -r "$designs"
starctl() { lab exec -- build/starctl "$@" "${LAB_FILES[@]}" --state-dir "$SCRATCH" --json -q; }
mapfile -t hosts < <(build/starlab exec --name "script-$$" -- build/starctl plan ranks -i /run/starlab -q)
mapfile -t switches < <(lab exec -- grep -oE '(leaf|spine)[0-9]+' /run/starlab/cables.csv | sort -u)

# Bytes that each leaf has sent up each of its uplinks, from the kernel's counters.
uplink_bytes() {
  local leaf port
  lab exec -- awk -F, '$1 ~ /^leaf/ {print $1, $2}' /run/starlab/cables.csv | while read -r leaf port; do
    lab exec --node "$leaf" -- cat "/sys/class/net/$port/statistics/tx_bytes" </dev/null
  done | jq -sc .
}

# Microseconds of each collective, and the unevenness of the uplinks' load, for PLAN, COLLECTIVES and ALGORITHM.
measure() {
  local before
  before=$(uplink_bytes)
  starctl probe collective --engine builtin --matrix off --size 16M --duration 6s --plan "$SCRATCH/$1" --collective "$2" \
    --algorithm "$3" >"$SCRATCH/result.json" || true
  jq -ec --argjson before "$before" --argjson after "$(uplink_bytes)" '
    ([$before, $after] | transpose | map(.[1] - .[0])) as $loads | ($loads | add / length) as $mean |
    .collectives | select(length > 0 and all(.wrong == 0)) | map({(.collective): .time_us}) | add
    | .stddev = ($loads | map(pow(. - $mean; 2)) | add / length | sqrt / $mean)' "$SCRATCH/result.json"
}

rings=all-reduce,all-gather,reduce-scatter
for ((seed = 1; seed <= seeds; seed++)); do
  RANDOM=$seed
  for host in "${hosts[@]}"; do echo "$RANDOM $host"; done >"$SCRATCH/draw"
  sort -n "$SCRATCH/draw" | cut -d' ' -f2 >"$SCRATCH/random"
  for switch in "${switches[@]}"; do
    lab exec --node "$switch" -- sh -c "f=/proc/sys/net/ipv4/fib_multipath_hash_seed; [ ! -e \$f ] || echo $((RANDOM + 1)) >\$f"
  done
  starctl plan ranks >"$SCRATCH/order"
  starctl plan paths >"$SCRATCH/ring"
  starctl plan paths --collective all-to-all >"$SCRATCH/pairs"
  jq -nc --argjson ring_random "$(measure random $rings ring)" --argjson ring_planned "$(measure ring $rings ring)" \
    --argjson direct "$(measure random all-to-all direct)" --argjson ordered "$(measure order all-to-all rail-aware)" \
    --argjson planned "$(measure pairs all-to-all rail-aware)" '
    def gain(name): $ring_random[name] / $ring_planned[name];
    {allreduce_gain: gain("all-reduce"), allgather_gain: gain("all-gather"), reducescatter_gain: gain("reduce-scatter"),
     alltoall_gain: ($direct["all-to-all"] / $planned["all-to-all"]),
     alltoall_gain_without_paths: ($direct["all-to-all"] / $ordered["all-to-all"]),
     planned_load_stddev: $planned.stddev, unplanned_load_stddev: $direct.stddev, load_stddev_without_paths: $ordered.stddev,
     ring_planned_load_stddev: $ring_planned.stddev, ring_unplanned_load_stddev: $ring_random.stddev}'
done | tee "$SCRATCH/rounds"

jq -sc --argjson planning "$planning" "$JQ_FIGURES"'
  spreads as $spreads | ($spreads | map_values(.median)) + {star_64k_planning_seconds: ($planning | short), seeds: length, spreads: $spreads}' \
  "$SCRATCH/rounds"
