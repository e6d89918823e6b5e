#!/usr/bin/env bash
# The verbs engine beside Debian's perftest, on the same Soft-RoCE guests; then its own instructions for each message.
set -euo pipefail
source tools/scripts/lab.sh
rounds=${1:-7}
hosts=(gpu{1..6}) rails=(0 1)
start_own_lab --rdma --inventory tests/bench/six-guests

on() { lab exec -- ssh -n -F /run/starlab/ssh_config "$@"; }
address_of() { on "$1" ip -o -4 address show labmgmt0 | awk -F'[ /]+' '{print $4}'; }
declare -A address
for host in "${hosts[@]}"; do address[$host]=$(address_of "$host"); done

# PROGRAM, CLIENT, SERVER, RAIL and flags; prints the row of results. The client tries again until the server listens.
perftest() {
  local command="$1 -d rxe$4 -x 1 -F -p $((18515 + $4)) ${*:5}"
  on "$3" "$command" >/dev/null 2>&1 &
  on "$2" "for try in \$(seq 100); do $command ${address[$3]} 2>/dev/null && break; done" | awk '$1 ~ /^[0-9]+$/ && NF > 4'
  wait $!
}

own() {
  lab exec -- build/starctl probe rdma "${LAB_FILES[@]}" --state-dir "$SCRATCH" --json -q --duration 60s "$@" >"$SCRATCH/result.json" || true
}

# From gpu1 to gpu2 on the first rail, with the other rail left out of the plan.
lab exec -- sh -c 'mkdir /run/one-rail && cp /run/starlab/cluster.yaml /run/one-rail && grep -v rail1 /run/starlab/cables.csv >/run/one-rail/cables.csv'
own_pair() {
  LAB_FILES=(-i /run/one-rail -F /run/starlab/ssh_config)
  own --hosts 'gpu[1-2]' --pattern rail "${@:2}"
  jq -e "first(.transfers[] | select(.src == \"gpu1\")) | $1" "$SCRATCH/result.json"
}

for ((round = 1; round <= rounds; round++)); do
  jq -nc --argjson perftest_mbit "$(perftest ib_write_bw gpu1 gpu2 0 -s 65536 -n 500 | awk '{print $4 * 8.388608}')" \
    --argjson own_mbit "$(own_pair '.gigabits_per_second * 1000' --measure bandwidth --iterations 500)" \
    --argjson perftest_us "$(perftest ib_write_lat gpu1 gpu2 0 -s 8 -n 2000 | awk '{print $5}')" \
    --argjson own_us "$(own_pair .latency_us.median --measure latency --iterations 2000)" '$ARGS.named'
done | tee "$SCRATCH/pairs"

script_sweep() {
  local rail first second
  for rail in "${rails[@]}"; do
    for ((first = 0; first < ${#hosts[@]}; first++)); do
      for ((second = first + 1; second < ${#hosts[@]}; second++)); do
        perftest ib_write_lat "${hosts[first]}" "${hosts[second]}" "$rail" -s 8 -n 20
      done
    done
  done | wc -l
}

own_sweep() {
  own --pattern all-pairs --measure latency --iterations 20
  jq '[.transfers[] | select(.error == null)] | length' "$SCRATCH/result.json"
}

seconds_of() {
  local started=$EPOCHREALTIME pairs
  pairs=$("$1")
  ((pairs == 30)) || { echo "$1 measured $pairs of 30 pairs" >&2; exit 1; }
  jq -n "${EPOCHREALTIME/,/.} - ${started/,/.}"
}

for ((round = 1; round <= (rounds + 1) / 3; round++)); do
  jq -nc --argjson script_s "$(seconds_of script_sweep)" --argjson own_s "$(seconds_of own_sweep)" '$ARGS.named'
done | tee "$SCRATCH/sweeps"

# A loopback on a stand-in device that completes at once, under callgrind. Two lengths cancel all else.
lab down >/dev/null
lab up --owner $$ --inventory tests/bench/six-guests >/dev/null
lab exec -- sh -c 'install build/lab/libinstant_verbs.so /run/starlab/wires/libibverbs.so.1 && install build/starctl-agent /run/starlab/wires/agent'
cat >"$SCRATCH/agent" <<'AGENT'
#!/bin/sh
LD_LIBRARY_PATH=/run/wires exec valgrind -q --tool=callgrind --callgrind-out-file=/run/wires/count.$$ /run/wires/agent "$@"
AGENT
instructions_for() {
  own --hosts gpu1 --pattern loopback --measure bandwidth --size "$1" --iterations "$2" --memory host --agent "$SCRATCH/agent"
  jq -e ".transfers[0].messages >= $2" "$SCRATCH/result.json" >/dev/null
  # shellcheck disable=SC2016
  lab exec -- sh -c 'sleep 2; cat /run/starlab/wires/count.* | awk "/^summary/ && \$2 > most {most = \$2} END {print most}"; rm /run/starlab/wires/count.*'
}
instructions=$(jq -n "($(instructions_for 8 41000000) - $(instructions_for 8 1000000)) / 40000000")

jq -nc --slurpfile pairs "$SCRATCH/pairs" --slurpfile sweeps "$SCRATCH/sweeps" --argjson instructions "$instructions" "$JQ_FIGURES"'
  def ratio(a; b): (map(a) | median) / (map(b) | median) | short;
  {bandwidth_ratio: ($pairs | ratio(.own_mbit; .perftest_mbit)), latency_ratio: ($pairs | ratio(.own_us; .perftest_us)),
   sweep_speedup: ($sweeps | ratio(.script_s; .own_s)), instructions_per_message: ($instructions | short)}
  + ($pairs | spreads) + ($sweeps | spreads)'
