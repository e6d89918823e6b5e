#!/usr/bin/env bash
# Measures how much faster the built-in collectives run with `plan ranks` and `plan paths`, over TCP on cables of
# 40 Mbit/s. There are two baselines, both with the switches' own hashing: hosts in name order, as jobs are usually
# launched, and hosts in a random order. It runs first in the default lab, whose leaves have half as many uplinks as
# hosts, and then on a non-blocking fabric.
set -euo pipefail
source tools/scripts/lab.sh
seeds=${1:-5}

start_own_lab --speed 40M --fabric helpful-icmp
build/starctl inventory generate clos --servers 16 --rails 2 --radix 16 --os linux -o "$SCRATCH/wide" -q >/dev/null
build/starctl inventory generate star-64k -o "$SCRATCH/large" -q >/dev/null
began=$EPOCHREALTIME
for part in ranks slurm 'paths --calculate'; do
  # shellcheck disable=SC2086
  build/starctl plan $part -i "$SCRATCH/large" --state-dir "$SCRATCH" -q >/dev/null
done
planning=$(jq -n "$EPOCHREALTIME - $began")

starctl() { lab exec -- build/starctl "$@" "${LAB_FILES[@]}" --state-dir "$SCRATCH" --json -q; }

# Bytes that each leaf has sent up each of its uplinks, from the kernel's counters.
uplink_bytes() {
  local leaf port
  lab exec -- grep ^leaf /run/starlab/cables.csv | while IFS=, read -r leaf port _; do
    lab exec --node "$leaf" -- cat "/sys/class/net/$port/statistics/tx_bytes" </dev/null
  done | jq -sc .
}

# Usage: measure PLAN COLLECTIVES ALGORITHM SIZE
# Prints each collective's time in microseconds, and the relative standard deviation of the uplinks' load.
measure() {
  local before
  before=$(uplink_bytes)
  starctl probe collective --engine builtin --carrier tcp --matrix off --duration 4s --plan "$SCRATCH/$1" \
    --collective "$2" --algorithm "$3" --size "$4" >"$SCRATCH/result.json" || true
  jq -ec --argjson before "$before" --argjson after "$(uplink_bytes)" '
    ([$before, $after] | transpose | map(.[1] - .[0])) as $loads | ($loads | add / length) as $mean |
    .collectives | select(length > 0 and all(.wrong == 0)) | map({(.collective): .time_us}) | add
    | .stddev = ($loads | map(pow(. - $mean; 2)) | add / length | sqrt / $mean)' "$SCRATCH/result.json"
}

one_seed() {
  local host switch rings=all-reduce,all-gather,reduce-scatter
  RANDOM=$1
  for host in gpu{01..16}; do echo "$RANDOM $host"; done >"$SCRATCH/draw"
  sort -n "$SCRATCH/draw" | cut -d' ' -f2 >"$SCRATCH/random"
  printf '%s\n' gpu{01..16} >"$SCRATCH/names"
  for switch in $(lab exec -- grep -oE '(leaf|spine)[0-9]+' /run/starlab/cables.csv | sort -u); do
    lab exec --node "$switch" -- sh -c "f=/proc/sys/net/ipv4/fib_multipath_hash_seed; [ ! -e \$f ] || echo $((RANDOM + 1)) >\$f"
  done
  starctl plan ranks >"$SCRATCH/order"
  starctl plan paths --carrier tcp >"$SCRATCH/ring"
  starctl plan paths --carrier tcp --collective all-to-all >"$SCRATCH/pairs"
  jq -nc --argjson ring_random "$(measure random $rings ring 8M)" --argjson ring_planned "$(measure ring $rings ring 8M)" \
    --argjson direct "$(measure random all-to-all direct 16M)" --argjson ordered "$(measure order all-to-all rail-aware 16M)" \
    --argjson planned "$(measure pairs all-to-all rail-aware 16M)" \
    --argjson ring_names "$(measure names $rings ring 8M)" --argjson direct_names "$(measure names all-to-all direct 16M)" '
    def gain(name): $ring_random[name] / $ring_planned[name];
    def gain_over_names(name): $ring_names[name] / $ring_planned[name];
    def share_of_line_rate: 8388608 * 8 * 15 / 16 / .["all-to-all"] / 40;
    {allreduce_gain: gain("all-reduce"), allgather_gain: gain("all-gather"), reducescatter_gain: gain("reduce-scatter"),
     alltoall_gain: ($direct["all-to-all"] / $planned["all-to-all"]),
     alltoall_gain_without_paths: ($direct["all-to-all"] / $ordered["all-to-all"]),
     allreduce_gain_over_name_order: gain_over_names("all-reduce"), allgather_gain_over_name_order: gain_over_names("all-gather"),
     reducescatter_gain_over_name_order: gain_over_names("reduce-scatter"),
     alltoall_gain_over_name_order: ($direct_names["all-to-all"] / $planned["all-to-all"]),
     name_order_alltoall_line_rate: ($direct_names | share_of_line_rate), name_order_load_stddev: $direct_names.stddev,
     planned_alltoall_line_rate: ($planned | share_of_line_rate), unplanned_alltoall_line_rate: ($direct | share_of_line_rate),
     planned_load_stddev: $planned.stddev, unplanned_load_stddev: $direct.stddev, load_stddev_without_paths: $ordered.stddev,
     ring_planned_load_stddev: $ring_planned.stddev, ring_unplanned_load_stddev: $ring_random.stddev}'
}

every_seed() {
  local host seed
  # Debian's default, whatever this kernel's is: BBR cannot fill a link whose round trip is microseconds.
  for host in gpu{01..16}; do
    lab exec --node "$host" -- sh -c 'sed -n "s/^route replace.*/& congctl cubic/p" /etc/starlab-ports | ip -batch -'
  done
  for ((seed = 1; seed <= seeds; seed++)); do one_seed $seed; done | tee "$SCRATCH/$1"
}

every_seed default
lab down >/dev/null
lab up --owner $$ --inventory "$SCRATCH/wide" --speed 40M --fabric helpful-icmp >/dev/null
every_seed non-blocking

jq -nc --slurpfile default "$SCRATCH/default" --slurpfile wide "$SCRATCH/non-blocking" --argjson planning "$planning" "$JQ_FIGURES"'
  def figures: spreads | map_values(.median) + {spreads: .};
  ($default | figures) + {non_blocking: ($wide | figures), star_64k_planning_seconds: ($planning | short), seeds: ($default | length)}'
