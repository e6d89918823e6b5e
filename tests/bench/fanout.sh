#!/usr/bin/env bash
# The controller's CPU for one command on 256 loopback hosts, beside pdsh and clush, interleaved. All three read the
# same SSH configuration (so the same key, key exchange and cipher), verify host keys, and run 64 at a time.
set -euo pipefail
source tools/scripts/lab.sh
hosts=256 rounds=${1:-5}
start_own_lab --loopback $hosts

set=$(printf 'node[%03d-%d]' 1 $hosts)
config=$SCRATCH/ssh_config
lab exec -- cat /run/starlab/ssh_config >"$config"
printf '  %s\n' 'KexAlgorithms curve25519-sha256' 'Ciphers aes128-gcm@openssh.com' 'HostKeyAlgorithms ssh-ed25519' >>"$config"

# CPU counts the program and every child that it waited for. sshd is no child of theirs.
measure() {
  local tool=$1 expected=$2 user system wall
  shift 2
  lab exec -- /usr/bin/time -o "$SCRATCH/time" -f '%U %S %e' "$@" >"$SCRATCH/output" 2>"$SCRATCH/errors" </dev/null
  [[ $(grep -c 'hello$' "$SCRATCH/output") == "$expected" ]] || { echo "$tool did not reach every host" >&2; cat "$SCRATCH/errors" >&2; exit 1; }
  read -r user system wall <"$SCRATCH/time"
  echo "$tool: $user s user, $system s system, $wall s wall"
  echo "{\"tool\": \"$tool\", \"user\": $user, \"system\": $system, \"wall\": $wall}" >>"$SCRATCH/samples"
}

for ((round = 1; round <= rounds; round++)); do
  measure starctl 1 build/starctl exec -q -F "$config" --fanout 64 --hosts "$set" -- echo hello
  grep -qF -- "--- $set ($hosts)" "$SCRATCH/output"
  measure pdsh $hosts env PDSH_SSH_ARGS="-F $config -x %h" pdsh -R ssh -t 60 -f 64 -w "$set" echo hello
  measure clush $hosts clush -n -t 60 -f 64 -o "-F $config" -w "$set" echo hello
done

jq -sc "
  def rounded: . * 100 | round / 100;
  def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 | rounded;
  (group_by(.tool) | map(map(.user + .system | rounded) as \$cpu | {key: .[0].tool,
     value: {cpu_s: (\$cpu | median), cpu_min_s: (\$cpu | min), cpu_max_s: (\$cpu | max), wall_s: (map(.wall) | median)}})
   | from_entries) as \$of
  | {hosts: $hosts, rounds: $rounds} + \$of
    + {cpu_ratio_pdsh: (\$of.pdsh.cpu_s / \$of.starctl.cpu_s | rounded),
       cpu_ratio_clush: (\$of.clush.cpu_s / \$of.starctl.cpu_s | rounded)}" "$SCRATCH/samples"
