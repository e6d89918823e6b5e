#!/usr/bin/env bash
# The host stage: the `node` playbook on one host beside a shell that only runs the same vendor commands in turn, and
# `quick` over a fleet.
set -euo pipefail
source tools/scripts/lab.sh
fleet=${1:-512}
start_own_lab --loopback "$fleet"
host=$(seq -w "$fleet" | sed -n "1s/^/node/p")
lab exec -- ssh -F /run/starlab/ssh_config "$host" 'cat >/root/starctl; chmod +x /root/starctl' <build/starctl

on_host() { lab exec --node "$host" -- env HOME=/root XDG_STATE_HOME= "$@"; }

median_seconds() {
  local rounds=$1
  for ((round = 0; round < rounds; round++)); do
    on_host /usr/bin/time -f %e sh -ec "{ $2; } >/dev/null 2>&1" 2>&1
  done | jq -s 'sort | .[length / 2 | floor]'
}

node='/root/starctl validate --playbook node --profile /root/profile.yaml -q'
chain='nvidia-smi -q -x; nvidia-smi nvlink -s; nvidia-smi nvlink -e; nvidia-smi topo -m; lspci -D -nn -vv; ibv_devinfo
  rdma system show; nv-fabricmanager --version; systemctl is-active nvidia-fabricmanager'
on_host sh -c 'cat >/root/profile.yaml' <tests/lab/default/profile.yaml
own=$(median_seconds 21 "$node")
on_host sh -c 'echo 0.5 >/run/vendor/delay'
slow=$(median_seconds 5 "$node")
slow_chain=$(median_seconds 5 "$chain")
on_host rm /run/vendor/delay

lab exec -- /usr/bin/time -o "$SCRATCH/time" -f '%e %U %S %M' build/starctl validate --playbook quick "${LAB_FILES[@]}" \
  --out "$SCRATCH/run" --timeout 2m -q
read -r wall user system kibibytes <"$SCRATCH/time"

jq -nc "{node_s: $own, node_slow_tools_s: $slow, shell_slow_tools_s: $slow_chain, fleet: $fleet, fleet_wall_s: $wall,
  fleet_controller_cpu_s: (($user + $system) * 100 | round / 100), fleet_controller_mib: ($kibibytes / 1024 | round),
  fleet_evidence_kib: ($(stat -c %s "$SCRATCH/run/evidence.jsonl.zst") / 1024 | round)}"
