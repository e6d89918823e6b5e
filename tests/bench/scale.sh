#!/usr/bin/env bash
# The controller's CPU and memory as a cluster grows tenfold: `quick` over real SSH, and then the replay and the report
# of stored runs, in which one stand-in host's evidence stands under every name.
set -euo pipefail
source tools/scripts/lab.sh
live=(100 1000) stored=(819 8192)
start_own_lab --loopback "${live[1]}"

measure() {
  local what=$1 hosts=$2 wall user system kibibytes
  shift 2
  lab exec -- /usr/bin/time -o "$SCRATCH/time" -f '%e %U %S %M' build/starctl "$@" -q >"$SCRATCH/said" || { cat "$SCRATCH/said" >&2; exit 1; }
  read -r wall user system kibibytes <"$SCRATCH/time"
  jq -nc "{what: \"$what\", hosts: $hosts, wall_s: $wall, cpu_s: (($user + $system) * 100 | round / 100), mib: ($kibibytes / 1024 | round)}" |
    tee -a "$SCRATCH/samples"
}

multiply_run() {
  local hosts=$1 from=$SCRATCH/live-${live[0]} to=$SCRATCH/stored-$1
  cp -r "$from" "$to"
  rm "$to"/{SHA256SUMS,result.json,report.html}
  jq '.selection = {}' "$from/run.json" >"$to/run.json"
  sed -i "s/node\[[0-9-]*\]/node[0001-$(printf %04d "$hosts")]/; /address:/d" "$to/inventory/cluster.yaml"
  zstdcat "$from/evidence.jsonl.zst" | awk -v hosts="$hosts" '
    /^\{"type":"stage"/ { print }
    at = index($0, "\"device\":\"node0001\"") {
      for (i = 1; i <= hosts; ++i) printf "%s\"device\":\"node%04d\"%s\n", substr($0, 1, at - 1), i, substr($0, at + 19)
    }' | zstd -qf -o "$to/evidence.jsonl.zst"
}

for hosts in "${live[@]}"; do
  measure live "$hosts" validate --playbook quick "${LAB_FILES[@]}" --hosts "$(printf 'node[0001-%04d]' "$hosts")" \
    --out "$SCRATCH/live-$hosts" --state-dir "$SCRATCH/state" --timeout 5m
done
for hosts in "${stored[@]}"; do
  multiply_run "$hosts"
  measure replay "$hosts" validate --from "$SCRATCH/stored-$hosts"
  measure report "$hosts" report "$SCRATCH/stored-$hosts" -o "$SCRATCH/report.html"
done

jq -sc "$JQ_FIGURES"'
  (group_by(.what) | map({key: .[0].what, value: {small: .[0], large: .[1], cpu_ratio: (.[1].cpu_s / .[0].cpu_s | short),
                                                  memory_ratio: (.[1].mib / .[0].mib | short)}}) | from_entries)
  + {page_mb: ($page / 1e6 | short)}' --argjson page "$(stat -c %s "$SCRATCH/report.html")" "$SCRATCH/samples"
