#!/usr/bin/env bash
# Validates a lab, breaks one cable without telling starctl which, and compares its verdict with the truth.
set -euo pipefail
source scripts/lab.sh

step() { printf '\n== %s\n' "$*"; }

step "Starting a sealed lab: 16 hosts, 2 rails, 4 leaves, 4 spines"
start_own_lab --inventory lab/default

step "starctl validate"
lab exec -- build/starctl validate "${LAB_FILES[@]}" --out "$SCRATCH/validate" 2>&1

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
