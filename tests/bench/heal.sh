#!/usr/bin/env bash
# Times both ways of healing from the injection of a fault; then watches a healthy lab, first with its
# processors loaded and then with bursts of congestion.
# shellcheck disable=SC2016
set -euo pipefail
source tools/scripts/lab.sh

faults=${1:-20} healthy_seconds=${2:-600} congested_seconds=${3:-600}
start_own_lab --inventory tests/lab/default
lab exec -- sh -c 'install build/udp_stream /run/starlab/wires; echo "guards: {actions_per_hour: 1000}" >>/run/starlab/cluster.yaml'
starctl() { lab exec -- "$PROGRAMS/starctl" "$@" "${LAB_FILES[@]}" --state-dir "$SCRATCH/state"; }
on() { lab exec --node "$1" -- bash -c "$2"; }
metric() { lab exec -- curl -s --noproxy '*' http://127.0.0.1:9470/metrics | awk -v name="$1" 'index($1, name) == 1 {sum += $2} END {print sum + 0}'; }
await() {
  local deadline=$((SECONDS + 90))
  until "$@"; do
    ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; exit 1; }
    sleep 0.2
  done
}

# Each trunk lies between gpu01 and gpu09 on one of their rails.
switches=()
find_busy_uplink() {
  port=$(on "$1" 'cd /sys/class/net; for port in Ethernet{64,72,80,88}; do echo $port $(<$port/statistics/tx_bytes); done' | tee "$SCRATCH/now" |
    join - "$SCRATCH/before" | awk '$2 - $3 > 500000 {print $1}')
  [[ $port ]]
}
for ((fault = 1; fault <= faults; fault++)); do
  leaf=leaf$((RANDOM % 4 + 1))
  : >"$SCRATCH/before"
  find_busy_uplink "$leaf" || mv "$SCRATCH/now" "$SCRATCH/before"
  starctl probe soak --model stream --carrier steered --hosts gpu01,gpu09 --time 3s --json -q >"$SCRATCH/stream.json" &
  await find_busy_uplink "$leaf"
  injected=$(on "$leaf" "echo \${EPOCHREALTIME/[.,]/}; nft 'add table ip bench; add chain ip bench dead { type filter hook forward priority 0; }
    add rule ip bench dead oifname $port drop; add rule ip bench dead iifname $port drop'")
  wait $! || true
  on "$leaf" 'nft delete table ip bench'
  switches+=("$(jq "if (.detours | length) > 0 and all(.soak[]; .wrong == 0) then ([.detours[].at_us] | max - $injected) / 1000 else 1e6 end" "$SCRATCH/stream.json")")
  echo "$leaf:$port dead: the flow moved in ${switches[-1]} ms"
done

starctl watch --heal --apply >"$SCRATCH/watch.log" 2>&1 &
covers() { [[ $(metric 'starctl_cables_probed{') == "$1" && $(metric 'starctl_isolated_parts{') == $((48 - $1)) ]]; }
is_flowing() { [[ -s $SCRATCH/gpu01 && -s $SCRATCH/gpu09 ]]; }
address() { on "$1" "ip -o -4 address show rail$2" | awk -F'[ /]+' '{print $4}'; }
drains=() right=0
for ((fault = 1; fault <= faults; fault++)); do
  await covers 48
  leaf=$((RANDOM % 4 + 1)) streams=()
  target=leaf$leaf:Ethernet$((64 + 8 * (RANDOM % 4))) near=$(address gpu01 $((1 - leaf % 2))) far=$(address gpu09 $((1 - leaf % 2)))
  rm -f "$SCRATCH"/gpu0[19]
  on gpu01 "/run/wires/udp_stream $near $far 5" >"$SCRATCH/gpu01" &
  streams+=($!)
  on gpu09 "/run/wires/udp_stream $far $near 5" >"$SCRATCH/gpu09" &
  streams+=($!)
  await is_flowing
  sleep "0.$((RANDOM % 900 + 100))"
  injected=${EPOCHREALTIME/[.,]/}
  lab break loss "$target" --rate 10% >/dev/null
  wait "${streams[@]}"
  drains+=("$(tail -qn 1 "$SCRATCH"/gpu0[19] | awk -v from="$injected" '$2 > last {last = $2} END {print last ? (last - from) / 1000 : 1e6}')")
  isolated=$(starctl isolate list --json | jq -r '[.isolations[].target] | join(" ")')
  if [[ $isolated == "$target" ]]; then right=$((right + 1)); fi
  echo "$target lossy: the stream's last loss came after ${drains[-1]} ms; isolated: $isolated"
  lab mend >/dev/null
  for each in $isolated; do starctl restore "$each" --apply --override repeat -q >/dev/null 2>&1; done
done

# Ticks of the agents and of the commands that they ran, and their memory, for each host.
agents() { lab exec -- sh -c 'for id in $(pgrep ^agent-); do cat /proc/$id/stat; done' | awk '{own += $14 + $15; ran += $16 + $17; pages += $24} END {print own / 16, ran / 16, pages * 4096 / 16e6}'; }
watch_megabytes() { lab exec -- ps -o rss= -C starctl | awk '{print $1 * 1024 / 1e6}'; }
await covers 48
read -r own_before ran_before _ < <(agents)
sleep 60
read -r own ran megabytes < <(agents)

isolations() { starctl isolate list --all --json | jq '.isolations | length'; }
isolations_before=$(isolations) watch_before=$(watch_megabytes) lines_before=$(wc -l <"$SCRATCH/watch.log")
loads=()
for ((i = 0; i < 2 * $(nproc); i++)); do
  timeout "$healthy_seconds" sh -c 'while :; do :; done' &
  loads+=($!)
done
wait "${loads[@]}" || true
alerts=$(tail -n +$((lines_before + 1)) "$SCRATCH/watch.log" | awk '$2 == "raised" {n++} END {print n + 0}')
isolations_when_loaded=$(isolations) watch_after=$(watch_megabytes)

lab break congest leaf1:Ethernet64 --bursts
sleep "$congested_seconds"
tail -n +$((lines_before + 1)) "$SCRATCH/watch.log"

jq -nc --argjson switches "[$(IFS=,; echo "${switches[*]}")]" --argjson drains "[$(IFS=,; echo "${drains[*]}")]" "$JQ_FIGURES
  def p95: sort | .[length * 0.95 | ceil - 1];
  {faults: $faults, flow_switch_p95_ms: (\$switches | p95), flow_switch_median_ms: (\$switches | median), flow_switch_max_ms: (\$switches | max),
   link_drain_p95_ms: (\$drains | p95), link_drain_median_ms: (\$drains | median), link_drain_max_ms: (\$drains | max), right_links: $right,
   healthy_seconds: $healthy_seconds, false_isolations: $((isolations_when_loaded - isolations_before)), alerts_while_healthy: $alerts,
   congested_seconds: $congested_seconds, isolations_under_congestion: $(($(isolations) - isolations_when_loaded)),
   agent_cpu_percent: (($own - $own_before) / 60), commands_cpu_percent: (($ran - $ran_before) / 60), agent_mb: $megabytes,
   watch_mb_before: $watch_before, watch_mb_after: $watch_after} | map_values(short)"
