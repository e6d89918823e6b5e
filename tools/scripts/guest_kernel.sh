#!/usr/bin/env bash
# Unpacks Debian's kernel, which has Soft-RoCE, into build/guest for the lab's guests. Nothing is installed.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin
[[ -e build/guest/vmlinuz ]] && exit

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
package=$(apt-cache depends linux-image-amd64 | awk '/Depends: linux-image/ && !found++ {print $2}')
(cd "$work" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$package")
dpkg-deb -x "$work"/*.deb "$work/root"
release=$(basename "$work"/root/lib/modules/*)
depmod -b "$work/root" "$release"

rm -rf build/guest
mkdir -p build/guest/modules
# Numbered in the order of loading.
number=10
for module in virtio_pci 9pnet_virtio 9p virtio_net crc32_generic rdma_rxe; do
  modprobe -d "$work/root" -S "$release" --show-depends "$module"
done | awk '$1 == "insmod" && !seen[$2]++ {print $2}' | while read -r file; do
  cp "$file" "build/guest/modules/$((number++))-$(basename "$file")"
done
cp "$work/root/boot/vmlinuz-$release" build/guest/vmlinuz
