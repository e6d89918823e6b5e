# shellcheck shell=sh
# A step (see shell_steps.h) that prints "FILE:FIRST_LINE" for the kernel settings that configure manages.
# An empty file is listed too, because its presence shows what the driver supports.
first_lines() {
  for file; do [ ! -r "$file" ] || echo "$file:"; done
  grep -sHm1 . "$@" || true
}
step files first_lines /proc/sys/net/ipv4/conf/*/rp_filter /proc/sys/net/ipv4/conf/*/arp_* /proc/sys/net/ipv4/ip_forward \
  /proc/sys/net/ipv4/fib_multipath_hash_* /proc/sys/kernel/numa_balancing /sys/class/net/*/ecn/roce_?p/enable/* \
  /proc/sys/net/ipv6/conf/*/disable_ipv6 /proc/sys/net/ipv6/conf/*/keep_addr_on_down /proc/sys/net/ipv6/conf/all/forwarding \
  /proc/sys/net/ipv6/fib_multipath_hash_* \
  /sys/class/infiniband/*/tc/*/traffic_class /sys/devices/system/cpu/cpufreq/policy*/scaling_governor
