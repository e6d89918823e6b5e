#!/usr/bin/env bash
# The build compiles files in batches, where one file can rely on another's includes. This compiles each by itself.
# Arguments narrow it to some paths.
set -euo pipefail

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
flags=(-std=c++20 -pthread -w -I. -Ibuild/debug/playbooks/generated -I/usr/include/graphviz -DSTARCTL_VERSION='"0"')
# Nearly every file includes these, and parsing them once saves most of the time.
printf '#include <%s>\n' algorithm chrono functional map optional set string variant vector fmt/format.h >"$scratch/common.h"
clang++ "${flags[@]}" -fpch-instantiate-templates -x c++-header "$scratch/common.h" -o "$scratch/common.pch"
git ls-files --cached --others --exclude-standard -- "${@:-.}" | grep '\.cpp$' | grep -v '^tests/' |
  xargs -n 1 -P "$(nproc)" clang++ "${flags[@]}" -include-pch "$scratch/common.pch" -fsyntax-only
