# shellcheck shell=sh
# Functions that change the configuration of netplan, NetworkManager and systemd-networkd, for the named ports only.
# The journal stores calls of them, so their names and arguments must not change.
#
# During an apply, `is_trial` is set. The new configuration then depends on /run, so that a reboot discards it, until
# the edit is confirmed. Everything else restores a state that was confirmed, and writes to /etc at once.

on_confirm() {
  echo "{ $*; } >/dev/null || echo 'the change will be lost at the next reboot, because \`$*\` failed'" >>on_confirm
}

# put_file FILE MODE TEXT. Without a text, it removes the file.
put_file() {
  [ -n "$3" ] || { rm -f "$1"; return; }
  (umask 022 && { [ -d "${1%/*}" ] || mkdir -p "${1%/*}"; } && umask 077 && printf '%s\n' "$3" >"$1.new") && chmod "$2" "$1.new" && mv "$1.new" "$1"
}

# When a manager takes up a port, it removes the addresses and routes that are not in its configuration. networkd also
# removes the whole host's unknown rules and multipath routes, and may take up other ports again (see reload_networkd).
# `restore_network` puts all that back.

# remember_network PORT...
remember_network() { changed_ports=$* && live_state=$(list_live_state); }

# Prints the arguments of the `ip` commands that make the present state. A route through a gateway needs the others first.
list_live_state() {
  {
    echo '@ link' && ip -o link
    echo '@ address' && ip -o address show scope global permanent
    for family in -4 -6; do
      echo "@ route $family" && ip $family -o route show table all
      echo "@ rule $family" && ip $family rule
    done
  } 2>/dev/null | awk -v ports=" $changed_ports " '
    function after(word,   i) { for (i = 1; i < NF; i++) if ($i == word) return $(i + 1); return "" }
    function name_in(field) { sub(/[@:].*/, "", field); return field }
    $1 == "@" { kind = $2; family = $3; next }
    { gsub(/\\/, " "); gsub(/ (dead|linkdown|\[detached\])/, ""); $1 = $1 }
    kind == "link" { print "link set dev", name_in($2), "mtu", after("mtu") }
    kind == "link" && $3 !~ /[<,]UP[,>]/ && !index(ports, " " name_in($2) " ") { print "link set dev", name_in($2), "down" }
    kind == "address" && $5 != "peer" { print "address add", $4, "dev", name_in($2) }
    kind == "route" && after("proto") ~ /^(static)?$/ {
      if (/ via /) later = later family " route add " $0 "\n"; else print family, "route add", $0
    }
    kind == "rule" { sub(/:/, ""); print family, "rule add priority", $0 }
    END { printf "%s", later }'
}

# Keeps the exit status of the command before it. A rule that came back with another priority is not added again.
restore_network() {
  earlier_status=$?
  printf '%s\n@earlier\n%s\n' "$(list_live_state)" "$live_state" | awk '
    $0 == "@earlier" { is_earlier = 1; next }
    { key = $0; gsub(/ priority [0-9]+| proto [a-z0-9]+/, "", key) }
    is_earlier && !(key in exists) { print }
    { exists[key] = 1 }' | xargs -r -L1 ip 2>/dev/null
  return $earlier_status
}

has_carrier() { [ "$(cat "/sys/class/net/$1/carrier" 2>/dev/null)" = 1 ]; }

# networkd reconfigures the ports whose file was written since it last loaded them. Before 1.2, netplan writes all of
# its files anew at every `systemctl daemon-reload`. A port that waits for DHCP never finishes.
reload_networkd() {
  states=$(grep -ls '^ADMIN_STATE=configured' /run/systemd/netif/links/*)
  networkctl reload || return
  sleep 1
  # networkd takes over an existing bond only at its next event, and may then restart its members. This is such an event.
  for port in $changed_ports; do
    [ ! -d "/sys/class/net/$port/bonding" ] || ip link set dev "$port" group "$(cat "/sys/class/net/$port/netdev_group")"
  done
  for port in $changed_ports; do
    ! has_carrier "$port" || states="$states /run/systemd/netif/links/$(cat "/sys/class/net/$port/ifindex")"
  done
  waited=0
  # shellcheck disable=SC2086 # One word for each file.
  while [ $((waited += 1)) -le 15 ] && grep -qsE '^ADMIN_STATE=(pending|initialized|configuring)' $states /dev/null; do
    sleep 0.2
  done
}

# set_networkd_file NAME TEXT. networkd sees a trial through a link in /run, whose name sorts before the saved file's.
# The link stays until the next boot, so that networkd sees the same file after the confirmation, and changes nothing.
set_networkd_file() {
  file=/etc/systemd/network/0-starctl-$1 link=/run/systemd/network/0-new-starctl-$1
  if [ -n "${is_trial:-}" ]; then
    put_file "$file.trial" 644 "$2" && (umask 022 && mkdir -p "${link%/*}") && ln -sf "$file.trial" "$link" &&
      on_confirm "mv $file.trial $file && ln -sf $file $link"
  else
    put_file "$file" 644 "$2" && rm -f "$link" "$file.trial"
  fi
}

# set_netplan_file NAME TEXT. netplan merges its files by name, and one in /run hides the one in /etc.
set_netplan_file() {
  if [ -n "${is_trial:-}" ]; then
    put_file "/run/netplan/zz-starctl-$1.yaml" 600 "$2" && on_confirm keep_netplan_file "$1"
  else
    put_file "/etc/netplan/zz-starctl-$1.yaml" 600 "$2" && rm -f "/run/netplan/zz-starctl-$1.yaml"
  fi
}
keep_netplan_file() { set_netplan_file "$1" "$(cat "/run/netplan/zz-starctl-$1.yaml")"; }

# render_netplan ID... `netplan apply` would restart every port, and `netplan generate` would rewrite every port's files.
# So the files are generated in another directory, and only those of these definitions are copied. From 1.0.1 to 1.1,
# the command reloads systemd even then, and so rewrites the real files too. The program behind it does not.
render_netplan() (
  root=$(mktemp -d) || exit
  trap 'rm -rf "$root"' EXIT
  for directory in lib etc run; do
    [ ! -d /$directory/netplan ] || { mkdir "$root/$directory" && cp -RLp /$directory/netplan "$root/$directory/"; } || exit
  done
  for generator in /usr/libexec/netplan/configure /usr/libexec/netplan/generate /lib/netplan/generate; do
    [ ! -x $generator ] || break
  done
  said=$($generator --root-dir "$root" 2>&1) || { printf '%s\n' "$said" >&2; exit 1; }
  for id; do
    profile=/run/NetworkManager/system-connections/netplan-$id.nmconnection
    had_profile=
    [ ! -e "$profile" ] || had_profile=yes
    for file in "/run/systemd/network/10-netplan-$id".network "/run/systemd/network/10-netplan-$id".netdev \
      "/run/systemd/network/10-netplan-$id".link "$profile"; do
      if [ -e "$root$file" ]; then
        (umask 022 && mkdir -p "${file%/*}") && cp -p "$root$file" "$file" || exit
      elif [ -e "$file" ]; then
        rm "$file" || exit
      fi
    done
    if [ -e "$profile" ]; then nmcli connection load "$profile" || exit; elif [ -n "$had_profile" ]; then nmcli connection load "$profile"; fi
  done
  exit 0
)

# set_nm_profile NAME PORT TYPE ORIGINAL [PROPERTY VALUE]... A new profile starts as a copy of the one whose UUID is ORIGINAL.
set_nm_profile() {
  profile=$1 port=$2 type=$3 original=$4
  shift 4
  if nmcli -g connection.id connection show id "$profile" >/dev/null 2>&1 ||
    { [ -n "$original" ] && nmcli connection clone --temporary uuid "$original" "$profile" 2>/dev/null; }; then
    nmcli connection modify --temporary id "$profile" connection.interface-name "$port" "$@"
  else
    nmcli connection add save no type "$type" con-name "$profile" ifname "$port" "$@"
  fi || return
  if [ -n "${is_trial:-}" ]; then on_confirm keep_nm_profile "$profile"; else keep_nm_profile "$profile"; fi
}

# NetworkManager writes the file, so its checksum is recorded. That shows a rollback whether somebody has edited it.
keep_nm_profile() {
  nmcli connection modify id "$1" connection.autoconnect yes || return
  file=$(nmcli --escape no -g NAME,FILENAME connection show | awk -F: -v name="$1" '$1 == name {print $2}')
  put_file "/etc/starctl/profiles/$1" 644 "$(grep -v '^timestamp=' "$file" | cksum) $file"
}

remove_nm_profile() {
  nmcli connection delete id "$1" 2>/dev/null || [ $? = 10 ] || return  # 10: it does not exist
  rm -f "/etc/starctl/profiles/$1"
  rmdir /etc/starctl/profiles /etc/starctl 2>/dev/null || true
}

# start_nm_profile PORT SECONDS id|uuid NAME. Without a link, NetworkManager starts the profile when the link comes up.
start_nm_profile() {
  if has_carrier "$1"; then
    nmcli --wait "$2" connection up "$3" "$4" ifname "$1"
  else
    nmcli --wait 0 connection up "$3" "$4" 2>/dev/null || true
  fi
}

# try_nm_profile PORT id|uuid NAME. For a profile that may wait for DHCP, or may no longer exist.
try_nm_profile() { start_nm_profile "$1" 2 "$2" "$3" 2>/dev/null || true; }

# restore_nm_default PORT UUID NAME. NetworkManager makes a DHCP profile for a port that has none, but only when it starts.
restore_nm_default() {
  if nmcli -g connection.id connection show uuid "$2" >/dev/null 2>&1; then
    try_nm_profile "$1" uuid "$2"
  else
    nmcli connection add save no type ethernet con-name "$3" ifname "$1" connection.autoconnect-priority -999 &&
      try_nm_profile "$1" id "$3"
  fi
}
