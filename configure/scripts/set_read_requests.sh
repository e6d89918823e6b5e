# shellcheck shell=sh
# Writes a PCI register of every RDMA adapter. $1 is the assignment, as setpci takes it.
for nic in /sys/class/infiniband/*/device; do setpci -s "$(basename "$(readlink -f "$nic")")" "$1" || exit; done
