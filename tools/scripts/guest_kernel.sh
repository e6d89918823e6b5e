#!/usr/bin/env bash
# Unpacks what the lab's guests run into build/guest: Debian's kernel, which has Soft-RoCE and bonding, and systemd with
# the network managers. Nothing is installed, so none of them can start on this machine or change its network.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
[[ -e build/guest/vmlinuz && -d build/guest/system ]] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# unpack DIRECTORY PACKAGE...
unpack() {
  mkdir -p "$1" "$1.debs"
  (cd "$1.debs" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "${@:2}")
  for file in "$1.debs"/*.deb; do dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$1"; done
}

# copy_modules DIRECTORY MODULE... The copies are numbered in the order of loading.
copy_modules() {
  local number=10 module
  mkdir -p "$1"
  for module in "${@:2}"; do
    modprobe -d "$work/kernel" -S "$release" --show-depends "$module"
  done | awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r file; do
    cp "$file" "$1/$((number++))-$(basename "$file")"
  done
}

unpack "$work/kernel" "$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ && !found++ {print $2}')"
release=$(basename "$work"/kernel/lib/modules/*)
depmod -b "$work/kernel" "$release"

# A guest lays these over the machine's /usr. So it needs only the dependencies that the machine lacks.
system=(systemd systemd-sysv libpam-systemd udev dbus netplan.io network-manager)
mapfile -t missing < <(apt-get --simulate install --no-install-recommends "${system[@]}" | awk '$1 == "Inst" {print $2}')
mkdir -p "$work"/system/usr/{bin,sbin,lib}
ln -s usr/{bin,sbin,lib} "$work/system"
unpack "$work/system" "${system[@]}" "${missing[@]}"
ldconfig -r "$work/system"  # netplan finds its library only through the cache

rm -rf build/guest
common=(virtio_pci 9pnet_virtio 9p virtio_net)
copy_modules build/guest/modules "${common[@]}" crc32_generic rdma_rxe
copy_modules build/guest/system-modules "${common[@]}" virtio_blk crc32c_generic ext4 overlay bonding veth
mv "$work/system" build/guest/system
cp "$work/kernel/boot/vmlinuz-$release" build/guest/vmlinuz
