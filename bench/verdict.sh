#!/usr/bin/env bash
# Time from the start of `diagnose` to the right cable, at 1% loss in the default lab; then runs on a healthy lab.
set -euo pipefail
source scripts/lab.sh
runs=${1:-20}
start_own_lab --inventory lab/default

diagnose() {
  local started=$EPOCHREALTIME
  lab exec -- build/starctl diagnose "${LAB_FILES[@]}" --state-dir "$SCRATCH" --json -q >"$SCRATCH/verdict.json" || true
  seconds=$(jq -n "${EPOCHREALTIME/,/.} - ${started/,/.} | . * 100 | round / 100")
}

right=0 times=()
for ((run = 1; run <= runs; run++)); do
  broken=$(lab break loss random --rate 1%)
  diagnose
  named=$(named_cable "$SCRATCH/verdict.json")
  if [[ $broken == "$named: "* ]]; then right=$((right + 1)); fi
  times+=("$seconds")
  echo "broken ${broken%: *}, named $named, in $seconds s"
  lab mend >/dev/null
done

accused=0 healthy=0 healthy_times=()
for ((run = 1; run <= runs; run++)); do
  diagnose
  read -r class culprits < <(jq -r '.verdict | "\(.class) \(.culprits | length)"' "$SCRATCH/verdict.json")
  if ((culprits > 0)); then accused=$((accused + 1)); fi
  if [[ $class == healthy ]]; then healthy=$((healthy + 1)); fi
  healthy_times+=("$seconds")
  echo "nothing broken, verdict $class, in $seconds s"
done

jq -nc --argjson faulty "[$(IFS=,; echo "${times[*]}")]" --argjson clean "[$(IFS=,; echo "${healthy_times[*]}")]" "
  def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 | . * 100 | round / 100;
  {runs: $runs, right: $right, median_s: (\$faulty | median), min_s: (\$faulty | min), max_s: (\$faulty | max),
   healthy_runs: $runs, healthy_with_culprit: $accused, healthy_called_healthy: $healthy,
   healthy_median_s: (\$clean | median)}"
