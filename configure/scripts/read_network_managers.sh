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

# print_files_since SECONDS. A time in whole seconds stands for any moment of that second.
# The files named 90-NM-* are NetworkManager's profiles.
print_files_since() {
  find /etc/netplan /run/netplan /etc/systemd/network -type f ! -name '*starctl*' ! -name '90-NM-*' \
    \( -name '*.yaml' -o -name '*.network' -o -name '*.netdev' -o -name '*.conf' \) -newermt "@$(($1 + 1))" 2>/dev/null
}

# The files that somebody has edited since networkd last loaded any. It logs the reloads that change a port.
print_unloaded_files() {
  loaded=$(date +%s -d "$(TZ=UTC systemctl show --property ExecMainStartTimestamp --value systemd-networkd)") || return
  [ -n "$(print_files_since "$loaded")" ] || return 0
  reloaded=$(root journalctl -q -b -u systemd-networkd -o short-unix --since "@$loaded" 2>/dev/null |
    sed -n 's/^\([0-9]*\).* Re-*configuring with .*/\1/p' | tail -n 1)
  print_files_since "${reloaded:-$loaded}"
  return 0
}

networkd_steps() {
  step networkd true
  step 'networkd unloaded' print_unloaded_files
  if systemctl is-enabled --quiet systemd-networkd; then step 'networkd enabled' true; fi
  for file in /run/systemd/network/10-netplan-*; do :; done
  if [ -e "$file" ] && command -v netplan >/dev/null; then step netplan true; fi
  for directory in /sys/class/net/*/; do
    read -r index <"${directory}ifindex" || continue
    [ -e "/run/systemd/netif/links/$index" ] || continue
    port=${directory%/} file=
    port=${port##*/}
    while IFS='=' read -r key value; do [ "$key" != NETWORK_FILE ] || file=$value; done <"/run/systemd/netif/links/$index"
    if [ -e "$file" ]; then
      case " $* " in *" $port "*) step "networkd $port" print_networkd_file "$file" ;; esac
    elif [ -n "$file" ]; then
      step "networkd removed $port" echo "$file"
    fi
  done
  grep -rlsiE '^ *Unmanaged *= *(y|t|1|on)' /etc/systemd/network /run/systemd/network /usr/lib/systemd/network |
    while read -r file; do step "networkd unmanaged $file" cat "$file"; done
}

print_nm_profiles() {
  uuids=$(nmcli -g UUID connection show) || return
  # shellcheck disable=SC2086 # One word for each profile.
  [ -z "$uuids" ] || nmcli --escape no -t -f connection,802-3-ethernet,match,ipv4,ipv6,vlan,macvlan connection show $uuids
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

# What is left of a trial that was confirmed, but could not be saved.
print_unsaved_trials() {
  root sh -c 'grep -qsx pending /run/starctl/*.edit/state || ls -d /etc/systemd/network/0-starctl-*.trial \
    /run/netplan/zz-starctl-* /run/NetworkManager/system-connections/starctl-* 2>/dev/null || true'
}

manager_steps() {
  step 'boot settings' grep -sh '^setting ' /etc/starctl/boot.d/*.sh
  step 'dynamic addresses' ip -o address show dynamic
  step 'device types' grep -s '^DEVTYPE=' /sys/class/net/*/uevent /dev/null
  step ifupdown grep -sh '^[[:space:]]*iface' /etc/network/interfaces /etc/network/interfaces.d/*
  if is_networkd_running; then networkd_steps "$@"; fi
  if is_nm_running; then nm_steps; fi
  if [ -d /run/systemd/netif/links ] || [ -d /run/NetworkManager ]; then step 'unsaved trials' print_unsaved_trials; fi
  for file in /etc/systemd/network/0-starctl-* /etc/netplan/zz-starctl-*; do
    [ ! -e "$file" ] || step "own $file" try_root cat "$file"
  done
}
