#!/busybox sh
# shellcheck shell=dash
# A guest's first process. Its programs are the machine's own, read-only.
set -e
/busybox mkdir -p /proc /sys /dev /usr /tmp /var/tmp /var/log /run/sshd /root /home/operator /mnt
/busybox mount -t proc proc /proc
/busybox mount -t sysfs sysfs /sys
/busybox mount -t devtmpfs devtmpfs /dev
for module in /modules/*; do /busybox insmod "$module"; done
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,ro,cache=loose,msize=524288 usr /usr
/busybox mount -t 9p -o trans=virtio,version=9p2000.L,msize=524288 own /mnt
for folder in bin sbin lib lib64; do /busybox ln -s usr/$folder /$folder; done
/busybox chmod 1777 /tmp /var/tmp
/busybox chown operator /home/operator
/busybox cp /mnt/ssh_host_ed25519_key /mnt/sshd_config /etc/ssh
export PATH=/usr/sbin:/usr/bin
/busybox sh -e /mnt/setup
ulimit -l unlimited
/usr/sbin/sshd -E /var/log/sshd.log
until [ -s /run/sshd.pid ]; do /busybox usleep 20000; done
: >/mnt/ready
while :; do /busybox sleep 3600; done
