#!/usr/bin/env bash
# Loads, checks and compares star-64k; then scans ibsim's 320 switches, beside ibnetdiscover and ibqueryerrors.
set -euo pipefail
source tools/scripts/lab.sh
rounds=${1:-5}
work=$(mktemp -d)

# Appends "SECONDS KILOBYTES" to the file named first.
timed() { /usr/bin/time -qa -o "$work/$1" -f '%e %M' "${@:2}" || true; }
summary() { jq -s '[.[range(0; length; 2)]] as $s | {median_s: ($s | sort | .[length / 2 | floor]), min_s: ($s | min), max_s: ($s | max),
  peak_mb: ([.[range(1; length; 2)]] | max * 1.024 / 1000 | round)}' "$work/$1"; }

build/starctl inventory generate superpod-512 -o "$work/pod" >/dev/null
# Only the first server has a login, and only the compute plane is simulated.
{
  printf 'version: 1\nhosts:\n  - names: gpu001\n  - {names: "gpu[002-512]", os: none}\n'
  sed -n '/^switches:/,$p' "$work/pod/cluster.yaml"
} >"$work/pod/lab.yaml"

build/starctl inventory generate star-64k -o "$work/star" >/dev/null
# Every thousandth row trades its far port with the next row's.
awk -F, -v OFS=, 'NR % 1000 == 2 { held = $0; device = $3; port = $4; next }
  NR % 1000 == 3 { other_device = $3; other_port = $4; $3 = device; $4 = port; print; $0 = held; $3 = other_device; $4 = other_port }
  { print }' "$work/star/cables.csv" >"$work/observed.csv"
swapped=$(diff "$work/star/cables.csv" "$work/observed.csv" | grep -c '^>' || true)
for ((round = 0; round < rounds; round++)); do
  timed check build/starctl inventory check -q -i "$work/star" >/dev/null
  timed diff build/starctl inventory diff --json -i "$work/star" --observed "$work/observed.csv" >"$work/diff.json"
done
offline=$(jq -n --argjson check "$(summary check)" --argjson diff "$(summary diff)" --argjson swapped "$swapped" \
  --argjson found "$(jq '.differences | length' "$work/diff.json")" '{$check, $diff, $swapped, $found}')

start_own_lab --inventory "$work/pod/lab.yaml"
mv "$work" "$SCRATCH/work"
work=$SCRATCH/work
in_lab=(build/starlab exec --name "script-$$" --)
for ((round = 0; round < rounds; round++)); do
  timed starctl "${in_lab[@]}" build/starctl probe links "${LAB_FILES[@]}" --plane compute --sample 1ms \
    --state-dir "$SCRATCH" --json >"$work/links.json"
  timed peer "${in_lab[@]}" ssh -F /run/starlab/ssh_config gpu001 'ibnetdiscover; ibqueryerrors --skip-sl' >"$work/peer.txt"
done
jq -nc --argjson star_64k "$offline" --argjson starctl "$(summary starctl)" --argjson peer "$(summary peer)" \
  --argjson cables "$(jq '[.links[] | select(.ends[1].counters.errors)] | length' "$work/links.json")" \
  --argjson switches "$(grep -c '^Switch' "$work/peer.txt")" --arg summary "$(grep -o '[0-9]* ports checked' "$work/peer.txt")" \
  '{$star_64k, scan: {starctl: ($starctl + {$cables}), peer: ($peer + {$switches, $summary} | del(.peak_mb))}}'
