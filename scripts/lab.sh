# shellcheck shell=bash disable=SC2034
# What ./run, the demo and the benchmarks share for working with a lab.

LAB_FILES=(-i /run/starlab -F /run/starlab/ssh_config)
AS_LAB_USER=()

# Uses sudo only where this user may not make the lab's namespaces.
choose_lab_user() {
  local said
  if said=$(build/starlab up --name "trial-$$" --owner $$ --loopback 1 2>&1); then
    build/starlab down --name "trial-$$" >/dev/null
  elif ((EUID != 0)) && command -v sudo >/dev/null; then
    printf '%s\nSo the lab runs with sudo.\n' "$said" >&2
    AS_LAB_USER=(sudo)
  else
    echo "$said" >&2
  fi
}

# A lab and a scratch folder that end with this script, however it ends. Arguments go to `starlab up`.
start_own_lab() {
  SCRATCH=$(mktemp -d)
  trap 'lab down >/dev/null; rm -rf "$SCRATCH"' EXIT
  lab up --owner $$ "$@" >/dev/null
}

lab() { build/starlab "$1" --name "script-$$" "${@:2}"; }

# The cable that a diagnosis in JSON names, as starlab prints it; or what it says instead.
named_cable() {
  jq -r '.verdict | if (.culprits | length) == 1 and .culprits[0].kind == "link"
    then .culprits[0] | "\(.device):\(.port) <-> \(.peer_device):\(.peer_port)" else .summary end' "$1"
}
