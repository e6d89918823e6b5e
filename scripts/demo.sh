#!/usr/bin/env bash
# Validates a lab, breaks two hosts and then a cable without telling starctl which, and compares what it finds.
set -euo pipefail
source scripts/lab.sh

step() { printf '\n== %s\n' "$*"; }

step "Starting a sealed lab: 16 hosts, 2 rails, 4 leaves, 4 spines"
start_own_lab --inventory lab/default

step "starctl validate, without the stages that need verbs, which these stand-in hosts lack"
lab exec -- build/starctl validate "${LAB_FILES[@]}" --skip rdma,collectives --out "$SCRATCH/validate" 2>&1

step "Narrowing a PCIe link on one random host, and giving another an old firmware"
mapfile -t victims < <(seq -f 'gpu%02g' 16 | shuf -n 2)
lab break pcie-width "${victims[0]}"
lab break firmware "${victims[1]}"

step "starctl validate --playbook quick"
lab exec -- build/starctl validate --playbook quick "${LAB_FILES[@]}" --out "$SCRATCH/hosts" 2>&1 || true
found=$(jq -r '[.findings[] | select(.status != "pass" and .status != "skip" and .check != "system.clock")
  | "\(.check) on \(.device)"] | join(", ")' "$SCRATCH/hosts/result.json")
echo "starctl found:  $found"
[[ $found == "pcie.link on ${victims[0]}, nic.firmware on ${victims[1]}" ]] || { echo "That is not what was broken."; exit 1; }
lab mend

step "Breaking a random leaf-spine cable with 1% loss"
broken=$(lab break loss random --rate 1%)

step "starctl diagnose"
lab exec -- build/starctl diagnose "${LAB_FILES[@]}" --out "$SCRATCH/diagnose" 2>&1 || true

step "The verdict beside the truth"
named=$(named_cable "$SCRATCH/diagnose/result.json")
echo "really broken:  $broken"
echo "starctl named:  $named"
[[ $broken == "$named: "* ]] || { echo "They differ."; exit 1; }
echo "They match."
