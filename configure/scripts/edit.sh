# shellcheck shell=sh
# Changes a device's settings, and reverts them unless a new login confirms them in time.
#
# starctl sends these functions, then a call of open_edit, then a call of begin_edit, confirm_edit or settle_edit.
# A device has one attempt at a time. Its directory contains:
#   attempt     the attempt's token
#   state       pending, confirmed or taken_back
#   forward     the script that makes the change
#   reached     the number of the last setting that `forward` started
#   backward    the script that reverts the settings up to that one
#   finish      the script that saves the change for the next boot, once it is confirmed
#   on_confirm  the calls that save the network managers' trial configuration (see network_managers.sh)
#   guard       the script that runs `forward`, waits for the confirmation, and otherwise runs `backward`
#   log         the remarks that starctl shows to the user
# These names and states must not change: an attempt may have been started by an earlier release.
# File descriptor 9 is the lock. It is closed for every command, so that a daemon which one starts cannot inherit it.

# open_edit DEVICE ATTEMPT
open_edit() {
  PATH=$PATH:/usr/local/bin:/usr/local/sbin:/usr/sbin:/sbin LC_ALL=C
  export PATH LC_ALL
  attempt=$2
  # shellcheck disable=SC2174 # Only the last directory must be private.
  mkdir -p -m 700 "/run/starctl/$1.edit" && cd "/run/starctl/$1.edit" || exit
}

lock() { exec 9>lock && flock 9 || exit; }
is_own() { [ "$(cat attempt 2>/dev/null)" = "$attempt" ]; }
is_pending() { [ "$(cat state 2>/dev/null)" = pending ]; }
end_as() { echo "$1" >state; rm -f forward backward finish on_confirm guard; }
revert() { sh backward >>log 2>&1 9>&-; end_as taken_back; }
report() { tail -n 20 log; echo "@state $(cat state)"; }

# write_file FILE TEXT. A here-document has no limit on its length, unlike the argument of a program.
write_file() {
  cat >"$1" <<END
$2
END
}

# begin_edit FORWARD BACKWARD FINISH GUARD, each the text of that script. Returns once `forward` has ended.
begin_edit() {
  for tool in flock setsid timeout; do
    command -v "$tool" >/dev/null || { echo "$tool is not installed" >&2; exit 1; }
  done
  lock
  [ ! -e "cancelled.$attempt" ] || exit
  ! is_pending || revert
  set -e
  write_file forward "$1"
  write_file backward "$2"
  write_file finish "$3"
  write_file guard "$4"
  echo "$attempt" >attempt
  echo 0 >reached
  : >log
  echo pending >state
  set +e
  # With KillUserProcesses, systemd kills whatever is in the login's scope. So the guard gets a scope of its own.
  own_scope='systemd-run --scope --quiet'
  { [ -d /run/systemd/system ] && $own_scope true >/dev/null 2>&1; } || own_scope=
  # The guard outlives this login, and inherits the lock. So taking the lock again waits for the commands.
  # shellcheck disable=SC2086 # It is a command with its arguments.
  setsid $own_scope sh guard </dev/null >/dev/null 2>&1 3>&- &
  exec 9>&-
  lock
  report
}

# guard_edit SECONDS_FOR_THE_COMMANDS SECONDS_TO_CONFIRM
guard_edit() {
  timeout "$1" sh forward >>log 2>&1 9>&- || revert
  exec 9>&-
  waited=0
  while is_own && is_pending && [ $((waited += 1)) -le "$2" ]; do sleep 1; done
  lock
  if is_own && is_pending; then echo 'the change was not confirmed in time' >>log; revert; fi
}

confirm_edit() {
  lock
  is_own || { echo '@state unknown'; exit; }
  if is_pending; then
    # shellcheck source=/dev/null
    { sh finish; [ ! -e on_confirm ] || (. ./on_confirm); } >log 2>/dev/null 9>&-
    end_as confirmed
  fi
  report
}

# settle_edit BOOT_SCRIPT. Reverts the attempt if it is pending, and cancels it if it has not started.
# A reboot empties /run. The boot script then shows whether the attempt was confirmed.
settle_edit() {
  lock
  if is_own; then ! is_pending || revert; report; exit; fi
  : >"cancelled.$attempt"
  if [ -e "$1" ]; then echo '@state unknown_but_kept'; else echo '@state unknown'; fi
}

# `forward` and `backward` call the rest, once for each setting: NUMBER NAME COMMAND.
# An apply stops at the first failure. A rollback goes on, so that one failure does not block the other settings.
try_setting() { echo "$1" >reached; eval "$3" >/dev/null || { echo "$2 failed"; return 1; }; }
# shellcheck disable=SC2034 # network_managers.sh reads it.
apply_setting() { is_trial=yes; try_setting "$@" || exit 1; }
undo_setting() { try_setting "$@" || true; }
revert_setting() { [ "$(cat reached)" -lt "$1" ] || eval "$3" >/dev/null || echo "$2 could not be reverted"; }

# `finish` calls the rest. They print a line for whatever they cannot save.

# keep_boot_script PATH TEXT [UNIT_TEXT WANTED_BY...]
keep_boot_script() {
  (
    set -e
    umask 022
    mkdir -p /etc/starctl/boot.d
    write_file "$1.new" "$2"
    mv "$1.new" "$1"
    [ $# -gt 2 ] || exit 0
    mkdir -p /etc/systemd/system
    cd /etc/systemd/system
    write_file starctl-configure.service "$3"
    shift 3
    for unit; do mkdir -p "$unit.wants"; ln -sf ../starctl-configure.service "$unit.wants/"; done
  ) 2>/dev/null
  # shellcheck disable=SC2181 # `set -e` has no effect to the left of `||`.
  [ $? = 0 ] || echo 'the change will be lost at the next reboot, because /etc is not writable'
}

# remove_boot_script PATH. The unit is removed with the last script.
remove_boot_script() {
  rm -f "$1"
  rmdir /etc/starctl/boot.d 2>/dev/null || return 0
  rm -f /etc/systemd/system/starctl-configure.service /etc/systemd/system/*.wants/starctl-configure.service
  rmdir /etc/starctl 2>/dev/null
}

# save_with COMMAND
save_with() { eval "$1" >/dev/null || echo "the change will be lost at the next reboot, because \`$1\` failed"; }
