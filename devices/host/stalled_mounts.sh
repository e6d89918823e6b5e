#!/bin/sh
# Prints each shared file system that does not answer within three seconds.
set -f
grep -E '^[^ ]+ [^ ]+ (nfs4?|lustre|gpfs|ceph|beegfs|wekafs|cifs|panfs|virtiofs|fuse(\.[^ ]+)?) ' /proc/mounts | {
  waiting=
  while read -r _ path _; do
    stat -f "$(printf %b "$path")" </dev/null >/dev/null 2>&1 &
    waiting="$waiting $!:$path"
  done
  for _ in $(seq 30); do
    [ -n "$waiting" ] || break
    sleep 0.1
    before=$waiting waiting=
    for each in $before; do
      if kill -0 "${each%%:*}" 2>/dev/null; then waiting="$waiting $each"; fi
    done
  done
  for each in $waiting; do
    kill -KILL "${each%%:*}"
    printf '%b\n' "${each#*:}"
  done
}
