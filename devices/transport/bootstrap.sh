#!/bin/sh
# Starts the agent on a host, receiving it first unless it is cached. The arguments are the directories to try.
# It is sent as one line, which csh and fish can pass on too: so comments stand on lines of their own, every
# statement ends in a semicolon, and there is no backslash, single quote or exclamation mark.
say() { echo; echo "@starctl $*"; };
unusable() { say "unusable $base: $(echo "$*" | tail -n 1)"; rm -f "$part"; };
has_size() { [ -f "$1" ] && [ "$(wc -c <"$1")" -eq "$size" ]; };
has_hash() { command -v sha256sum >/dev/null || return 0; [ "$(sha256sum <"$1" | cut -c 1-64)" = "$hash" ]; };
receive() {
  part=$(mktemp "$folder/part.XXXXXX" 2>&1) || { said=$part; part=; return 1; };
  chmod 700 "$part";
  [ -x "$part" ] || { said="it is mounted noexec"; return 1; };
  say send;
  # What cannot be stored is still read, or the next directory would get the rest of this copy.
  said=$(head -c "$size" | { cat >"$part" || cat >/dev/null; } 2>&1);
  has_size "$part" && has_hash "$part" && mv -f "$part" "$agent" && return 0;
  said=${said:-the copy arrived damaged};
  return 1;
};
try() {
  base=$1; part=;
  folder="$base/starctl-$user";
  agent="$folder/agent-$hash";
  # shellcheck disable=SC2174
  [ -d "$folder" ] || said=$(mkdir -p -m 700 "$folder" 2>&1) || { unusable "$said"; return; };
  # shellcheck disable=SC3067
  case $([ -O "$folder" ] && ls -ld "$folder") in
    d????-??-*) ;;
    *) unusable "others can write to $folder"; return ;;
  esac;
  has_size "$agent" || receive || { unusable "$said"; return; };
  [ -x "$agent" ] || { unusable "it is mounted noexec"; return; };
  said=$("$agent" --check 2>&1 </dev/null) || { rm -f "$agent"; unusable "the agent does not run: $said"; return; };
  exec "$agent";
};
say "machine $(uname -m)";
user=$(id -u);
read -r hash size || exit 1;
for each in "$@"; do try "$each"; done;
exit 1;
