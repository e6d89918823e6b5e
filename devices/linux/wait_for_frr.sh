# shellcheck shell=sh
# Waits up to a minute until the output of a vtysh command ($1) matches a pattern ($2).
n=0
until vtysh -c "$1" | grep -q "$2"; do [ $((n += 1)) -lt 60 ] || exit 1; sleep 1; done
