#!/bin/sh
# Written by starctl configure. It tries every setting, and fails if any of them failed.
PATH=$PATH:/usr/local/bin:/usr/sbin:/sbin
status=0
setting() { eval "$2" || { echo "$1 failed" >&2; status=1; }; }
finish() { exit "$status"; }
