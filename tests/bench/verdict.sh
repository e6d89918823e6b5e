#!/usr/bin/env bash
# Seeded random faults on each kind of fabric: is the verdict of `diagnose` right, and how long does it take?
# Arguments: the runs on each fabric, the seed, and the fabrics.
set -euo pipefail
source tools/scripts/lab.sh
runs=${1:-21} seed=${2:-1} fabrics=("${@:3}")
((${#fabrics[@]})) || fabrics=(default unnumbered evpn ipv6 vlan queue-pair-hash congested)
kinds=(loss black-hole missing-route congestion congestion-and-loss rehash-and-loss none)

# Each of these sets `picked`. A subshell would lose the seed.
pick() { local choices=("$@") && picked=${choices[RANDOM % $#]}; }
pick_uplink() { picked=leaf$((RANDOM % 4 + 1)):Ethernet$((64 + 8 * (RANDOM % 4))); }
pick_host_port() { printf -v picked 'gpu%02d:rail%d' $((RANDOM % 16 + 1)) $((RANDOM % 2)); }
pick_cable() { if ((RANDOM % 4)); then pick_uplink; else pick_host_port; fi; }

# Sets `truth` to the part as `named_part` prints it.
break_cable() {
  local kind=$1 target said
  shift
  pick_cable
  target=$picked
  pick "$@"
  local fault_seed=$RANDOM
  said=$(lab break "$kind" "$target" --rate "$picked" --seed "$fault_seed")
  truth=${said%%: *} fault="$kind of $picked"
}

congest() {
  local port
  pick_uplink
  port=$picked
  pick 100 3000
  lab break congest "$port" --queue "$picked" >/dev/null
  congested=$port
}

break_route() {
  local to
  pick_host_port
  to=$picked
  # Under EVPN the spines route only between the leaves.
  if [[ $fabric == evpn ]]; then pick leaf{1..4} host; else pick spine1 spine2 spine1 spine2 leaf{1..4} host; fi
  truth=$picked
  while [[ $truth == host || $truth == "${to%:*}" ]]; do
    pick_host_port
    truth=${picked%:*}
  done
  lab break no-route "$truth" --to "$to" >/dev/null
  fault="no route to $to"
}

inject() {
  truth='' congested='' fault=$1
  if [[ $fabric == congested || $1 == congestion* ]]; then congest; fi
  case $1 in
    loss | congestion-and-loss) break_cable loss 1% 1% 3% 10% ;;
    black-hole) break_cable swallow 5% 5% 25% 100% ;;
    missing-route) break_route ;;
    rehash-and-loss)
      break_cable loss 2%
      for leaf in leaf{1..4}; do lab break rehash "$leaf" >/dev/null; done
      ;;
  esac
}

# Right is: the broken part and no other; or, with nothing broken, no culprit, and HEALTHY or else the congested port.
# shellcheck disable=SC2016
JUDGE='def named_part: if .kind == "link" then "\(.device):\(.port) <-> \(.peer_device):\(.peer_port)" else .device end;
  any(.findings[]; .check == "fabric.congestion" and .status == "warn" and "\(.device):\(.component)" == $congested) as $sees_queue
  | .verdict | {fabric: $fabric, kind: $kind, seconds: ($seconds | short), summary,
     right: (if $truth != "" then [.culprits[] | named_part] == [$truth]
             else .culprits == [] and (if $congested == "" then .class == "healthy" else $sees_queue end) end),
     confidently_wrong: any(.culprits[]; named_part != $truth and .confidence >= 0.9),
     falsely_healthy: ($truth != "" and .class == "healthy")}'

results=$(mktemp)
for fabric in "${fabrics[@]}"; do
  (
    RANDOM=$((seed * 1000 + $(cksum <<<"$fabric" | cut -d ' ' -f 1) % 1000))
    case $fabric in default | congested) start_own_lab ;; *) start_own_lab --fabric "$fabric" ;; esac
    for ((run = 0; run < runs; run++)); do
      kind=${kinds[run % ${#kinds[@]}]}
      inject "$kind"
      started=${EPOCHREALTIME/,/.}
      lab exec -- "$PROGRAMS/starctl" diagnose "${LAB_FILES[@]}" --state-dir "$SCRATCH/$run" --json -q >"$SCRATCH/verdict.json" || true
      ended=${EPOCHREALTIME/,/.}
      jq -c --arg fabric "$fabric" --arg kind "$kind" --arg truth "$truth" --arg congested "$congested" \
        --argjson seconds "$(jq -n "$ended - $started")" "$JQ_FIGURES $JUDGE" "$SCRATCH/verdict.json" | tee -a "$results" |
        jq -r --arg fault "$fault${truth:+ at $truth}${congested:+, $congested congested}" \
          '"\(if .right then "right" else "WRONG" end) in \(.seconds) s: \(.fabric), \(.kind) (\($fault)): \(.summary)"'
      if [[ ${KEEP_WRONG:-} && $(tail -n 1 "$results" | jq .right) == false ]]; then cp -r "$SCRATCH/$run" "$KEEP_WRONG/$fabric-$seed-$run"; fi
      lab mend >/dev/null
    done
  )
done

jq -sc "$JQ_FIGURES"'def figures: {runs: length, right: map(select(.right)) | length,
    confidently_wrong: map(select(.confidently_wrong)) | length, falsely_healthy: map(select(.falsely_healthy)) | length,
    median_s: (map(.seconds) | median | short), max_s: (map(.seconds) | max)};
  def by(name): group_by(name) | map({key: (.[0] | name), value: figures}) | from_entries;
  figures + {fabrics: by(.fabric), faults: by(.kind), faults_on_default: (map(select(.fabric == "default")) | by(.kind))}' "$results"
rm "$results"
