#!/bin/sh
# own_phrases.sh OUTPUT FILE...: lists starctl's own texts, one per line, so that `report --redact` can keep them.
# They are the string literals of the C++ files and the lines of the YAML files.
set -eu
export LC_ALL=C
output=$1
shift
for file in "$@"; do
  case $file in
    *.yaml) printf '%s\0' "$file" >&3 ;;
    *) printf '%s\0' "$file" ;;
  esac
done 3>"$output.yaml" >"$output.code"
{
  xargs -0 cat <"$output.yaml"
  # A character literal is matched too, so that '"' opens no string. Each {} of a format ends a phrase.
  xargs -0 grep -ohE "'([^'\\\\]|\\\\.)'|\"([^\"\\\\]|\\\\.)*\"" <"$output.code" | grep '^"' |
    sed 's/\\./ /g; s/{[^{}]*}/\n/g'
} | sort -u >"$output"
rm "$output.yaml" "$output.code"
