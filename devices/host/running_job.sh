#!/bin/sh
# What cancelling a job would destroy, on one host: each process's state, kernel stack and open files, and the flight
# recorder's dump of each rank that has a pipe to ask for one. The argument is the job's number.
setting() { tr '\0' '\n' <"$process/environ" | sed -n "s/^$1=//p"; }
# The job's user names these files, and this may run as root.
is_its_own() { [ ! -L "$1" ] && [ "$(stat -c %u "$1")" = "$(stat -c %u "$process")" ]; }
asked=
# shellcheck disable=SC2013
for environment in $(grep -lszx "SLURM_JOB_ID=$1" /proc/[0-9]*/environ); do
  process=${environment%/environ}
  echo "process ${process#/proc/}"
  sed -n 's/^Name:\t/name /p; s/^State:\t\(.\).*/state \1/p' "$process/status"
  rank=$(setting RANK)
  [ -n "$rank" ] || rank=$(setting OMPI_COMM_WORLD_RANK)
  echo "rank $rank"
  echo "task $(setting SLURM_PROCID)"
  echo "stack $(cat "$process/wchan")"
  sed 's/^[^ ]* /stack /' "$process/stack"
  readlink "$process/cwd" "$process"/fd/* | grep '^/' | grep -vE '^/(dev|proc|sys)/' | sort -u | head -n 20 | sed 's/^/file /'

  pipe=$(setting TORCH_NCCL_DEBUG_INFO_PIPE_FILE)
  if [ -z "$pipe" ] || [ -z "$rank" ]; then continue; fi
  case $asked in *"<$rank>"*) continue ;; esac
  pipe=$process/root$pipe$rank.pipe
  if [ ! -p "$pipe" ] || ! is_its_own "$pipe"; then continue; fi
  asked="$asked<$rank>"
  echo 1 | timeout 5 tee "$pipe" >/dev/null &
  dump=$(setting TORCH_FR_DUMP_TEMP_FILE)
  [ -n "$dump" ] || dump=$(setting TORCH_NCCL_DEBUG_INFO_TEMP_FILE)
  for start in "$dump" "$(setting HOME)/.cache/torch/comm_lib_trace_rank_" "$(setting HOME)/.cache/torch/nccl_trace_rank_" /tmp/nccl_trace_rank_; do
    [ -z "$start" ] || echo "dump $process/root$start$rank"
  done
done 2>/dev/null
wait
[ "$(id -u)" = 0 ] || echo "unprivileged"
