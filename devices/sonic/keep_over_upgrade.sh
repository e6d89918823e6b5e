# shellcheck shell=sh
# Makes systemd notice the boot scripts' unit, and keeps the scripts over an image upgrade. An upgrade carries only
# /etc/sonic and the migration hooks to the new image, and runs those hooks at its first boot.
set -e
hook=/etc/config-setup/config-migration-post-hooks.d/starctl
copy=/etc/sonic/starctl.tar
systemctl daemon-reload
if [ ! -e /etc/systemd/system/starctl-configure.service ]; then rm -f $hook $copy; exit; fi
cd /
tar cf $copy etc/starctl etc/systemd/system/starctl-configure.service etc/systemd/system/*.wants/starctl-configure.service
mkdir -p ${hook%/*}
echo "cp /etc/sonic/old_config/${copy##*/} $copy && tar xf $copy -C / && systemctl daemon-reload && systemctl start --no-block starctl-configure" >$hook
chmod 755 $hook
