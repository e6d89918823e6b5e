# shellcheck shell=sh
# Prints what the container or pod named by $1 sees. It looks from outside, so the image needs no tools.
pid_of() {
  case $1 in pid:*) echo "${1#pid:}" && return ;; esac
  for runtime in docker podman nerdctl; do
    "$runtime" inspect --type container --format '{{.State.Pid}}' -- "$1" && return
  done
  pod=$(crictl pods --quiet --state ready --name "^$1\$" | head -n 1)
  id=$(if [ -n "$pod" ]; then crictl ps --quiet --pod "$pod"; else crictl ps --quiet --name "^$1\$"; fi | head -n 1)
  [ -n "$id" ] && crictl inspect --output go-template --template '{{.info.pid}}' "$id"
}

pid=$(pid_of "$1" 2>/dev/null | tail -n 1)
case $pid in '' | 0 | *[!0-9]*) echo absent && exit ;; esac
[ -d "/proc/$pid" ] || { echo absent && exit; }
cat "/proc/$pid/limits" || exit
cd "/proc/$pid/root" || exit
for device in dev/nvidia[0-9]* dev/dri/renderD* dev/infiniband/*; do
  if [ -e "$device" ]; then echo "device ${device##*/}"; fi
done

# The kernel shows a RoCE GID only to a reader in its interface's network namespace.
enter="nsenter --target $pid --net"
[ "$(readlink "/proc/$pid/ns/net")" != "$(readlink /proc/self/ns/net)" ] || enter=
# shellcheck disable=SC2016
$enter sh -c 'for port in sys/class/infiniband/*/ports/*; do
  read -r layer <"$port/link_layer" && echo "layer $layer"
  for file in "$port"/gids/*; do
    read -r gid <"$file" && read -r type <"$port/gid_attrs/types/${file##*/}" && echo "gid $gid $type"
  done
done 2>/dev/null; true'
