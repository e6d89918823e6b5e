#!/usr/bin/env bash
# The built-in all-reduce beside Open MPI's best algorithm, on 8 hosts with 250 Mbit/s links, over TCP.
set -euo pipefail
source tools/scripts/lab.sh
rounds=${1:-5}
small=4096 large=16777216
start_own_lab --inventory tests/bench/eight-hosts --speed 250M

lab exec -- install build/mpi_allreduce /run/starlab/wires
for host in h{1..8}; do
  # shellcheck disable=SC2016
  lab exec --node "$host" -- sh -c 'ip route add $(ip route show table 1001)'
done

# Microseconds for ALGORITHM (0 is Open MPI's own choice), BYTES and ITERATIONS.
open_mpi() {
  lab exec -- mpirun --allow-run-as-root -H "$(echo h{1..8} | tr ' ' ,)" --bind-to none \
    --mca plm_rsh_agent 'ssh -F /run/starlab/ssh_config' --mca plm_rsh_no_tree_spawn 1 --mca routed direct \
    --mca oob_tcp_if_include 198.18.0.0/17 --mca pml ob1 --mca btl tcp,self --mca btl_tcp_if_include rail0 \
    --mca mpi_yield_when_idle 1 --mca coll_tuned_use_dynamic_rules 1 --mca coll_tuned_allreduce_algorithm "$1" \
    /run/wires/mpi_allreduce "$2" "$3" </dev/null
}

# Microseconds for ALGORITHM, BYTES and DURATION.
own() {
  lab exec -- build/starctl probe collective "${LAB_FILES[@]}" --state-dir "$SCRATCH" --json -q --engine builtin \
    --collective all-reduce --algorithm "$1" --size "$2" --duration "$3" >"$SCRATCH/result.json" || true
  jq -e '.collectives[0] | select(.wrong == 0) | .time_us' "$SCRATCH/result.json"
}

best_algorithm() {
  local algorithm
  for algorithm in 0 1 2 3 4 5 6; do
    echo "$(open_mpi "$algorithm" "$1" "$2") $algorithm"
  done | tee >(sed "s/^/Open MPI, $1 bytes: microseconds and algorithm: /" >&2) | sort -g | awk 'NR == 1 {print $2}'
}
best_small=$(best_algorithm $small 2000)
best_large=$(best_algorithm $large 1)

for ((round = 1; round <= rounds; round++)); do
  jq -nc --argjson mpi_small "$(open_mpi "$best_small" $small 2000)" --argjson own_small "$(own halving-doubling $small 60s)" \
    --argjson ring_small "$(own ring $small 60s)" \
    --argjson mpi_large "$(open_mpi "$best_large" $large 3)" --argjson own_large "$(own ring $large 3500ms)" '$ARGS.named'
done | tee "$SCRATCH/rounds"

jq -sc --argjson bytes $large --argjson small "$best_small" --argjson large "$best_large" "$JQ_FIGURES"'
  def of(f): map(f) | median;
  (of(.mpi_small) / of(.own_small)) as $at_small | (of(.mpi_large) / of(.own_large)) as $at_large |
  {allreduce_vs_openmpi: ([$at_small, $at_large] | min | short), vs_openmpi_4k: ($at_small | short), vs_openmpi_16m: ($at_large | short),
   share_of_line_rate: ($bytes * 8 * 2 * 7 / 8 / of(.own_large) / 250 | short),
   halving_doubling_vs_ring: (of(.ring_small) / of(.own_small) | short), openmpi_algorithms: [$small, $large], microseconds: spreads}' \
  "$SCRATCH/rounds"
