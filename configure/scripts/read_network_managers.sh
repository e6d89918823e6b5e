# shellcheck shell=sh
# Steps (see shell_steps.h) that read who configures a host's ports, and how. `manager_steps PORT...` runs them.

is_networkd_running() { [ -d /run/systemd/netif/links ] && systemctl is-active --quiet systemd-networkd; }
is_nm_running() { [ -d /run/NetworkManager ] && [ "$(nmcli -g RUNNING general 2>/dev/null)" = running ]; }

# Prints a file's name, then the file with its drop-ins. Of drop-ins with one name, only the first that is found counts.
print_networkd_file() {
  echo "$1"
  drop_ins=
  for file in /etc/systemd/network/"${1##*/}".d/*.conf /run/systemd/network/"${1##*/}".d/*.conf \
    /usr/lib/systemd/network/"${1##*/}".d/*.conf; do
    [ ! -e "$file" ] || drop_ins="$drop_ins${file##*/} $file\n"
  done
  # shellcheck disable=SC2046 # One word for each file.
  [ -z "$drop_ins" ] || set -- "$1" $(printf %b "$drop_ins" | sort -s -u -k1,1 | cut -d' ' -f2)
  try_root grep -h '' "$@"
}

networkd_steps() {
  step networkd true
  for file in /run/systemd/network/10-netplan-*; do :; done
  if [ -e "$file" ] && command -v netplan >/dev/null; then step netplan true; fi
  for directory in /sys/class/net/*/; do
    read -r index <"${directory}ifindex" || continue
    [ -e "/run/systemd/netif/links/$index" ] || continue
    port=${directory%/} file=
    port=${port##*/}
    while IFS='=' read -r key value; do [ "$key" != NETWORK_FILE ] || file=$value; done <"/run/systemd/netif/links/$index"
    [ -e "$file" ] || continue
    case " $* " in *" $port "*) step "networkd $port" print_networkd_file "$file" ;; esac
    # netplan writes its files anew at every `systemctl daemon-reload`, so their time says nothing.
    # shellcheck disable=SC3013 # dash and bash both have -nt.
    case $file in /etc/*) [ ! "$file" -nt "/run/systemd/netif/links/$index" ] || step "networkd edited $port" echo "$file" ;; esac
  done
  grep -rlsiE '^ *Unmanaged *= *(y|t|1|on)' /etc/systemd/network /run/systemd/network /usr/lib/systemd/network |
    while read -r file; do step "networkd unmanaged $file" cat "$file"; done
}

print_nm_profiles() {
  uuids=$(nmcli -g UUID connection show) || return
  # shellcheck disable=SC2086 # One word for each profile.
  [ -z "$uuids" ] || nmcli --escape no -t -f connection,802-3-ethernet,match,ipv4,ipv6 connection show $uuids
}

is_profile_unedited() {
  read -r sum size profile <"$1" && [ "$(try_root grep -v '^timestamp=' "$profile" | cksum)" = "$sum $size" ]
}

nm_steps() {
  step 'nm devices' nmcli --escape no -g DEVICE,CON-UUID,STATE device
  step 'nm files' nmcli --escape no -g UUID,FILENAME connection show
  step 'nm profiles' print_nm_profiles
  for file in /etc/starctl/profiles/*; do
    [ ! -e "$file" ] || step "nm unedited ${file##*/}" is_profile_unedited "$file"
  done
}

manager_steps() {
  step 'boot settings' grep -sh '^setting ' /etc/starctl/boot.d/*.sh
  step 'dynamic addresses' ip -o address show dynamic
  step 'device types' grep -s '^DEVTYPE=' /sys/class/net/*/uevent /dev/null
  step ifupdown grep -sh '^[[:space:]]*iface' /etc/network/interfaces /etc/network/interfaces.d/*
  if is_networkd_running; then networkd_steps "$@"; fi
  if is_nm_running; then nm_steps; fi
  for file in /etc/systemd/network/0-starctl-* /etc/netplan/zz-starctl-*; do
    [ ! -e "$file" ] || step "own $file" try_root cat "$file"
  done
}
