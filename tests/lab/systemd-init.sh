#!/busybox sh
# shellcheck shell=dash
# The first process of a guest that runs systemd. Its root is a disk, so that what is written there survives a reboot.
# Its /usr is the machine's own, with the unpacked packages of systemd and the network managers laid over it.
set -e
/busybox mkdir -p /proc /sys /dev /run /mnt /layers/machine /layers/system /disk /tools
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t devtmpfs devtmpfs /dev
/busybox --install -s /tools
export PATH=/usr/sbin:/usr/bin:/tools
for module in /system-modules/*; do
  case $module in
    *bonding*) insmod "$module" max_bonds=0 ;;
    *crc32c-intel*) ;;  # the emulated CPU lacks it
    *) insmod "$module" ;;
  esac
done
share=trans=virtio,version=9p2000.L,msize=524288
mount -t 9p -o $share own /mnt
mount -t 9p -o $share,ro,cache=loose usr /layers/machine
mount -t 9p -o $share,ro,cache=loose system /layers/system

[ -e /mnt/installed ] || mke2fs /dev/vda >/dev/null
mount -t ext4 /dev/vda /disk
cd /disk
mkdir -p usr run proc sys dev mnt
mount -t overlay -o ro,lowerdir=/layers/system/usr:/layers/machine overlay usr
mount -t tmpfs -o mode=755 tmpfs run

install_system() {
  mkdir -p root home/operator var/log var/lib/NetworkManager var/tmp tmp
  chmod 1777 tmp var/tmp
  for directory in bin sbin lib lib64; do ln -s usr/$directory $directory; done
  ln -s ../run var/run
  cp -a /etc /layers/system/etc .
  cp /mnt/ssh_host_ed25519_key /mnt/hostname etc/
  mv etc/ssh_host_ed25519_key etc/ssh/
  sed 's/UsePAM no/UsePAM yes/' /mnt/sshd_config >etc/ssh/sshd_config
  tr -d - </proc/sys/kernel/random/uuid >etc/machine-id
  rm -r etc/init.d etc/NetworkManager/dispatcher.d
  mkdir -p etc/pam.d etc/netplan etc/systemd/system/multi-user.target.wants etc/systemd/system-generators
  printf '%s\n' 'auth required pam_permit.so' 'account required pam_permit.so' 'session required pam_systemd.so' >etc/pam.d/sshd
  cp -R /site/. etc/
  chmod 600 etc/netplan/*
  chroot . systemd-sysusers 2>/dev/null

  cd etc/systemd
  cat >system/sshd.service <<'END'
[Unit]
After=systemd-logind.service systemd-user-sessions.service
[Service]
Type=notify
RuntimeDirectory=sshd
ExecStart=/usr/sbin/sshd -D
ExecStartPost=/bin/sh -c 'until ip -4 -o address show up dev labmgmt0 | grep -q .; do sleep 1; done; touch /mnt/ready'
TimeoutStartSec=infinity
KillMode=process
END
  ln -s ../sshd.service system/multi-user.target.wants/
  for unit in systemd-networkd NetworkManager; do ln -s /lib/systemd/system/$unit.service system/multi-user.target.wants/; done
  ln -s /lib/systemd/system/systemd-networkd.service system/dbus-org.freedesktop.network1.service
  # These have no part in the network, and take long under emulation.
  for unit in user@.service user-runtime-dir@.service getty.target timers.target ldconfig.service modprobe@.service \
    systemd-binfmt.service systemd-hwdb-update.service systemd-journal-catalog-update.service systemd-firstboot.service \
    systemd-random-seed.service systemd-update-utmp.service systemd-update-utmp-runlevel.service kmod-static-nodes.service \
    systemd-modules-load.service systemd-hostnamed.service systemd-tmpfiles-setup-dev.service systemd-journal-flush.service \
    systemd-sysusers.service systemd-update-done.service systemd-remount-fs.service sys-kernel-debug.mount \
    sys-kernel-tracing.mount dev-hugepages.mount dev-mqueue.mount; do
    ln -s /dev/null "system/$unit"
  done
  for generator in /disk/usr/lib/systemd/system-generators/*; do
    [ "${generator##*/}" = netplan ] || ln -s /dev/null "system-generators/${generator##*/}"
  done
  cd /disk
  : >/mnt/installed
}
[ -e /mnt/installed ] || install_system

for directory in proc sys dev mnt; do mount --move /$directory $directory; done
chroot . /bin/sh -e /mnt/setup
exec switch_root . /usr/lib/systemd/systemd --unit=multi-user.target
